"""The `evaluate` command, whose exit status is a release gate."""

import argparse
import re
import sys
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from stability_bounds.core.errors import InputError

_NOT_MET, _CRASHED = 1, 3
_OUTPUT_FIELDS = {
    "probabilities": ("A,B,C", "a column of probabilities for each of --classes"),
    "score": ("COLUMN", "scores, which are higher for the positive class"),
    "prediction": ("COLUMN", "predicted classes or, with --clip, numbers"),
    "value": ("COLUMN", "how well each row went, such as a judge's mark; it needs --range"),
}
_REQUIREMENT = re.compile(
    r"(?:(?P<of>model|baseline|difference)[.:])?(?P<metric>\w+)(?:\[(?P<by>[^=]+)(?:=(?P<group>.*))?\])?"
    r"\s*(?P<side>>=|<=)\s*(?P<limit>[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)(?P<percent>%)?"
)
_EPILOG = """A requirement is written as
  recall>=0.8                 for all rows
  recall[region]>=0.8         for each group of a --by column
  recall[region=north]>=0.8   for one group
  difference.auc>=0           for the model minus the baseline
Quote it, since a shell takes > and < for its own.

To choose among models, repeat the option that names the column, as in --score a --score b.

The exit status is 0 if every requirement is met, 1 if one is not, 2 for bad input, and 3 for a crash."""


