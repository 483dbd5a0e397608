"""The guide's PyTorch part runs as written and shows what it says. It is skipped without PyTorch."""

import matplotlib
import numpy as np
import pytest

from tests.support.live import ROOT
from tests.test_docs import blocks


@pytest.mark.slow
def test_distance_and_gap_grow_with_the_epochs_and_the_step_size(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    names = {"__name__": "__main__"}
    exec(blocks(ROOT / "docs/guides/reproduce-hardt-recht-singer.md", "py"), names)
    found = [
        [(row.distance, row.expected_gap) for row in one.path[3::4]] for one in names["results"].values()
    ]
    assert (np.diff(found, axis=0) > 0).all()
    assert (np.diff(found, axis=1) > 0).all()
