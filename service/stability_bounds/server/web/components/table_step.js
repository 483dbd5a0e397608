// The step that chooses a table: a dropped file, a sample, or an earlier upload.

import { goLater } from "../lib/address.js";
import { remove, useAction, useAnswer, write } from "../lib/answers.js";
import { path, query } from "../lib/api.js";
import { counted, moment, number } from "../lib/format.js";
import { describeField, querySchema } from "../lib/schema.js";
import { html, useState } from "../lib/ui.js";
import { DropZone } from "./drop_zone.js";
import { Form } from "./form.js";
import { Answered, Badge, Card, Delete, Dialog, Failure, Notes, Notice, Table } from "./parts.js";

const LONGEST_NAME = 200;
const MOST_COLUMNS = 100;

// The file and the options behind each dataset that this page has uploaded.
const sources = new Map();

export const useDataset = (id) => useAnswer(id ? path`v1/datasets/${id}` : null);

export const columnOptions = (columns) => columns.map(({ name }) => [name, name]);

export const labelOptions = (column) =>
  (column?.labels ?? []).map(({ label, count }) => [label, `${label} (${number(count)})`]);

export const columnNamed = (columns, reference) =>
  typeof reference === "number" ? columns.at(reference) : columns.find(({ name }) => name === reference);

export const upload = (file, options) =>
  write(`v1/datasets?${query({ name: file.name.slice(0, LONGEST_NAME), ...options })}`, { file });

/** `stateFor(dataset, isSameFile)` gives the screen's state for a table, or for none. `unwantedNotes` lists kinds. */
export function TableStep({ id, dataset, stateFor, sample, title, unwantedNotes = [] }) {
  const [tried, setTried] = useState();
  const [isAdjusting, setAdjusting] = useState(false);
  const uploading = useAction(
    async (source) => {
      const go = goLater();
      setTried(source);
      const made = await upload(source.file, source.options);
      const isSameFile = source.file === sources.get(id)?.file;
      sources.set(made.id, source);
      setAdjusting(false);
      go(stateFor(made, isSameFile));
    },
    id,
    { queues: true },
  );
  const source = uploading.problem || uploading.busy ? tried : sources.get(id);
  const take = (file) => uploading.run({ file, options: {} });
  const earlier = useAnswer("v1/datasets", { quiet: true, list: true });
  const opening = useAction(
    async (chosen) => goLater()(stateFor(await write(path`v1/datasets/${chosen}`))),
    id,
  );

  async function deleteTable() {
    const go = goLater();
    await remove("v1/datasets", id);
    go(stateFor());
  }

  const actions = html`${source && html`<button type="button" onClick=${() => setAdjusting(true)}>Read it differently</button>`}
  ${(dataset.data || dataset.problem?.status === 409) && html`<${Delete} what="this table" work=${deleteTable} />`}`;
  return html`<${Card} title="1. Choose a table" actions=${actions}>
    <${DropZone} take=${take} title=${title}
      >CSV, Excel, Parquet, JSON Lines, ARFF, LIBSVM or .npz, compressed or not<//
    >
    <div class="actions">
      <button type="button" onClick=${() => take(sample())}>Try a made-up table</button>
      ${earlier.data?.datasets.length > 0 && html`<${EarlierUploads} datasets=${earlier.data.datasets} open=${opening.run} />`}
    </div>
    ${uploading.busy && html`<progress aria-label="Reading the table"></progress>`}
    <${Failure} ...${opening} />
    ${!isAdjusting && html`<${Failure} ...${uploading}><b>${tried?.file.name}</b>${" was not read: "}<//>`}
    ${dataset.problem?.status === 404 && html`<${Notice}>This table has been deleted. What was made from it is kept.<//>`}
    ${id && dataset.problem?.status !== 404 && html`<${Answered} answer=${dataset}>${(found) => html`<${Summary} ...${found} notes=${found.notes.filter(({ kind }) => !unwantedNotes.includes(kind))} canAdjust=${sources.has(id)} />`}<//>`}
    ${
      isAdjusting &&
      html`<${ReadingDialog}
        source=${source}
        columns=${dataset.data?.columns ?? []}
        uploading=${uploading}
        close=${() => setAdjusting(false)}
      />`
    }
  <//>`;
}

