import pytest

from tools.generate import GENERATED, ROOT


@pytest.mark.parametrize("name", GENERATED)
def test_the_committed_file_is_what_the_code_generates(name):
    is_current = (ROOT / name).read_text(encoding="utf-8") == GENERATED[name]()
    assert is_current, f"{name} is out of date: run `make generate`"
