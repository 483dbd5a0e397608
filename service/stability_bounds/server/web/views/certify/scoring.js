// Scores new rows with a certified model: a whole file, or one row that is typed in.

import { DropZone } from "../../components/drop_zone.js";
import { Form, isReadable } from "../../components/form.js";
import { Answered, Failure, Folded, Notes, Table } from "../../components/parts.js";
import { ReadingDialog, upload } from "../../components/table_step.js";
import { address, go } from "../../lib/address.js";
import { remove, useAction, useAnswer } from "../../lib/answers.js";
import { call, path, saveFile } from "../../lib/api.js";
import { counted, number } from "../../lib/format.js";
import { html, useState } from "../../lib/ui.js";

const SHOWN_ROWS = 8;
const MOST_TYPED_COLUMNS = 60;

const predictionText = (value) => (typeof value === "number" ? number(value) : String(value));

/** A spreadsheet would run text that starts like a formula. */
function csvCell(value) {
  if (typeof value !== "string" || /^[+-]?[\d.]+$/.test(value)) return value;
  return `"${value.replace(/^\s*[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
}

export function Scoring({ id, model }) {
  const url = path`v1/jobs/${id}/predictions`;
  const [scored, setScored] = useState();
  const [source, setSource] = useState();
  const [isAdjusting, setAdjusting] = useState(false);
  async function score({ file, options }) {
    setScored();
    setSource({ file, options });
    // A name of its own makes it a new dataset, so that deleting it leaves any earlier upload of the file alone.
    const dataset = await upload(file, { ...options, name: `Rows to score, ${Date.now()}` });
    setSource({ file, options, columns: dataset.columns });
    try {
      const answer = await call(url, { body: { dataset: dataset.id } });
      setScored({ name: file.name, sheet: dataset.reading.sheet, ...answer });
      setAdjusting(false);
    } finally {
      await remove("v1/datasets", dataset.id);
    }
  }
  const scoring = useAction(score, id, { queues: true });
  return html`<div class="stack scoring">
    <div class="card-head">
      <h2>4. Score new rows</h2>
      <div class="actions small">
        ${source && html`<button type="button" onClick=${() => setAdjusting(true)}>Read these rows differently</button>`}
      </div>
    </div>
    <${DropZone}
      take=${(file) => scoring.run({ file, options: {} })}
      title="Drop a table of new rows, or choose a file"
      >It needs the model's columns, and is not kept.<//
    >
    ${scoring.busy && html`<progress aria-label="Scoring"></progress>`}
    ${
      isAdjusting
        ? html`<${ReadingDialog}
            source=${source}
            columns=${source.columns ?? []}
            uploading=${scoring}
            close=${() => setAdjusting(false)}
          />`
        : html`<${Failure} ...${scoring} />`
    }
    ${scored && html`<${Scored} ...${scored} target=${model.labels.column} />`}
    ${model.encoding.inputs.length <= MOST_TYPED_COLUMNS && html`<${OneRow} url=${url} model=${model} />`}
  </div>`;
}

function Scored({ name, sheet, predictions, notes, target }) {
  const csv = () =>
    new Blob([
      ["row,prediction", ...predictions.map((value, at) => `${at + 1},${csvCell(value)}`), ""].join("\r\n"),
    ]);
  const rows = predictions.slice(0, SHOWN_ROWS).map((value, at) => [at + 1, predictionText(value)]);
  return html`<div class="card-head">
      <p><b>${name}</b>${sheet && `, sheet ${sheet}`}: ${counted(predictions.length, "row")} scored.</p>
      <button type="button" onClick=${() => saveFile("predictions.csv", csv())}>
        Download the predictions
      </button>
    </div>
    <${Notes} notes=${notes} />
    <${Table} columns=${["Row", `Predicted ${target}`]} rows=${rows} />`;
}

function OneRow({ url, model }) {
  // By position, since a column's name may hold a dot.
  const { row } = address.use().state;
  const fields = model.encoding.inputs.map(({ column, values }, at) => ({
    path: `cell${at}`,
    label: column,
    types: [values ? "string" : "number"],
    options: values?.filter((value) => value !== null).map((value) => [value, value]),
    unset: "Missing",
    placeholder: "missing",
  }));
  const body = { rows: [Object.fromEntries(fields.map(({ path, label }) => [label, row?.[path] ?? null]))] };
  const answer = useAnswer(row && isReadable([{ fields }], row) ? url : null, { body });
  return html`<${Folded} summary="Or type one row" open=${Boolean(row)}>
    <${Form}
      groups=${[{ fields }]}
      request=${row ?? {}}
      change=${(next, typed) => go({ row: next }, typed)}
      json=${false}
    />
    <${Answered} answer=${answer}>
      ${({ predictions }) => html`<p class="advice prediction" role="status">Predicted ${model.labels.column}: <b>${predictionText(predictions[0])}</b></p>`}
    <//>
  <//>`;
}
