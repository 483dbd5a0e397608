// How many rows a test needs, before there are any.

import { GuaranteeBadge } from "../../components/answer.js";
import { bodyOf, Form, isReadable } from "../../components/form.js";
import { Answered, Card } from "../../components/parts.js";
import { go } from "../../lib/address.js";
import { useAnswer } from "../../lib/answers.js";
import { number } from "../../lib/format.js";
import { describeField, schemaNamed } from "../../lib/schema.js";
import { html } from "../../lib/ui.js";
import { inPageWords } from "../../lib/vocabulary.js";
import { sideFor, SIDES } from "./options.js";

const TITLE = "How many rows does my test need?";
const FIRST = { metric: "error", expected: 0.1, side: "at_most", limit: 0.12 };
const COUNT_SOME_ROWS = ["precision", "recall", "false_positive_rate", "f1", "auc"];
const METRICS = ["error", "accuracy", ...COUNT_SOME_ROWS, "mean"];

export function TestPlanner({ plan }) {
  const field = (path, overrides) =>
    describeField(schemaNamed("EvaluationPlanRequest"), plan, path, overrides);
  const metric = field("metric", { write: (old, next) => ({ ...old, metric: next, side: sideFor(next) }) });
  const isShare = plan?.metric !== "mean";
  const fields = [
    { ...metric, options: metric.options.filter(([name]) => METRICS.includes(name)) },
    field("expected", { isShare }),
    field("side", { label: "Show that it is", options: SIDES, unused: false }),
    field("limit", { label: "This limit", types: ["number"], isShare, unused: false }),
    field("range", { when: !isShare, placeholder: "such as 1 to 10" }),
    field("share", { when: COUNT_SOME_ROWS.includes(plan?.metric), label: "Share of rows that it counts" }),
    field("power"),
  ];
  const { side, limit, ...rest } = plan ? bodyOf([{ fields }], plan) : {};
  const isAsked = plan && isReadable([{ fields }], plan);
  const answer = useAnswer(isAsked ? "v1/evaluations/plan" : null, { body: { ...rest, [side]: limit } });
  if (!plan) {
    const open = html`<button type="button" onClick=${() => go({ plan: FIRST })}>Plan a test</button>`;
    return html`<${Card} title=${TITLE} actions=${open} />`;
  }
  const found = ({ rows, counts, total_rows, guarantee, statement }) =>
    html`<div class="headline" role="status">
      <div class="actions">
        <strong class="figure"
          >${total_rows ? `About ${number(total_rows)} rows` : `${number(rows)} ${counts}`}</strong
        >
        ${guarantee === "estimate" && html`<${GuaranteeBadge} guarantee=${guarantee} />`}
      </div>
      <p class="statement">${inPageWords(statement)}</p>
    </div>`;
  return html`<${Card} title=${TITLE} kind="planner">
    <${Form}
      groups=${[{ fields }]}
      request=${plan}
      change=${(next, typed) => go({ plan: next }, typed && `plan.${typed}`)}
      problem=${answer.problem}
      json=${false}
    />
    <${Answered} answer=${answer} refused="An input needs a change.">${found}<//>
  <//>`;
}
