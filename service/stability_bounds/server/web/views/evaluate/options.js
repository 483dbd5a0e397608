// The form of an evaluation.
//
// The page's request has what the API's lacks: `output`, the kind of output while no column is chosen; `guessed`,
// while that kind follows the columns; and a requirement's `side` and `limit`, for while its limit is blank.

import { REQUIRED } from "../../components/form.js";
import { columnNamed, columnOptions, labelOptions } from "../../components/table_step.js";
import { describeField, schemaNamed } from "../../lib/schema.js";
import { html } from "../../lib/ui.js";
import { without, withoutNulls, withValue, withValues } from "../../lib/values.js";
import { guessColumns, guessOutput } from "./guess.js";

const OF_CLASSES = "error accuracy balanced_accuracy precision recall false_positive_rate f1 macro_f1 cost";
const OUTPUTS = {
  score: {
    column: "score",
    label: "Scores or probabilities",
    metrics: `${OF_CLASSES} auc brier log_loss`,
  },
  classes: {
    column: "prediction",
    label: "Predicted classes",
    metrics: OF_CLASSES,
  },
  probabilities: {
    column: "probabilities",
    label: "A probability for each class",
    metrics: `${OF_CLASSES} top_k_accuracy log_loss`,
  },
  numbers: {
    column: "prediction",
    label: "Predicted numbers",
    metrics: "absolute_error squared_error root_mean_squared_error",
  },
  marks: { column: "value", label: "A mark for each row, such as a judge's", metrics: "mean" },
};
export const SIDES = [
  ["at_least", "at least"],
  ["at_most", "at most"],
];
const LOWER_IS_BETTER = /error|loss|brier|cost|false_positive/;

/** The side on which a limit guards against a bad model. */
export const sideFor = (metric, better) =>
  LOWER_IS_BETTER.test(metric) || better === "lower" ? "at_most" : "at_least";

export function firstRequest({ id, columns }) {
  const { label, model } = guessColumns(columns);
  const output = guessOutput(model, label);
  return {
    data: { dataset: id },
    output,
    guessed: true,
    label: label?.name,
    model: model && { [OUTPUTS[output].column]: model.name },
  };
}

export function apiRequest({ output, guessed, require = [], ...request }) {
  const { clip, range, classes } = request.model ?? {};
  const baseline = request.baseline?.[OUTPUTS[output].column] !== undefined && {
    ...request.baseline,
    clip,
    range,
    classes,
  };
  return withoutNulls({
    ...request,
    baseline: baseline || null,
    require: require.map(({ side, limit = null, ...rest }) => ({ ...rest, [side]: limit })),
  });
}

export function pageRequest({ request, dataset }) {
  const { model, require, ...rest } = withoutNulls(request);
  const first = model ?? rest.candidates[0];
  const byColumn = ["score", "probabilities", "marks"].find((name) => OUTPUTS[name].column in first);
  const output = byColumn ?? ("clip" in first ? "numbers" : "classes");
  const sided = ({ at_least, at_most, ...scope }) => ({
    ...scope,
    side: at_least === undefined ? "at_most" : "at_least",
    limit: at_least ?? at_most,
  });
  return without({ data: { dataset }, output, model, ...rest, require: require.map(sided) }, [
    "baseline.clip",
    "baseline.range",
    "baseline.classes",
  ]);
}

/** What the page can tell is missing, as the service would say it. */
export function missingInputs(
  { output, label, candidates, model = candidates?.[0] ?? {}, require = [] },
  columns,
) {
  const scores = output === "score" && columnNamed(columns, model.score);
  const needed = {
    label: output === "marks" || label,
    [`model/${OUTPUTS[output].column}`]: model[OUTPUTS[output].column],
    "model/threshold": !(scores?.minimum < 0 || scores?.maximum > 1) || model.threshold,
    "model/classes": output !== "probabilities" || model.classes,
    "model/clip": output !== "numbers" || model.clip,
    "model/range": output !== "marks" || model.range,
    ...Object.fromEntries(require.map(({ limit }, at) => [`require/${at}/limit`, limit])),
  };
  return Object.keys(needed)
    .filter((name) => needed[name] === undefined)
    .map((name) => ({ pointer: `/${name}`, detail: REQUIRED }));
}

/** Numbers name groups only if they are whole, which their ends can rule out. */
const mayHoldGroups = ({ type, labels, minimum, maximum }) =>
  type === "category" || labels || [minimum, maximum].every(Number.isInteger);

