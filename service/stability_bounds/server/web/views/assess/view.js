// The front page: the best guarantee for a training set-up.

import { Peek } from "../../components/answer.js";
import { bodyOf, Form, isReadable } from "../../components/form.js";
import { Answered, Card, Intro, Notice, Toggles } from "../../components/parts.js";
import { Share } from "../../components/share.js";
import { go } from "../../lib/address.js";
import { useAnswer } from "../../lib/answers.js";
import { html, useRef } from "../../lib/ui.js";
import { same, withValue } from "../../lib/values.js";
import { Curves } from "./curves.js";
import { inBrief, OtherResults, quantityName, shownQuantity, Verdict } from "./findings.js";
import { canBePlanned } from "./plannable.js";
import { Planner } from "./planner.js";
import { EXAMPLES, modelOf, setupGroups } from "./setup.js";

const FAULTY = "The set-up has an error, which is marked in the form.";

export function Assess({ request = EXAMPLES[0][0], other, quantity, vary, plan }) {
  const groups = setupGroups(request, other);
  const setup = bodyOf(groups, request);
  const readable = isReadable(groups, request);
  const answer = useAnswer(readable ? "v1/assess" : null, { body: setup });
  const assessment = answer.data;
  const shown = assessment && shownQuantity(assessment, quantity);
  const verdict = useRef();

  // The button that was pressed goes with the old answer, so the focus moves to where the new one appears.
  function adopt(next, wanted = quantity) {
    go({ request: next, quantity: wanted });
    verdict.current.focus();
  }

  // What was typed for one kind of model returns when that kind is chosen again.
  const change = (next, typed) =>
    go({ request: next, other: !next.estimator === !request.estimator ? other : modelOf(request) }, typed);

  const quantities =
    shown &&
    html`<select
      aria-label="Quantity"
      value=${shown}
      onChange=${({ currentTarget }) => go({ quantity: currentTarget.value })}
    >
      ${Object.keys(assessment.best).map((name) => html`<option value=${name}>${quantityName(name)}</option>`)}
    </select>`;
  const apply = (path, value) => adopt(withValue(request, path, value), shown);

  return html`<${Intro} title="How much worse can your model do on new data?">
      Describe your model, and get the tightest proven bound, with no test set.
    <//>
    <div class="actions examples">
      <span class="muted">Start from</span>
      <${Toggles}
        label="Examples"
        options=${EXAMPLES}
        isChosen=${(example) => same(example, request)}
        choose=${(example) => go({ request: example, other: null, quantity: null })}
      />
    </div>
    <div class="workbench assess">
      <${Card} kind="inputs" aria-label="Your set-up">
        <${Form} groups=${groups} request=${request} change=${change} problem=${answer.problem} />
        <${Share} url="v1/assess" bodies=${[setup]} />
        <${Peek} answer=${answer}>${(found) => inBrief(found, quantity)}<//>
      <//>
      <div class="verdict" ref=${verdict} tabindex="-1">
        <${Card} title="Best guarantee" actions=${quantities}>
          ${!readable && html`<${Notice} tone="warning">${FAULTY}<//>`}
          <${Answered} answer=${answer} refused=${FAULTY}
            >${(found) => html`<${Verdict} assessment=${found} setup=${setup} quantity=${shown} apply=${apply} />`}<//
          >
        <//>
      </div>
      <div class="stack outputs">
        ${
          !answer.problem &&
          html`<${Answered} answer=${answer}>
            ${(found) => shown && html`<${Curves} setup=${setup} variables=${found.variables} best=${found.best[shown]} vary=${vary} />`}
          <//>`
        }
        ${canBePlanned(setup) && html`<${Planner} setup=${readable && !answer.problem ? setup : null} options=${plan} adopt=${adopt} />`}
        ${assessment && html`<${Card}><${OtherResults} ...${assessment} setup=${setup} /><//>`}
      </div>
    </div>`;
}
