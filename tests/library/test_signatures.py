"""Each function's keywords are its request's fields, typed and explained."""

import inspect
import re

import pytest

import stability_bounds as sb
from stability_bounds.advice.plan import PlanRequest
from stability_bounds.advice.setup import Setup
from stability_bounds.certification.existing.request import ExistingLinearModel
from stability_bounds.certification.scoring import PredictionRequest
from stability_bounds.evaluation.planner import EvaluationPlanRequest
from stability_bounds.evaluation.request import EvaluationOptions
from stability_bounds.library.kinds import KINDS
from stability_bounds.measurement.measure import MeasureOptions
from stability_bounds.tables.encoding.source import TableSource

SIMULATIONS = [job for kind, job in KINDS.items() if kind != "certify"]

# Each function's request models, the keywords that only Python has, and the fields that only HTTP has.
FUNCTIONS = {
    "assess": ([Setup], "", ""),
    "curves": ([Setup], "vary values quantity setup", ""),
    "plan": ([PlanRequest], "", ""),
    "evaluate": ([EvaluationOptions], "X y clip threshold cv reading", ""),
    "plan_evaluation": ([EvaluationPlanRequest], "", ""),
    "certify": ([KINDS["certify"], TableSource], "X y reading", "kind dataset"),
    "predict": ([PredictionRequest], "reading", "rows dataset"),
    "certify_linear_model": ([ExistingLinearModel], "", "data"),
    "simulate": (SIMULATIONS, "reading", ""),
    "measure": ([MeasureOptions], "learner X y", ""),
}


def keywords_of(name):
    parameters = inspect.signature(getattr(sb, name)).parameters.values()
    return {taken.name: taken for taken in parameters if taken.kind is not taken.POSITIONAL_ONLY}


def test_every_function_whose_inputs_are_fixed_is_listed():
    functions = {name for name in sb.__all__ if name.islower()}
    assert functions - FUNCTIONS.keys() == {"bound", "sweep", "solve", "entry", "list_bounds"}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_keywords_are_the_requests_fields_with_their_defaults(name):
    (models, own, absent), keywords = FUNCTIONS[name], keywords_of(name)
    fields = {field for model in models for field in model.model_fields}
    assert keywords.keys() - own.split() == fields - {*absent.split()}
    for model in models:
        for field, declared in model.model_fields.items():
            if field in keywords and keywords[field].default not in (None, inspect.Parameter.empty):
                assert keywords[field].default == declared.default, field


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_keyword_is_typed_and_explained(name):
    _, _, explained = inspect.getdoc(getattr(sb, name)).partition("Parameters\n----------\n")
    headings = re.findall(r"^(\w[\w, ]*)(?::.*)?\n {4}\S", explained, re.MULTILINE)
    assert keywords_of(name).keys() <= {word for heading in headings for word in re.findall(r"\w+", heading)}
    assert all(taken.annotation is not taken.empty for taken in keywords_of(name).values())


def test_a_misspelt_keyword_gets_a_suggestion_at_any_depth():
    with pytest.raises(sb.InputError, match="Did you mean `training_error`"):
        sb.assess(n=100, train_error=0.1)
    algorithm = {"name": "sgd", "steps": 1, "stepsize": 0.1}
    with pytest.raises(sb.InputError, match="Did you mean `step_size`"):
        sb.assess(n=100, loss={"name": "logistic", "feature_norm": 1}, algorithm=algorithm)


def test_a_name_that_a_request_does_not_take_is_refused_in_plain_words():
    with pytest.raises(sb.InputError, match=r"^algorithm/name: 'adam' is not one of 'sgd', 'gd', 'erm'$"):
        sb.plan(n=100, loss={"name": "logistic", "feature_norm": 1}, algorithm={"name": "adam"})


def test_type_checkers_see_every_name():
    imported = re.findall(r"import (\w+) as \1$", inspect.getsource(sb), re.MULTILINE)
    assert sorted(imported) == sorted(sb.__all__)


def test_an_uploads_option_that_a_note_names_is_pointed_to_reading():
    with pytest.raises(sb.InputError, match=r"say `reading=\{'header'"):
        sb.certify("rows.csv", header=True)
