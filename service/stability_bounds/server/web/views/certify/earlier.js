// The certificates of one table, or of all, side by side.

import { CancelJob, isActive, useJobRequest } from "../../components/job.js";
import { Pages } from "../../components/pages.js";
import { Card, Delete, Table } from "../../components/parts.js";
import { columnNamed } from "../../components/table_step.js";
import { go } from "../../lib/address.js";
import { remove, useAnswer } from "../../lib/answers.js";
import { path } from "../../lib/api.js";
import { bound, moment, words } from "../../lib/format.js";
import { html } from "../../lib/ui.js";
import { choiceName } from "../../lib/vocabulary.js";
import { measureOf } from "./certificate.js";

const COLUMNS = ["Made", "Predicts", "Method", "δ", "Seed", "Bounds", "Observed", "At most", ""];

/** `shown` is the id of the job on the screen, and `request` the settings that stay if it is deleted. */
export function Certificates({ dataset, shown, request }) {
  const row = (job) =>
    html`<${Row}
      key=${job.id}
      job=${job}
      columns=${dataset?.columns ?? []}
      isShown=${job.id === shown}
      request=${request}
    />`;
  const table = (jobs) =>
    html`<${Table} columns=${COLUMNS} numeric=${[3, 4, 6, 7]}>${jobs.map(row)}<//> ${
        jobs.length > 1 &&
        html`<p class="help">
          Each holds by itself. To keep the best of k certificates, make each with a k-th of the chance of
          failure.
        </p>`
      }`;
  return html`<${Card}
    title=${dataset ? "This table's certificates" : "Your certificates"}
    kind="certificates"
  >
    <${Pages}
      key=${dataset?.id}
      name="jobs"
      filter=${{ kind: "certify", dataset: dataset?.id }}
      asksForKey=${!shown}
      >${table}<//
    >
  <//>`;
}

function Row({ job, columns, isShown, request }) {
  const settings = useJobRequest(job.id).data;
  const result = useAnswer(job.state === "succeeded" ? path`v1/jobs/${job.id}/result` : null).data;
  const [certificate, measure] = [result?.certificate, result && measureOf(result)];
  async function deleteJob() {
    await remove("v1/jobs", job.id);
    if (isShown) go({ job: null, row: null, request: columns.length ? request : null, train: "yes" });
  }
  const target =
    result?.model.labels.column ?? (settings && columnNamed(columns, settings.data.target ?? -1)?.name);
  return html`<tr aria-current=${isShown || null}>
    <td>
      <button type="button" class="quiet" onClick=${() => go({ job: job.id, request: null, row: null })}>
        ${moment(job.created_at)}
      </button>
    </td>
    <td>${target}</td>
    <td>${settings && choiceName(certificate?.method ?? settings.method ?? "auto")}</td>
    <td class="number">${settings && (settings.delta ?? 0.05)}</td>
    <td class="number">${settings && (settings.seed ?? 0)}</td>
    <td>${measure?.name}</td>
    <td class="number">${measure?.text(certificate.observed_error)}</td>
    <td class="number">
      <b>${certificate ? measure.text(certificate.error_bound, bound) : words(job.state)}</b>
    </td>
    <td class="small">
      ${isActive(job) ? html`<${CancelJob} id=${job.id} />` : html`<${Delete} what="this certificate" work=${deleteJob} />`}
    </td>
  </tr>`;
}
