// Certify. The address holds either a request that has not run, or a job, whose own request the form shows.

import { bodyOf, Form } from "../../components/form.js";
import { Job, submitJob, useJobRequest } from "../../components/job.js";
import { Card, Failure, Intro } from "../../components/parts.js";
import { Share } from "../../components/share.js";
import { TableStep, useDataset } from "../../components/table_step.js";
import { go, goLater, linkTo } from "../../lib/address.js";
import { useAction } from "../../lib/answers.js";
import { sampleExamples } from "../../lib/samples.js";
import { html } from "../../lib/ui.js";
import { withValue } from "../../lib/values.js";
import { firstRequest as firstEvaluation } from "../evaluate/options.js";
import { Certificate } from "./certificate.js";
import { Certificates } from "./earlier.js";
import { certifyGroups, mayHoldOutputs } from "./options.js";

export function Certify({ request: draft, job, train }) {
  const stored = useJobRequest(job);
  const request = job ? stored.data : draft;
  const id = request?.data.dataset;
  const dataset = useDataset(id);

  function stateFor(table, isSameFile) {
    const fresh = table && {
      kind: "certify",
      data: { dataset: table.id, target: table.columns.at(-1).name },
    };
    const kept = isSameFile && {
      request: withValue(request, "data.dataset", table.id),
      train: job ? "yes" : train,
    };
    return { job: null, row: null, request: fresh, train: null, ...kept };
  }

  const table = dataset.data;
  const mustAsk = table && !job && !train && mayHoldOutputs(table);
  return html`<div class="stack steps">
    <${Intro} title="Certify a model on your table">
      Upload labelled rows. Get a newly trained linear model, with a proven bound on its error on new rows
      like them.
    <//>
    <${Failure} problem=${stored.problem} />
    ${stored.busy && html`<progress aria-label="Loading"></progress>`}
    <${TableStep}
      id=${id}
      dataset=${dataset}
      stateFor=${stateFor}
      sample=${sampleExamples}
      title="Drop a table of examples here, or choose a file"
    />
    ${mustAsk && html`<${Question} table=${table} />`}
    ${table && !mustAsk && html`<${Settings} table=${table} request=${request} />`}
    ${job && request && html`<${Card} key=${job} kind="job"><${Job} id=${job} Result=${Certificate} /><//>`}
    ${!dataset.busy && !stored.busy && !mustAsk && html`<${Certificates} dataset=${table} shown=${job} request=${request} />`}
  </div>`;
}

const evaluationOf = (table) => linkTo("evaluate", { request: firstEvaluation(table) });

const Question = ({ table }) =>
  html`<${Card} title="2. What does this table hold?">
    <div class="presets">
      <a class="button" href=${evaluationOf(table)}>
        <b>My model's outputs</b><span>Evaluate that model: how often are its predictions right?</span>
      </a>
      <button type="button" onClick=${() => go({ train: "yes" })}>
        <b>Examples to learn from</b><span>Train a new model on them, and certify that one.</span>
      </button>
    </div>
  <//>`;

function Settings({ table, request }) {
  const groups = certifyGroups(table, request);
  const body = bodyOf(groups, request);
  const running = useAction(async () => {
    const then = goLater();
    then({ job: await submitJob(body), request: null });
  }, body);
  const change = (next, typed) => go({ request: next, job: null, row: null, train: "yes" }, typed);
  return html`<${Card} title="2. Say what to predict">
    <p class="muted">
      This trains a new model. If the table holds your own model's outputs,
      <a href=${evaluationOf(table)}>evaluate them</a> instead.
    </p>
    <${Form}
      groups=${groups}
      request=${request}
      change=${change}
      hidden=${["kind", "data.dataset", "data.types"]}
      problem=${running.problem}
      submit=${running.run}
    >
      ${running.problem?.status !== 422 && html`<${Failure} ...${running} />`}
      <div class="card-head">
        <button class="primary" aria-busy=${running.busy || null}>Train and certify</button>
        <${Share} url="v1/jobs" bodies=${[body]} />
      </div>
    <//>
  <//>`;
}