export function evaluationGroups(columns, request, change) {
  const field = (path, overrides) =>
    describeField(schemaNamed("EvaluationRequest"), request, path, overrides);
  const { output, require = [], by = [] } = request;
  const { column, metrics } = OUTPUTS[output];
  const menu = { options: columnOptions(columns) };
  const suited = (described) => ({
    ...described,
    options: described.options.filter(([name]) => metrics.split(" ").includes(name)),
  });
  const compares = request.baseline?.[column] !== undefined;
  const classifies = ["score", "classes", "probabilities"].includes(output);
  const chooses =
    request.candidates || request.model?.threshold === "choose" || Array.isArray(request.model?.threshold);
  const isMeasured = (metric) =>
    request.metrics?.includes(metric) || require.some((one) => one.metric === metric);
  const clips = output === "numbers" || (classifies && isMeasured("log_loss"));
  const labelled = columnNamed(columns, output === "marks" ? request.model?.value : request.label);
  const costs = isMeasured("cost");

  function switchOutput(old, next) {
    const isKept = (column === "probabilities") === (next === "probabilities"); // one column, or a list of them
    const moved = (subject) => ({
      [`${subject}.${column}`]: undefined,
      [`${subject}.${OUTPUTS[next].column}`]: isKept ? old[subject]?.[column] : undefined,
    });
    return withValues({ ...old, output: next }, { ...moved("model"), ...moved("baseline") });
  }

  /** Until the user chooses the kind of output, it follows the columns. */
  const guessing = (path) => (old, name) => {
    const next = withValue(old, path, name);
    const [model, label] = [next.model?.[column], next.label].map((one) => columnNamed(columns, one));
    return old.guessed ? switchOutput(next, guessOutput(model, label)) : next;
  };
  const ofColumns = output === "probabilities" ? { ...menu, many: true } : menu;
  const groupMenu = { options: columnOptions(columns.filter(mayHoldGroups)), unset: "No" };

  const requirement = ({ metric }, at) => {
    const part = (name, overrides) => field(`require.${at}.${name}`, { help: null, ...overrides });
    return {
      title: `Requirement ${at + 1}`,
      path: `require.${at}`,
      fields: [
        suited(
          part("metric", {
            write: (old, next) =>
              withValues(old, {
                [`require.${at}.metric`]: next,
                [`require.${at}.side`]: sideFor(next, old.model?.better),
              }),
          }),
        ),
        part("of", { label: "Of the", when: compares }),
        part("side", { label: "Must be", options: SIDES, unused: false }),
        part("limit", { types: ["number"], isShare: classifies && metric !== "cost", unused: false }),
        part("by", {
          label: "Where",
          unused: by.length === 0,
          unset: "Over all rows",
          options: by.map((name) => [name, `In each group of ${name}`]),
        }),
      ],
      after: html`<div class="actions small">
        <button type="button" onClick=${() => change(withValue(request, `require.${at}`))}>
          Remove requirement ${at + 1}
        </button>
      </div>`,
    };
  };
  const addRequirement = () => {
    const [metric] = metrics.split(" ");
    const added = { metric, side: sideFor(metric, request.model?.better) };
    change({ ...request, require: [...require, added] });
  };
  const listedGroups = (name) => {
    const write = (old, values) => ({
      ...old,
      groups: withoutNulls({ ...old.groups, [name]: values ?? null }),
    });
    const shared = { types: ["array"], itemTypes: ["string"], placeholder: "those in the table", write };
    return field("groups", {
      ...shared,
      path: `groups.(${by.indexOf(name)})`,
      label: `Groups of ${name}`,
      preset: undefined,
      read: ({ groups }) => groups?.[name],
    });
  };

  return [
    {
      path: "model",
      fields: [
        {
          path: "output",
          label: "The model's column holds",
          types: ["string"],
          options: Object.entries(OUTPUTS).map(([name, { label }]) => [name, label]),
          write: (old, next) => switchOutput(without(old, ["guessed"]), next),
        },
        field(`model.${column}`, {
          ...ofColumns,
          label: "Model's column",
          write: guessing(`model.${column}`),
          when: !request.candidates,
        }),
        field("model.classes", {
          when: output === "probabilities",
          label: "Their classes, in that order",
          itemTypes: ["string"],
        }),
        field(`baseline.${column}`, {
          ...ofColumns,
          when: !chooses,
          label: "Compare with",
          unset: "No other model",
          help: schemaNamed("EvaluationRequest").properties.baseline.description,
        }),
        field("label", { ...menu, unset: output === "marks" && "None", write: guessing("label") }),
        field("positive", {
          when: classifies || (output === "marks" && labelled?.type === "category"),
          options: labelOptions(labelled),
          unset: output !== "score" ? "None" : labelled?.type === "category" ? "Choose…" : "1 or true",
        }),
        field("model.threshold", { when: output === "score", placeholder: "0.5, or type choose" }),
        suited(field("choose", { when: Boolean(chooses), unset: "The first metric" })),
        field("baseline.threshold", {
          when: output === "score" && compares,
          label: "The other model's threshold",
          placeholder: "0.5",
        }),
        field("model.clip", { when: clips }),
        field("model.range", {
          when: output === "marks",
          placeholder: "such as 1 to 10",
        }),
        field("model.better", { when: output === "marks" && compares, unset: "Not said" }),
        field("unit", { ...menu, unset: "Nothing: each stands alone" }),
        field("by", {
          options: columnOptions(columns.filter(mayHoldGroups)),
          many: true,
          label: "Also give each group of",
        }),
        field("held_out", {
          label: `These rows were held out: the model ${chooses ? "was" : "and its threshold were"} fixed without them`,
        }),
      ],
    },
    ...require.map(requirement),
    {
      fields: [],
      after: html`<div class="actions">
        <button type="button" onClick=${addRequirement}>Add a requirement</button
        ><span class="muted">Requirements make it a gate that passes or fails.</span>
      </div>`,
    },
    {
      title: "More options",
      folded: true,
      path: "groups",
      fields: [
        suited(field("metrics")),
        field("costs.false_positive", { when: Boolean(costs), label: "Cost of a false positive" }),
        field("costs.false_negative", { when: Boolean(costs), label: "Cost of a false negative" }),
        field("top_k", { when: Boolean(isMeasured("top_k_accuracy")) }),
        field("average_over", groupMenu),
        field("fold", groupMenu),
        field("random_folds", { when: request.fold !== undefined }),
        field("where", { placeholder: '{"split": "test"}' }),
        field("looks", { placeholder: "1" }),
        field("per_class", { when: classifies, label: "Also give each class's precision, recall and F1" }),
        field("repeats_are_independent"),
        field("missing_outputs", { unset: "Refuse the table" }),
        field("most_rows_per_unit", { when: request.unit !== undefined, placeholder: "units count equally" }),
        ...by.map(listedGroups),
        field("delta"),
        field("seed"),
        field("name", { placeholder: "none" }),
      ],
    },
  ];
}