const uploadInBrief = ({ id, name, file_name, rows, column_count, created_at, damaged }) =>
  `${name ?? file_name ?? id.slice(0, 8)} (${counted(rows, "row")}, ${counted(column_count, "column")}, ${moment(created_at)}${damaged ? ", damaged" : ""})`;

function EarlierUploads({ datasets, open }) {
  function onChange({ currentTarget }) {
    if (currentTarget.value) open(currentTarget.value);
    currentTarget.value = "";
  }
  return html`<select aria-label="Earlier uploads" onChange=${onChange}>
    <option value="">Open an earlier upload…</option>
    ${datasets.map((one) => html`<option value=${one.id}>${uploadInBrief(one)}</option>`)}
  </select>`;
}

/** Each reading stores a table, so the options take effect together, when the button is pressed. */
export function ReadingDialog({ source, columns, uploading, close }) {
  const [options, setOptions] = useState(source.options);
  const field = (name, overrides) => describeField(querySchema("/v1/datasets"), options, name, overrides);
  const found = { unset: "Find it" };
  const ofColumns = columns.length
    ? { many: true, options: columnOptions(columns.slice(0, MOST_COLUMNS)) }
    : { wide: true };
  const yesOrNo = [
    [true, "Yes"],
    [false, "No"],
  ];
  const groups = [
    {
      fields: [
        field("missing", { wide: true }),
        field("delimiter", found),
        field("header", { ...found, options: yesOrNo }),
        field("decimal", found),
        field("encoding", { placeholder: "find it" }),
        field("format", found),
        ...["sheet", "skip_rows", "skip_after_header", "skip_last_rows"].map((name) => field(name)),
      ],
    },
    {
      title: "Columns",
      folded: true,
      fields: ["number", "category", "drop"].map((name) => field(name, ofColumns)),
    },
    { title: "LIBSVM files", folded: true, fields: [field("features"), field("index_shift")] },
  ];
  const submit = () => uploading.run({ file: source.file, options });
  return html`<${Dialog} title="Read it differently" close=${close}>
    <${Form} groups=${groups} request=${options} change=${setOptions} submit=${submit} json=${false}>
      <${Failure} ...${uploading} />
      <div class="actions">
        <button class="primary" aria-busy=${uploading.busy || null}>Read it again</button>
        <button type="button" onClick=${close}>Cancel</button>
      </div>
    <//>
  <//>`;
}

function Summary({ name, rows, columns, column_count, reading, notes, preview, canAdjust }) {
  const how = [
    reading.format.toUpperCase(),
    reading.compression,
    reading.encoding !== "utf-8" && reading.encoding,
    reading.delimiter && `${reading.delimiter}-separated`,
    reading.header !== undefined && (reading.header ? "with a header" : "no header"),
    reading.decimal === "comma" && "decimal comma",
    reading.sheet && `sheet ${reading.sheet}`,
  ];
  const shown = columns.slice(0, MOST_COLUMNS);
  const heading = ({ name, type, missing }) =>
    html`${name}<span class="kind">${type}${missing > 0 && `, ${number(missing)} missing`}</span>`;
  const cell = (value) => (value === null ? html`<i class="muted">missing</i>` : String(value));
  return html`<div class="actions">
      <b>${name}</b><span class="muted">${counted(rows, "row")}, ${counted(column_count, "column")}</span>
      ${how.filter(Boolean).map((text) => html`<${Badge}>${text}<//>`)}
    </div>
    <${Notes}
      notes=${notes.map(({ column, detail }) => (column ? `Column '${column}': ${detail}` : detail))}
    />
    <${Table}
      columns=${shown.map(heading)}
      rows=${preview.map((row) => row.slice(0, MOST_COLUMNS).map(cell))}
      numeric=${shown.flatMap(({ type }, at) => (type === "number" ? [at] : []))}
    />
    ${column_count > shown.length && html`<p class="help">These are ${shown.length} of the columns.</p>`}
    ${canAdjust && notes.some(({ detail }) => /`\w+=/.test(detail)) && html`<p class="help">“Read it differently” has the settings that these notes name.</p>`}
    ${!canAdjust && html`<p class="help">To read the file differently, drop it here again.</p>`}`;
}