def add_to(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    command = add_parser(
        "evaluate",
        help="bound a model's metrics from its outputs on held-out rows",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
    )
    command.set_defaults(run=_run)
    add = command.add_argument
    column, flag = partial(add, metavar="COLUMN"), partial(add, action="store_true")
    number, count = partial(add, metavar="NUMBER", type=float), partial(add, metavar="N", type=int)
    repeated = partial(add, metavar="COLUMN=VALUE", action="append")
    add("file", help="a table, in any format that an upload takes")
    column("--label", help="the true classes or numbers")
    add("--positive", metavar="LABEL", help="the positive label, unless they are 0/1, -1/+1 or true/false")
    for name, (metavar, meaning) in _OUTPUT_FIELDS.items():
        read = _items if name == "probabilities" else str
        repeated(f"--{name}", metavar=metavar, type=read, help=meaning)
        add(f"--baseline-{name}", metavar=metavar, type=read, help="the same, for a model to compare with")
    number("--threshold", type=_threshold, help="a score at least this is positive; or 0.1,0.2,... or choose")
    number("--baseline-threshold", help="the same (default: 0.5, for probabilities)")
    add("--classes", metavar="A,B,C", type=_items, help="the labels that the models can predict")
    number("--range", nargs=2, metavar=("LOW", "HIGH"), help="what a value can be, for every model")
    add("--better", choices=["higher", "lower"], help="which values are better")
    number("--clip", help="for regression and log_loss: a larger loss counts as this")
    repeated("--where", help="keeps the rows with this value")
    repeated("--model-where", help="picks the model's own rows")
    repeated("--baseline-where", help="picks the baseline's own rows")
    add("--baseline-file", metavar="FILE", help="the baseline's own table, by default with the same columns")
    add("--candidates", metavar="COLUMN=A,B", help="chooses among the models that have these rows")
    column("--match-on", help="pairs the rows of models that have their own")
    add("--choose", metavar="METRIC", help="picks among the candidates that meet the requirements")
    add("--metrics", metavar="NAME", nargs="+", action="extend", help="such as error precision recall f1 auc")
    number("--costs", nargs=2, metavar=("FP", "FN"), help="of a false positive and a false negative")
    count("--top-k", help="for top_k_accuracy")
    flag("--per-class", help="adds each class's precision, recall and F1")
    column("--unit", help="rows with the same value belong together")
    count("--most-rows-per-unit", help="makes rows count equally, and not units")
    flag("--repeats-are-independent", help="states that rows which look like copies are separate cases")
    repeated("--by", metavar="COLUMN", help="gives each group its own intervals")
    repeated("--groups", metavar="COLUMN=A,B", help="lists the groups of a --by column")
    column("--average-over", help="gives the mean over its groups, such as tasks")
    column("--fold", help="the cross-validation fold in which each row was held out")
    flag("--random-folds", help="states that a shuffle dealt the folds, and ignored the labels")
    add("--missing-outputs", choices=["wrong", "lowest", "highest"], help="what a row with none counts as")
    flag("--held-out", help="states that the model was fixed without these rows")
    number("--delta", help="the probability of a wrong answer (default: 0.05)")
    repeated("--require", metavar="REQUIREMENT", help="see below; it may be repeated")
    add("--fail-on", choices=["not_shown", "violated"], help="violated fails only on proved harm")
    count("--looks", help="the most times that this test will run, as rows arrive")
    count("--seed", help="for the shuffles (default: 0)")
    add("--name", help="the report's title")
    repeated("--reading", metavar="NAME=VALUE", help="an upload's option, such as sheet=test")
    add("--report", metavar="FILE", type=Path, help="writes the HTML report")
    flag("--json", help="prints the HTTP answer")


def _run(options: dict[str, Any]) -> int:
    try:
        return _evaluate(options)
    except InputError:
        raise
    except Exception:  # Python would exit with 1, which here means that the model failed
        traceback.print_exc()
        return _CRASHED


def _evaluate(options: dict[str, Any]) -> int:
    from stability_bounds.cli.wording import refusal_text, text_report
    from stability_bounds.library.evaluation import evaluate

    file, report, as_json = options.pop("file"), options.pop("report", None), options.pop("json", False)
    only_harm_fails = options.pop("fail_on", None) == "violated"
    is_gate = {"require", "held_out"} <= options.keys() and (
        "fold" not in options or "random_folds" in options
    )
    if only_harm_fails and not is_gate:
        raise InputError("--fail-on violated needs --held-out, --require and, with --fold, --random-folds")
    tables = {Path(one).resolve() for one in (file, options.get("baseline_file", file))}
    if report is not None and report.resolve() in tables:
        raise InputError("the report would overwrite the table")
    request = _request(options)
    try:
        evaluation = evaluate(file, **request)
    except InputError as refusal:
        raise InputError(refusal_text(refusal)) from None
    text = evaluation.model_dump_json(ensure_ascii=True) if as_json else text_report(evaluation)
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    if report is not None:
        try:
            evaluation.save_report(report)
        except OSError as error:
            raise InputError(f"the report {str(report)!r} cannot be written: {error.strerror}") from None
    failures = ["violated"] if only_harm_fails else ["violated", "not_shown"]
    return _NOT_MET if evaluation.outcome() in failures else 0


def _request(options: dict[str, Any]) -> dict[str, Any]:
    scale = max(map(abs, options.get("range", [1])))
    options |= _models(options)
    options["reading"] = _reading(options.get("reading", []))
    options["where"] = _conditions(options.get("where", []))
    if "metrics" in options:
        options["metrics"] = [name.lower() for names in options["metrics"] for name in _items(names)]
    if "costs" in options:
        options["costs"] = dict(zip(("false_positive", "false_negative"), options["costs"], strict=True))
    options["groups"] = {
        column: _items(values) for column, values in _conditions(options.get("groups", [])).items()
    }
    options["require"] = [_requirement(text, scale) for text in options.get("require", [])]
    return options


def _models(options: dict[str, Any]) -> dict[str, Any]:
    """Takes the models' options out, and gives the request's fields for them."""

    def taken(*names: str, prefix: str = "") -> dict[str, Any]:
        return {name: options.pop(prefix + name) for name in names if prefix + name in options}

    columns, shared = taken(*_OUTPUT_FIELDS), taken("range", "clip", "better", "classes")
    if not columns:
        raise InputError("name the model's column with --score, --prediction, --probabilities or --value")
    model = shared | taken("threshold") | {name: given[0] for name, given in columns.items()}
    own_columns, baseline = taken(*_OUTPUT_FIELDS, prefix="baseline_"), taken("threshold", prefix="baseline_")
    own_rows = {
        "where": _conditions(options.pop("baseline_where", [])),
        "dataset": options.pop("baseline_file", None),
    }
    found = {}
    if own_columns or any(own_rows.values()):  # in rows of its own, it has the model's columns by default
        found["baseline"] = (shared | own_columns if own_columns else model) | baseline | own_rows
    elif baseline:
        raise InputError("name the baseline's column with --baseline-score")
    model["where"] = _conditions(options.pop("model_where", []))
    kind, given = next(iter(columns.items()))
    candidates = [model | {kind: one, "name": one if isinstance(one, str) else one[0]} for one in given]
    if "candidates" in options:
        if len(given) > 1:
            raise InputError(f"make candidates either with --candidates or by repeating --{kind}")
        ((column, values),) = _conditions([options.pop("candidates")]).items()
        rows = {one: model["where"] | {column: one} for one in _items(values)}
        return found | {
            "candidates": [model | {"name": name, "where": where} for name, where in rows.items()]
        }
    return found | ({"candidates": candidates} if len(given) > 1 else {"model": model})


def _items(text: str) -> list[str]:
    return [item for item in text.split(",") if item]


def _threshold(text: str) -> float | list[float] | str:
    return text if text == "choose" else [float(one) for one in _items(text)] if "," in text else float(text)


def _conditions(settings: list[str]) -> dict[str, str]:
    found = {column: value for column, equals, value in (one.partition("=") for one in settings) if equals}
    if len(found) < len(settings):
        raise InputError(f"write each of {' '.join(settings)!r} as COLUMN=VALUE, and name a column only once")
    return found


def _reading(settings: list[str]) -> dict[str, Any]:
    """As in an upload's query, a list is given by repeating its name."""
    from stability_bounds.tables.options import ReadOptions

    reading: dict[str, Any] = {}
    for name, equals, text in (setting.partition("=") for setting in settings):
        if not equals or name not in ReadOptions.model_fields:
            raise InputError(f"--reading takes NAME=VALUE, for {', '.join(ReadOptions.model_fields)}")
        is_list = isinstance(ReadOptions.model_fields[name].default, list)
        reading[name] = [*reading.get(name, []), text] if is_list else text
    return reading


def _requirement(text: str, scale: float) -> dict[str, Any]:
    if not (found := _REQUIREMENT.fullmatch(text.strip())) or found["metric"] == "difference":
        raise InputError(
            f"{text!r} is no requirement: write one with >= or <=, and in quotes, as in 'recall>=0.8' or "
            "'difference.error<=0'"
        )
    if found["percent"] and scale > 1:
        raise InputError(
            f"in {text!r}, 100% would be 1, and --range goes to {scale:g}: leave out the percent sign"
        )
    scope = {name: found[name] for name in ("of", "metric", "by", "group") if found[name] is not None}
    limit = float(found["limit"]) / (100 if found["percent"] else 1)
    side = "at_least" if found["side"] == ">=" else "at_most"
    return scope | {"metric": found["metric"].lower(), side: limit}
