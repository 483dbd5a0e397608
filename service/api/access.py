"""Who is calling."""

from typing import Annotated

from fastapi import Depends

LOCAL_OWNER = "local"


async def _owner() -> str:
    return LOCAL_OWNER


# An opaque name, safe in a file name. Each owner sees only its own datasets and jobs.
Owner = Annotated[str, Depends(_owner)]
