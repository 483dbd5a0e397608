// An assessment in words: the best guarantee, the next step, the other results, and why the rest were skipped.

import { BoundLink, figureOf, Headline, termsText } from "../../components/answer.js";
import { Badge, Folded, Notes, Notice, Table } from "../../components/parts.js";
import { linkTo } from "../../lib/address.js";
import { bound, counted, number, words } from "../../lib/format.js";
import { html } from "../../lib/ui.js";
import { inPageWords, inputName } from "../../lib/vocabulary.js";

const QUANTITIES = {
  error: "Test error",
  error_gap: "Test minus training error",
  expected_error_gap: "Test minus training error, on average",
  gap: "Test minus training loss",
  expected_gap: "Test minus training loss, on average",
  gradient_gap: "Gap in gradients",
  expected_gradient_gap: "Gap in gradients, on average",
  excess_risk: "Excess risk",
  expected_excess_risk: "Excess risk, on average",
  unpenalised_excess_risk: "Unpenalised excess risk",
  expected_unpenalised_excess_risk: "Unpenalised excess risk, on average",
};

export const quantityName = (quantity) => QUANTITIES[quantity] ?? words(quantity);

/** The quantity that the address asks for, if there is a bound on it, or else the service's first choice. */
export const shownQuantity = ({ best, headline }, wanted) =>
  [wanted, headline, ...Object.keys(best)].find((name) => Object.hasOwn(best, name));

export function inBrief(assessment, wanted) {
  const answer = assessment.best[shownQuantity(assessment, wanted)];
  if (!answer) return "No guarantee without held-out rows";
  return `${quantityName(answer.quantity)} ${figureOf(answer)}${answer.vacuous ? " (vacuous)" : ""}`;
}

/** To the result, on the inputs that it was given. Those leave out a list or a schedule of step sizes. */
function linkOf({ id, inputs }, { algorithm }) {
  const lacksSteps = "iterate" in inputs && !("step_size" in inputs);
  return html`<${BoundLink}
    id=${id}
    inputs=${lacksSteps ? { ...inputs, step_size: algorithm?.step_size } : inputs}
  />`;
}

/** `apply(path, value)` changes one input. */
export function Verdict({ assessment, setup, quantity, apply }) {
  const { best, bounds, notes } = assessment;
  const answer = best[quantity];
  const next_step = answer?.next_step ?? assessment.next_step;
  const via = answer?.via.map(
    (id, at) =>
      html`${at ? " and " : ", with the stability from "}${linkOf(
        bounds.find((one) => one.id === id),
        setup,
      )}`,
  );
  return html`${
      answer
        ? html`<${Headline} answer=${answer} />
            <p class="muted provenance">
              By ${linkOf(answer, setup)}${via}: ${termsText(answer.terms)}. It assumes independent examples,
              and that the constants hold for all of them.
            </p>`
        : html`<p class="statement" role="status">
            The training rows alone prove nothing about this set-up.
          </p>`
    }
    ${answer?.vacuous && html`<${Remedies} ...${answer} apply=${apply} />`}
    <${Notice} tone="next">
      <b>Next step.</b> ${inPageWords(next_step)}${" "}
      ${/hold out/i.test(next_step) && html`<a href=${linkTo("evaluate")}>Evaluate held-out rows</a>`}
    <//>
    <${Notes} notes=${notes} tone="plain" />`;
}

function Remedies({ trivial = Infinity, untrained = Infinity, remedies = [], apply }) {
  const remedy = ({ input, current, suggested, value }) =>
    html`<button type="button" onClick=${() => apply(input, suggested)}>
      ${inputName(input)} ${number(current)} → ${number(suggested)} gives ≤ ${bound(value)}
    </button>`;
  return html`<${Notice} tone="warning">
    <p>
      This says nothing, since
      ${trivial <= untrained ? `${number(trivial)} holds without any theorem` : `the untrained model is at ${number(untrained)}`}.${" "}
      ${remedies.length ? "Any one of these changes makes it useful:" : "No change to a single input makes it useful."}
    </p>
    <div class="actions">${remedies.map(remedy)}</div>
  <//>`;
}

const asSentence = (reason) => inPageWords(reason).replace(/^[a-z]+ /, words);

export function OtherResults({ best, bounds, skipped, setup }) {
  const remark = ({ id, quantity, vacuous, guarantee }) => {
    if (guarantee === "estimate") return html`<${Badge} tone="warning">Estimate<//>`;
    if (vacuous) return html`<${Badge} tone="warning">Vacuous<//>`;
    return best[quantity]?.id === id && html`<${Badge} tone="good">Best<//>`;
  };
  const row = (one) => [linkOf(one, setup), quantityName(one.quantity), bound(one.value), remark(one)];
  const place = ({ quantity }) => [...Object.keys(QUANTITIES), quantity].indexOf(quantity);
  const reasons = [...Map.groupBy(skipped, ({ reason }) => reason)].sort(
    ([, one], [, other]) => other.length - one.length,
  );
  return html`${
      bounds.length > 0 &&
      html`<${Folded}
        summary="What applies: ${counted(bounds.length, "result")}"
        open=${!Object.keys(best).length}
      >
        <${Table}
          columns=${["Result", "Bounds", "At most", ""]}
          rows=${bounds.toSorted((one, other) => place(one) - place(other)).map(row)}
          numeric=${[2]}
        />
      <//>`
    }
    <${Folded} summary="Why the other results do not apply">
      <ul class="reasons">
        ${reasons.map(
          ([reason, entries]) =>
            html`<li>
              ${asSentence(reason)}${" "}
              <span class="muted">(${counted(entries.length, "result")})</span>
            </li>`,
        )}
      </ul>
    <//>`;
}
