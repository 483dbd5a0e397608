"""Upload, list, inspect and delete tables."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request, Response

from stability_bounds.server.api.access import Owner
from stability_bounds.server.api.upload_body import OPENAPI_BODY, received_file
from stability_bounds.server.storage.datasets import DatasetStore
from stability_bounds.tables.description import Dataset, DatasetList
from stability_bounds.tables.options import ReadOptions

router = APIRouter(prefix="/v1/datasets", tags=["datasets"])


async def _store(request: Request) -> DatasetStore:
    store: DatasetStore = request.app.state.jobs.store.backend.datasets
    return store


Store = Annotated[DatasetStore, Depends(_store)]
DatasetId = Annotated[str, Path(examples=["5f0c3e0d9a1b4c7e8d2f6a3b1c9e7d40"])]


@router.post("", status_code=201, openapi_extra=OPENAPI_BODY, response_model_exclude_none=True)
def upload_dataset(
    request: Request, response: Response, options: Annotated[ReadOptions, Query()], owner: Owner, store: Store
) -> Dataset:
    """Upload a table.

    Send CSV, TSV, Parquet, xlsx, JSON Lines, ARFF, LIBSVM or .npz, compressed or not, as the raw body or as
    the multipart field `file`. The format is recognised from the content. The answer shows how the file was
    read, and the options override that.
    """
    content, file_name = received_file(request)
    dataset = store.add(owner, content, options, file_name)
    response.headers["Location"] = f"{router.prefix}/{dataset.id}"
    return dataset


@router.get("", response_model_exclude_none=True)
def list_datasets(
    owner: Owner,
    store: Store,
    limit: Annotated[int, Query(ge=1, le=1000, examples=[100])] = 100,
    offset: Annotated[int, Query(ge=0, examples=[0])] = 0,
) -> DatasetList:
    """List your datasets."""
    return store.page(owner, limit, offset)


@router.get("/{dataset_id}", response_model_exclude_none=True)
def get_dataset(dataset_id: DatasetId, owner: Owner, store: Store) -> Dataset:
    """Inspect a dataset: its columns, label counts, first rows, and notes on what was noticed. A damaged one gives 409."""
    return store.describe(owner, dataset_id)


@router.delete("/{dataset_id}", status_code=204)
def delete_dataset(dataset_id: DatasetId, owner: Owner, store: Store) -> None:
    """Delete a dataset. It gives 409 while a job needs it."""
    store.delete(owner, dataset_id)
