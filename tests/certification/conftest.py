import io
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

from stability_bounds.certification.scoring import PredictionRequest, predict
from stability_bounds.core.limits import Limits
from stability_bounds.server.storage.datasets import DatasetStore
from stability_bounds.tables.options import ReadOptions
from tests.support.datasets import add_bytes

CASES = Path(__file__).parent / "cases"


@pytest.fixture(autouse=True, scope="module")
def one_blas_thread():
    """As in a worker. On these small tables further threads only spin."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def upload(tmp_path):
    """A table as a job gets it. It takes a case's name, a file's text or bytes, or a function that writes them."""
    store = DatasetStore(tmp_path, Limits())

    def uploaded(source, **options):
        if callable(source):
            source(file := io.BytesIO())
            source = file.getvalue()
        elif isinstance(source, str):
            source = source.encode() if "\n" in source else (CASES / source).read_bytes()
        return store.table("ann", add_bytes(store, "ann", source, ReadOptions(**options)).id)

    return uploaded


@pytest.fixture
def score():
    def predictions(model, rows):
        if isinstance(rows, list):
            return predict(model, PredictionRequest(rows=rows), None).predictions
        return predict(model, PredictionRequest(dataset="table"), rows).predictions

    return predictions
