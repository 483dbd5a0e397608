// Evaluate. The address holds either a request that has not run, or an evaluation, whose own request the form shows.

import { bodyOf, Form } from "../../components/form.js";
import { Pages } from "../../components/pages.js";
import { Card, Delete, Dialog, Failure, Intro, Toggles } from "../../components/parts.js";
import { Share } from "../../components/share.js";
import { TableStep, upload, useDataset } from "../../components/table_step.js";
import { go, goLater } from "../../lib/address.js";
import { createOnce, isStored, remove, useAction, useAnswer } from "../../lib/answers.js";
import { path, Problem } from "../../lib/api.js";
import { counted, moment } from "../../lib/format.js";
import { samplePredictions } from "../../lib/samples.js";
import { html, useEffect, useState } from "../../lib/ui.js";
import { without, withValue } from "../../lib/values.js";
import { inPageWords } from "../../lib/vocabulary.js";
import { apiRequest, evaluationGroups, firstRequest, missingInputs, pageRequest } from "./options.js";
import { TestPlanner } from "./planner.js";
import { PRESETS } from "./presets.js";
import { EvaluationResult, OUTCOMES } from "./result.js";

const EVALUATIONS = "v1/evaluations";

// The form of each evaluation that this page has made, so that it stays in place while the answer loads.
const submitted = new Map();

/** `used` is the request without the values that its choices have no use for. */
async function submit(request, used = request) {
  const id = await createOnce(EVALUATIONS, apiRequest(used));
  submitted.set(id, request);
  return id;
}

export function Evaluate({ request: draft, evaluation: id, plan }) {
  const stored = useAnswer(id ? path`v1/evaluations/${id}` : null);
  const request = id ? (submitted.get(id) ?? (stored.data && pageRequest(stored.data))) : draft;
  const dataset = useDataset(request?.data.dataset);
  useEffect(
    () => void document.querySelector(".evaluation")?.scrollIntoView({ block: "start" }),
    [stored.data, dataset.data],
  );

  const stateFor = (table, isSameFile) => ({
    evaluation: null,
    request: isSameFile ? withValue(request, "data.dataset", table.id) : table && firstRequest(table),
  });

  const trying = useAction(async ({ file, seed, request: preset }) => {
    const then = goLater();
    const table = await upload(samplePredictions(file, seed));
    then({ evaluation: await submit({ data: { dataset: table.id }, ...preset }), request: null });
  });

  return html`<div class="stack steps">
    <${Intro} title="How good is your model on new data?">
      Drop any model's outputs on held-out rows. Get true intervals on its metrics, a comparison with another
      model, and a release gate.
    <//>
    <div class="actions examples">
      <span class="muted">Examples</span>
      <${Toggles} label="Examples" options=${PRESETS} isChosen=${() => null} choose=${trying.run} />
    </div>
    <${Failure} ...${trying} />
    <${Failure} problem=${stored.problem} />
    ${((stored.busy && !request) || trying.busy) && html`<progress aria-label="Loading"></progress>`}
    <${TableStep}
      id=${request?.data.dataset}
      dataset=${dataset}
      stateFor=${stateFor}
      sample=${samplePredictions}
      unwantedNotes=${["identifier"]}
      title="Drop a table of labels and predictions here, or choose a file"
    />
    ${dataset.data && html`<${Settings} columns=${dataset.data.columns} request=${request} id=${id} />`}
    ${stored.data && html`<${EvaluationResult} evaluation=${stored.data} />`}
    ${(!request || plan) && html`<${TestPlanner} plan=${plan} />`}
    <${Earlier} shown=${id} request=${request} />
  </div>`;
}

function Settings({ columns, request, id }) {
  const change = (next, typed) => go({ request: next, evaluation: null }, typed);
  const groups = evaluationGroups(columns, request, change);
  const used = bodyOf(groups, request);
  const body = apiRequest(used);
  const [isAsking, setAsking] = useState(false);
  const running = useAction(
    async (held_out = request.held_out) => {
      setAsking(false);
      if (id && (await isStored(EVALUATIONS, id))) return; // it is on the screen
      const errors = missingInputs(used, columns);
      if (errors.length) throw new Problem({ status: 422, errors });
      if (held_out === undefined) return setAsking(true);
      const then = goLater();
      try {
        then({ evaluation: await submit({ ...request, held_out }, { ...used, held_out }), request: null });
      } catch (problem) {
        then({ request: { ...request, held_out } }); // so that it is not asked again
        throw problem;
      }
    },
    without(body, ["held_out"]),
  );
  return html`<${Card} title="2. Say what to bound">
    <${Form}
      groups=${groups}
      request=${request}
      change=${change}
      hidden=${["data", "groups", "guessed"]}
      problem=${running.problem}
      submit=${() => running.run()}
    >
      ${running.problem?.status !== 422 && html`<${Failure} ...${running} />`}
      <div class="card-head">
        <button class="primary" aria-busy=${running.busy || null}>Evaluate</button>
        <${Share} url=${EVALUATIONS} bodies=${[body]} />
      </div>
    <//>
    ${isAsking && html`<${HeldOutQuestion} answer=${running.run} close=${() => setAsking(false)} />`}
  <//>`;
}

const HeldOutQuestion = ({ answer, close }) =>
  html`<${Dialog} title="Were these rows held out?" close=${close}>
    <p class="muted">
      The intervals are guarantees only if the model was trained and tuned without these rows. Otherwise they
      are estimates, and no gate passes.
    </p>
    <div class="actions">
      <button type="button" class="primary" onClick=${() => answer(true)}>Yes, they were held out</button>
      <button type="button" onClick=${() => answer(false)}>No, or I am not sure</button>
    </div>
  <//>`;

function Earlier({ shown, request }) {
  function entry({ id, name, files, rows, headline, verdict, guarantee, created_at }) {
    async function deleteEvaluation() {
      await remove(EVALUATIONS, id);
      if (id === shown) go({ evaluation: null, request });
    }
    const fileNames = files.flatMap((file) => file.name ?? []).join(", ") || null;
    const remarks = [
      name && fileNames,
      counted(rows, "row"),
      verdict && OUTCOMES[verdict].toLowerCase(),
      guarantee === "estimate" && "an estimate",
      moment(created_at),
    ];
    return html`<div key=${id} class="run small">
      <button
        type="button"
        class="open"
        aria-current=${id === shown || null}
        onClick=${() => go({ evaluation: id, request: null })}
      >
        <b>${name ?? fileNames ?? `Evaluation ${id.slice(0, 8)}`}</b
        ><span class="muted">${remarks.filter(Boolean).join(", ")}</span>
        <span class="settings">${inPageWords(headline)}</span>
      </button>
      <${Delete} what="this evaluation" work=${deleteEvaluation} />
    </div>`;
  }
  return html`<${Card} title="Your evaluations" kind="runs"
    ><${Pages} name="evaluations">${(entries) => entries.map(entry)}<//><//
  >`;
}
