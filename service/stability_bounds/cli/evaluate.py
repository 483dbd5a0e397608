"""The `evaluate` command, whose exit status is a release gate."""

import argparse
import re
import sys
import traceback
from collections.abc import Callable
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
    add("file", help="a table, in any format that an upload takes")
    add("--label", metavar="COLUMN", help="the true classes or numbers")
    add(
        "--positive",
        metavar="LABEL",
        help="the positive label, unless the labels are 0/1, -1/+1 or true/false",
    )
    for name, (metavar, meaning) in _OUTPUT_FIELDS.items():
        read = _items if name == "probabilities" else str
        add(f"--{name}", metavar=metavar, type=read, action="append", help=meaning)
        add(
            f"--baseline-{name}",
            metavar=metavar,
            type=read,
            action="append",
            help="the same, to compare with",
        )
    add("--threshold", type=_threshold, help="a score at least this is positive; or 0.1,0.2,... or choose")
    add(
        "--baseline-threshold",
        metavar="THRESHOLD",
        type=float,
        help="the same (default: 0.5, for probabilities)",
    )
    add("--classes", metavar="A,B,C", type=_items, help="the labels that the models can predict")
    add("--better", choices=["higher", "lower"], help="which values are better")
    add("--where", metavar="COLUMN=VALUE", action="append", help="keeps the rows with this value")
    for owner in ("model", "baseline"):
        add(f"--{owner}-where", metavar="COLUMN=VALUE", action="append", help=f"picks the {owner}'s own rows")
    add("--baseline-file", metavar="FILE", help="the baseline's own table, by default with the same columns")
    add(
        "--candidates", metavar="COLUMN=A,B", action="append", help="chooses among the models with these rows"
    )
    add("--match-on", metavar="COLUMN", help="pairs the rows of models that have their own")
    add("--choose", metavar="METRIC", help="picks among the candidates that meet the requirements")
    add("--range", nargs=2, metavar=("LOW", "HIGH"), type=float, help="what a value can be, for both models")
    add(
        "--clip",
        metavar="NUMBER",
        type=float,
        help="for regression and log_loss: a larger loss counts as this",
    )
    add("--metrics", metavar="NAME", nargs="+", action="extend", help="such as error precision recall f1 auc")
    add("--costs", nargs=2, metavar=("FP", "FN"), type=float, help="of a false positive and a false negative")
    add("--top-k", metavar="K", type=int, help="for top_k_accuracy")
    add("--per-class", action="store_true", help="adds each class's precision, recall and F1")
    add("--unit", metavar="COLUMN", help="rows with the same value belong together")
    add("--most-rows-per-unit", metavar="N", type=int, help="makes rows count equally, and not units")
    add(
        "--repeats-are-independent",
        action="store_true",
        help="states that rows like copies are separate cases",
    )
    add("--average-over", metavar="COLUMN", help="gives the mean over its groups, such as tasks")
    add("--fold", metavar="COLUMN", help="the cross-validation fold that each row was held out in")
    add(
        "--random-folds",
        action="store_true",
        help="states that a shuffle dealt the folds, ignoring the labels",
    )
    add("--by", metavar="COLUMN", action="append", help="gives each group its own intervals")
    add("--groups", metavar="COLUMN=A,B", action="append", help="lists the groups of a --by column")
    add(
        "--missing-outputs",
        choices=["wrong", "lowest", "highest"],
        help="what a row with no output counts as",
    )
    add("--held-out", action="store_true", help="states that the model was fixed without these rows")
    add("--delta", type=float, help="the probability of a wrong answer (default: 0.05)")
    add("--require", metavar="REQUIREMENT", action="append", help="see below; it may be repeated")
    add("--fail-on", choices=["not_shown", "violated"], help="violated fails only on proved harm")
    add("--looks", metavar="N", type=int, help="the most times that this test will run, as rows arrive")
    add("--seed", type=int, help="for the shuffles (default: 0)")
    add("--name", help="the report's title")
    add(
        "--reading",
        metavar="NAME=VALUE",
        action="append",
        help="an upload's option, such as sheet=test; it may be repeated",
    )
    add("--report", metavar="FILE", type=Path, help="writes the HTML report")
    add("--json", action="store_true", help="prints the HTTP answer")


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
    if only_harm_fails and not (
        options.get("held_out") and ("fold" in options) == ("random_folds" in options)
    ):
        raise InputError(
            "--fail-on violated needs a guarantee: state --held-out, and --random-folds with --fold"
        )
    if report is not None and report.resolve() in {
        Path(one).resolve() for one in (file, options.get("baseline_file", file))
    }:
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
    options["require"] = [_requirement(text) for text in options.get("require", [])]
    return options


def _models(options: dict[str, Any]) -> dict[str, Any]:
    """Takes the models' options out, and gives the request's fields for them."""
    shared = {name: options.pop(name) for name in ("range", "clip", "better", "classes") if name in options}
    model, baseline = (
        {
            name: options.pop(prefix + name)
            for name in (*_OUTPUT_FIELDS, "threshold")
            if prefix + name in options
        }
        for prefix in ("", "baseline_")
    )
    if not (kind := next((name for name in _OUTPUT_FIELDS if name in model), None)):
        raise InputError("name the model's column with --score, --prediction, --probabilities or --value")
    first, found = {name: given[0] if name in _OUTPUT_FIELDS else given for name, given in model.items()}, {}
    own_rows = {
        "dataset": options.pop("baseline_file", None),
        "where": _conditions(options.pop("baseline_where", [])),
    }
    if baseline.keys() & _OUTPUT_FIELDS.keys():
        columns = {name: given[-1] if name in _OUTPUT_FIELDS else given for name, given in baseline.items()}
        found["baseline"] = shared | columns | own_rows
    elif any(own_rows.values()):  # the same columns, in other rows
        found["baseline"] = shared | first | baseline | own_rows
    elif baseline:
        raise InputError("name the baseline's column with --baseline-score")
    first |= shared | {"where": _conditions(options.pop("model_where", []))}
    candidates = [first | {kind: one, "name": one if isinstance(one, str) else one[0]} for one in model[kind]]
    for column, values in _conditions(options.pop("candidates", [])).items():
        candidates = [
            first | {"name": one, "where": first["where"] | {column: one}} for one in _items(values)
        ]
        return found | {"candidates": candidates}
    return found | ({"candidates": candidates} if len(candidates) > 1 else {"model": first})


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


def _requirement(text: str) -> dict[str, Any]:
    if not (found := _REQUIREMENT.fullmatch(text.strip())):
        raise InputError(
            f"{text!r} is no requirement: write one with >= or <=, and in quotes, as in 'recall>=0.8' or "
            "'difference.error<=0'"
        )
    scope = {name: found[name] for name in ("of", "metric", "by", "group") if found[name] is not None}
    limit = float(found["limit"]) / (100 if found["percent"] else 1)
    side = "at_least" if found["side"] == ">=" else "at_most"
    return scope | {"metric": found["metric"].lower(), side: limit}
