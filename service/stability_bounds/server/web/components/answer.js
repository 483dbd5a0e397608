// A bound's answer: its number, its sentence and its parts.

import { linkTo } from "../lib/address.js";
import { bound, GUARANTEES, number, words } from "../lib/format.js";
import { html } from "../lib/ui.js";
import { inPageWords } from "../lib/vocabulary.js";
import { Badge } from "./parts.js";

const WEAK_CONFIDENCE = 80;

/** With `inputs`, the catalogue opens on them. */
export const BoundLink = ({ id, inputs }) =>
  html`<a class="id" href=${linkTo("catalogue", { id, request: inputs })}>${id}</a>`;

/** It gives the confidence that the `statement` claims, since a large delta makes no high probability. */
export function GuaranteeBadge({ guarantee, statement }) {
  const confidence = statement?.match(/probability at least ([\d.]+)%/)?.[1];
  if (guarantee !== "high_probability" || !confidence) {
    const tone = ["estimate", "rate_only"].includes(guarantee) ? "warning" : "plain";
    return html`<${Badge} tone=${tone}>${GUARANTEES[guarantee]}<//>`;
  }
  return confidence < WEAK_CONFIDENCE
    ? html`<${Badge} tone="warning">Only ${confidence}% confidence<//>`
    : html`<${Badge}>${confidence}% confidence<//>`;
}

export const figureOf = ({ value, rate }) => (value == null ? `Order ${number(rate)}` : `≤ ${bound(value)}`);

export const Headline = ({ answer, figure = figureOf(answer), children }) =>
  html`<div class="headline ${answer.vacuous ? "vacuous" : ""}" role="status">
    <div class="actions">
      <strong class="figure">${figure}</strong>
      <${GuaranteeBadge} ...${answer} />
      ${answer.vacuous && html`<${Badge} tone="warning">Vacuous<//>`}
    </div>
    <p class="statement">${children ?? inPageWords(answer.statement)}</p>
  </div>`;

/** On a phone the form scrolls the answer away, so this line stays in sight. */
export function Peek({ answer: { data, problem, busy }, children }) {
  const text = data
    ? children(data)
    : busy
      ? "…"
      : problem?.status === 422 || !problem
        ? "An input needs a change"
        : "No answer";
  return html`<p class="peek" aria-hidden="true">${text}</p>`;
}

export const namedNumbers = (numbers) =>
  Object.entries(numbers).map(([name, value]) => [words(name), number(value)]);

export const termsText = (terms) =>
  Object.entries(terms)
    .map(([name, value]) => `${name.replaceAll("_", " ")} ${number(value)}`)
    .join(" + ");
