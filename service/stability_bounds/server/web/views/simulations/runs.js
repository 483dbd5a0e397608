// The caller's simulations, running and finished.

import { CancelJob, isActive, useJobRequest } from "../../components/job.js";
import { Pages } from "../../components/pages.js";
import { Card, Delete } from "../../components/parts.js";
import { go, goLater } from "../../lib/address.js";
import { remove, useAction } from "../../lib/answers.js";
import { call, path } from "../../lib/api.js";
import { moment, words } from "../../lib/format.js";
import { bodySchema } from "../../lib/schema.js";
import { html } from "../../lib/ui.js";
import { arePanels, settingsInBrief } from "./settings.js";

const MOST_SEARCHED = 30;

/** `shown` has the ids of the jobs on the screen, and `request` the settings that stay if they are deleted. */
export function Runs({ shown, request }) {
  const kind = Object.keys(bodySchema("/v1/jobs").discriminator.mapping).filter((name) => name !== "certify");
  const run = (job) =>
    html`<${Run} key=${job.id} job=${job} isShown=${shown.includes(job.id)} request=${request} />`;
  return html`<${Card} title="Your runs" kind="runs"
    ><${Pages} name="jobs" filter=${{ kind }}>${(jobs) => jobs.map(run)}<//><//
  >`;
}

/** The ids of the job and of the latest ones that draw the figure's other cases. */
async function panelsOf({ id, kind }) {
  if (kind !== "index-counts") return [id];
  const { jobs } = await call(`v1/jobs?kind=${kind}&limit=${MOST_SEARCHED}`);
  const ids = [
    id,
    ...jobs.filter(({ state }) => !["failed", "canceled"].includes(state)).map((job) => job.id),
  ];
  const bodies = await Promise.all(ids.map((one) => call(path`v1/jobs/${one}/request`)));
  const at = (name) => bodies.findIndex((body) => body.case === name && arePanels(bodies[0], body));
  return ["smooth", "nonsmooth", "strongly_convex"].flatMap((name) => ids[at(name)] ?? []);
}

function Run({ job, isShown, request }) {
  const settings = useJobRequest(job.id).data;
  const state = job.state === "running" ? `running, ${Math.floor(100 * job.progress)}%` : job.state;
  const opening = useAction(async () => {
    const then = goLater();
    then({ jobs: (await panelsOf(job)).join(","), request: null });
  });
  async function deleteRun() {
    await remove("v1/jobs", job.id);
    if (isShown) go({ jobs: null, request });
  }
  return html`<div class="run small">
    <button type="button" class="open" aria-current=${isShown || null} onClick=${() => opening.run()}>
      <b>${job.name ?? words(job.kind)}</b><span class="muted">${state}, ${moment(job.created_at)}</span>
      <span class="settings">${settings && settingsInBrief(settings)}</span>
    </button>
    ${isActive(job) ? html`<${CancelJob} id=${job.id} />` : html`<${Delete} what="this run" work=${deleteRun} />`}
  </div>`;
}
