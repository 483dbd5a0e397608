// A certify job's result.

import { Headline, namedNumbers, termsText } from "../../components/answer.js";
import { Bullets, Facts, Folded, Notes, Table } from "../../components/parts.js";
import { bound, number, percent } from "../../lib/format.js";
import { html } from "../../lib/ui.js";
import { choiceName, inPageWords } from "../../lib/vocabulary.js";
import { Intervals } from "../evaluate/intervals.js";
import { Scoring } from "./scoring.js";

// The service's own note lists the jobs by their ids.
const EARLIER =
  "This file was certified before. If these settings were chosen after seeing that result, this certificate is void.";

/** What a certificate bounds, with a squared error as its root, so that all are in the target's units. */
export function measureOf({ certificate, request }) {
  if (certificate.task === "classification")
    return {
      name: "Error rate",
      text: (value, format) => (value == null ? number(value) : percent(value, format ?? number)),
    };
  const isSquared = request.metric === "squared";
  return {
    name: isSquared ? "Root mean square error" : "Average error",
    miss: isSquared ? "in root mean square" : "on average",
    text: (value, format = number) => format(isSquared && value != null ? Math.sqrt(value) : value),
  };
}

function inTargetsUnits({ certificate: { error_bound, loss_bound }, model }, { miss, text }) {
  const [target, clip] = [`“${model.labels.column}”`, text(loss_bound)];
  return `On new rows, the model's prediction of ${target} is off by at most ${text(error_bound, bound)} ${miss}, in the units of ${target}. A miss of more than ${clip} counts as ${clip}.`;
}

export function Certificate({ id, result, figures, download }) {
  const { certificate, notes, model } = result;
  const { task, error_bound, observed_error, majority_error, rows, classes, statement } = certificate;
  const measure = measureOf(result);
  const [error, classifies] = [measure.text, task === "classification"];
  const figure = `${measure.name} ≤ ${error(error_bound, bound)}`;
  const text = classifies ? undefined : inTargetsUnits(result, measure);
  const classRow = (one) => [
    String(one.label),
    number(one.rows),
    error(one.observed_error),
    error(one.error_bound, bound),
  ];
  const facts = [
    ["Predicts", model.labels.column],
    ["Observed", error(observed_error)],
    [classifies ? "Always the commonest class" : "Always the median", error(majority_error)],
    ["Rows certified", `${number(rows.certified)} of ${number(rows.total)}`],
    ["Method", choiceName(certificate.method)],
  ];
  return html`<div class="card-head">
      <h2>3. Read the certificate</h2>
      <div class="actions small">
        ${download("Download the model", "-model.json", "model")}${download("Download the certificate", ".json", "result")}
      </div>
    </div>
    <${Headline} answer=${certificate} figure=${figure} children=${text} />
    ${text && html`<p class="muted provenance">${inPageWords(statement)}</p>`}
    <${Facts} pairs=${facts} />
    <${Notes} notes=${notes.map((note) => (note.kind === "earlier_certificates" ? EARLIER : note))} />
    ${classes && html`<${Table} columns=${["Class", "Rows", "Observed", "At most"]} rows=${classes.map(classRow)} numeric=${[1, 2, 3]} />`}
    ${certificate.metrics && html`<${Intervals} metrics=${certificate.metrics} />`} ${figures}
    <div>
      <h3>It holds if</h3>
      <${Bullets} items=${certificate.assumptions} />
    </div>
    <${Folded} summary="How it was proved">
      <p>${certificate.theorem}</p>
      <p class="muted">Terms: ${termsText(certificate.terms)}.</p>
      <${Facts} pairs=${namedNumbers(certificate.settings)} />
    <//>
    <${Scoring} id=${id} model=${model} />`;
}
