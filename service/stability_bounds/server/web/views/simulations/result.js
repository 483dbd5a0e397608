// What a simulation found.

import { GuaranteeBadge } from "../../components/answer.js";
import { Facts, Folded, Notes, Notice, Table } from "../../components/parts.js";
import { bound, counted, number, words } from "../../lib/format.js";
import { html } from "../../lib/ui.js";
import { asTyped } from "../../lib/values.js";
import { inPageWords } from "../../lib/vocabulary.js";

const MOST_ROWS = 100;

const FINDINGS = {
  "replace-one": ({ violations, on_average, expected_gap }) => [
    ["Examples past their bound", number(violations)],
    ["Mean distance", number(on_average.mean_distance)],
    ["Estimated gap", number(expected_gap)],
  ],
  coverage: ({ rows, refuted, repeats }) => [
    ["Bounds checked", number(rows.filter(({ checked }) => checked !== false).length)],
    ["Refuted", refuted.join(", ") || "None"],
    ["Samples", number(repeats)],
  ],
  "training-path": ({ best_step, best_step_by_bound, labels = [] }) =>
    [
      ["Best step, measured", best_step],
      ["Best step, by the bound", best_step_by_bound],
    ]
      .filter(([, step]) => step != null && labels.length < 2)
      .map(([name, step]) => [name, number(step)]),
};

export function SimulationResult({ result, figures, download }) {
  const { kind, rows, no_bound_reason, most_influential, notes = [], diverged = [], labels } = result;
  const part = rows.length > MOST_ROWS ? `the first ${MOST_ROWS} of ` : "";
  return html`<div class="card-head">
      <div class="actions">
        <h2>${words(kind)}</h2>
        <${GuaranteeBadge} guarantee=${result.guarantee} />
      </div>
      <div class="actions small">
        ${download("Download CSV", ".csv", "result?format=csv")}${download("Download JSON", ".json", "result")}
      </div>
    </div>
    <${Facts} pairs=${FINDINGS[kind]?.(result) ?? []} />
    ${no_bound_reason && html`<${Notice}>No bound covers this run: ${inPageWords(no_bound_reason)}<//>`}
    <${Notes}
      notes=${[...diverged.map(({ algorithm, reason }) => `${labels[algorithm]}: ${reason}`), ...notes]}
    />
    ${figures} ${most_influential && html`<${MostInfluential} examples=${most_influential} />`}
    <${Folded} summary="The numbers: ${part}${counted(rows.length, "row")}"><${Rows} rows=${rows} /><//>`;
}

function MostInfluential({ examples }) {
  const ofTable = examples[0]?.dataset_row != null;
  const row = (example, at) => [
    at + 1,
    ofTable ? example.dataset_row : example.index,
    number(example.distance),
    bound(example.distance_bound),
    number(example.loss_change),
  ];
  const columns = [
    "Rank",
    ofTable ? "Table row, from 0" : "Example, from 0",
    "Model moves by",
    "Bound",
    "Loss changes by",
  ];
  return html`<div class="influential">
    <h3>The most influential examples</h3>
    <${Table} columns=${columns} rows=${examples.map(row)} numeric=${[0, 1, 2, 3, 4]} />
  </div>`;
}

function Rows({ rows }) {
  const names = Object.keys(rows[0] ?? {});
  const cell = (value) => (value === null || typeof value === "number" ? number(value) : asTyped(value));
  return html`<${Table}
    columns=${names.map(words)}
    rows=${rows.slice(0, MOST_ROWS).map((row) => names.map((name) => cell(row[name])))}
    numeric=${names.flatMap((name, at) => (typeof rows[0][name] === "string" ? [] : [at]))}
  />`;
}
