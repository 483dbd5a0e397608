// Simulations. The address holds either a request that has not run, or jobs, whose own request the form shows.

import { bodyOf, Form } from "../../components/form.js";
import { Job, submitJob, useJobRequest } from "../../components/job.js";
import { Card, Failure, Intro } from "../../components/parts.js";
import { Share } from "../../components/share.js";
import { go, goLater } from "../../lib/address.js";
import { useAction } from "../../lib/answers.js";
import { html } from "../../lib/ui.js";
import { PRESETS } from "./presets.js";
import { SimulationResult } from "./result.js";
import { Runs } from "./runs.js";
import { bodiesOf, requestOf, simulationGroups } from "./settings.js";

const MOST_JOBS = 3; // one for each case of the index counts

const bodiesFor = (request) => bodiesOf(bodyOf(simulationGroups(request), request));

export function Simulations({ request: draft = PRESETS[0].request, jobs }) {
  const ids = jobs?.split(",").slice(0, MOST_JOBS) ?? []; // a link shows its jobs, and never starts one
  const stored = Array.from({ length: MOST_JOBS }, (_, at) => useJobRequest(ids[at])).slice(0, ids.length);
  const isLoaded = stored.every(({ data }) => data);
  const request = !ids.length ? draft : isLoaded ? requestOf(stored.map(({ data }) => data)) : null;

  const running = useAction(async (wanted) => {
    const then = goLater();
    const made = [];
    for (const body of bodiesFor(wanted)) made.push(await submitJob(body));
    then({ jobs: made.join(","), request: null });
  }, request);

  const change = (next, typed) => go({ request: next, jobs: null }, typed);
  const preset = ({ title, text, request: chosen }) =>
    html`<button type="button" onClick=${() => running.run(chosen)}>
      <b>${title}</b><span>${text}</span>
    </button>`;

  return html`<${Intro} title="Test the theory">
      Each experiment runs on the server as a job, and sets what it measures beside what the theory promises.
    <//>
    <div class="presets" role="group" aria-label="Experiments">${PRESETS.map(preset)}</div>
    <div class="workbench">
      <div class="stack">
        ${
          request &&
          html`<${Card} kind="inputs" aria-label="Settings">
            <${Form}
              groups=${simulationGroups(request, change)}
              request=${request}
              change=${change}
              hidden=${["kind"]}
              problem=${running.problem}
              submit=${() => running.run(request)}
            >
              <button class="primary" aria-busy=${running.busy || null}>Run</button>
            <//>
            <${Share} url="v1/jobs" bodies=${bodiesFor(request)} />
          <//>`
        }
      </div>
      <div class="stack outputs">
        <${Failure} ...${running} />
        <${Failure} problem=${stored.find(({ problem }) => problem)?.problem} />
        ${!ids.length && html`<section class="card empty">Pick an experiment above, or press Run.</section>`}
        ${!isLoaded && stored.some(({ busy }) => busy) && html`<progress aria-label="Loading"></progress>`}
        ${request && ids.map((id) => html`<${Card} key=${id} kind="job"><${Job} id=${id} Result=${SimulationResult} /><//>`)}
        <${Runs} shown=${ids} request=${request} />
      </div>
    </div>`;
}
