// One result: its statement, and a form that is built from its inputs.

import { figureOf, GuaranteeBadge, Headline, namedNumbers, Peek } from "../../components/answer.js";
import { Form, isReadable } from "../../components/form.js";
import { Answered, Bullets, Card, Facts, Folded, Notice } from "../../components/parts.js";
import { Share } from "../../components/share.js";
import { go } from "../../lib/address.js";
import { useAnswer } from "../../lib/answers.js";
import { path } from "../../lib/api.js";
import { number } from "../../lib/format.js";
import { bodySchema, describeField } from "../../lib/schema.js";
import { html, useLayoutEffect, useRef } from "../../lib/ui.js";
import { Solve } from "./solve.js";
import { inputLabel, Sweep } from "./sweep.js";

const MOST_LISTED = 200;

export function Entry({ entry, request = entry.example, sweep, solve }) {
  const url = path`v1/bounds/${entry.id}`;
  const field = ({ name, required, description }) => {
    const described = describeField(bodySchema(`/${url}`), request, name, {
      label: inputLabel(name),
      help: description,
    });
    return { ...described, unset: !required && described.preset === undefined && "Not given" };
  };
  const isMain = ({ name, required }) => required || name in entry.example;
  const groups = [
    { fields: entry.inputs.filter(isMain).map(field) },
    {
      title: "Other inputs",
      folded: true,
      fields: entry.inputs.filter((input) => !isMain(input)).map(field),
    },
  ];
  const readable = isReadable(groups, request);
  const answer = useAnswer(readable ? url : null, { body: request });
  const variables = variablesOf(entry, request);
  const shared = { entry, variables, inputs: readable && !answer.problem ? request : null };
  return html`<${Statement} ...${entry} />
    <${Card} title="Try it">
      <div class="answer">
        <${Answered} answer=${answer} refused="An input needs a change, which is marked below."
          >${(found) => html`<${Numbers} ...${found} answer=${found} />`}<//
        >
      </div>
      <${Form}
        groups=${groups}
        request=${request}
        change=${(next, typed) => go({ request: next }, typed)}
        problem=${answer.problem}
        explains
      />
      <${Share} url=${url} bodies=${[request]} />
      <${Peek} answer=${answer}>${figureOf}<//>
    <//>
    ${variables.length > 0 && html`<${Solve} ...${shared} options=${solve} /><${Sweep} ...${shared} options=${sweep} />`}`;
}

/** The inputs that can vary while the others stay. A list's length fixes the whole numbers beside it. */
function variablesOf({ guarantee, inputs }, request) {
  const hasLists = Object.values(request).some(Array.isArray);
  const canVary = ({ name, types, minimum, default: preset }) =>
    minimum !== undefined &&
    name !== "seed" &&
    typeof (request[name] ?? preset) === "number" &&
    !(hasLists && types.includes("integer"));
  const isGiven = ({ name }) => name in request;
  return guarantee === "rate_only"
    ? []
    : inputs.filter(canVary).sort((one, other) => isGiven(other) - isGiven(one));
}

function Statement({ id, summary, source, guarantee, statement, assumptions, corrections, bibtex }) {
  const formula = useRef();
  // Inline mode lets a long statement break into lines.
  useLayoutEffect(
    () => katex.render(`\\displaystyle ${statement}`, formula.current, { throwOnError: false }),
    [id],
  );
  return html`<${Card}>
    <div class="card-head">
      <h2 class="id">${id}</h2>
      <${GuaranteeBadge} guarantee=${guarantee} />
    </div>
    <div>
      <p class="advice">${summary}</p>
      <p class="muted">${source.work}: ${source.result}</p>
    </div>
    <div class="formula scroll" tabindex="0" ref=${formula}></div>
    ${statement.includes("F_S") && html`<p class="help">F is the risk on new data, and F<sub>S</sub> the risk on the training sample S.</p>`}
    ${
      assumptions.length > 0 &&
      html`<div>
        <h3>Assumptions</h3>
        <${Bullets} items=${assumptions} />
      </div>`
    }
    ${
      corrections.length > 0 &&
      html`<${Notice} tone="warning"
        ><h3>Corrections to the printed text</h3>
        <${Bullets} items=${corrections}
      /><//>`
    }
    <${Folded} summary="Cite it"><pre class="scroll" tabindex="0">${bibtex}</pre><//>
  <//>`;
}

function Numbers({ answer, terms, details, trivial, untrained, rate, value, beta }) {
  const others = {
    ...details,
    ...(trivial != null && { trivial_bound: trivial }),
    ...(untrained != null && { untrained_model: untrained }),
    ...(rate != null && value != null && { "rate (not a bound)": rate }),
  };
  const row = (title, numbers) =>
    Object.keys(numbers).length > 0 &&
    html`<div>
      <h3>${title}</h3>
      <${Facts} pairs=${namedNumbers(numbers)} />
    </div>`;
  const listed =
    beta && `${beta.slice(0, MOST_LISTED).map(number).join(", ")}${beta.length > MOST_LISTED ? ", …" : ""}`;
  return html`<${Headline} answer=${answer} />
    <div class="beside">${row("Terms", terms)}${row("Other numbers", others)}</div>
    ${beta && html`<${Folded} summary="Each example's stability"><p>${listed}</p><//>`}`;
}
