import pytest
from pytest import approx

import stability_bounds as sb
from stability_bounds.advice.assess import assess
from stability_bounds.advice.curves import CurvesRequest, curves
from stability_bounds.advice.plan import PlanRequest, plan
from stability_bounds.advice.setup import EXAMPLE, Setup


def test_an_assessment_prints_its_statement_and_is_indexed_by_quantity():
    found = assess(Setup(**EXAMPLE))
    assert found.best["gap"].value == approx(0.0687, abs=5e-5)
    assert "0.06874" in str(found) and "second-moment-gap" in found._repr_html_()
    assert "excess_risk" not in found.best
    with pytest.raises(KeyError, match="has gap"):
        found.best["excess_risk"]


def test_a_plan_prints_its_settings():
    task = {"n": 10000, "loss": {"convex": True, "lipschitz": 1}, "comparator": {"distance": 2}}
    found = plan(PlanRequest(**task, algorithm={"name": "erm"}))
    assert "a ridge of 0.01" in str(found)
    assert found.records()[0]["value"] == approx(0.04)


def test_curves_are_tabulated_and_drawn(tmp_path):
    found = curves(CurvesRequest(setup=EXAMPLE, vary="n", values=[100, 10000, 1000000]))
    assert [row["expected_gap"] for row in found.records()][1:] == approx([0.02, 0.0002])
    gap = found.charts()[0]
    assert (gap.x.scale, gap.vacuous_above) == ("log", 1)
    assert "Fan and Lei (2024): pointwise-gap" in [series.label for series in gap.series]
    found.save_figure(tmp_path / "curves.pdf")
    assert (tmp_path / "curves.pdf").read_bytes().startswith(b"%PDF")


def test_one_quantitys_curves_mark_the_set_up_itself():
    (chart,) = sb.curves(**EXAMPLE, vary="n", values=[1e3, 1e5], quantity="gap").charts()
    assert (chart.series[-1].x, chart.series[-1].y) == ([10_000], [approx(0.0687, abs=5e-5)])
