// The planner's advice for the set-up on the screen. Only the settings that it is to choose are left open.

import { BoundLink } from "../../components/answer.js";
import { Form, isReadable } from "../../components/form.js";
import { Answered, Card, Notice, Table } from "../../components/parts.js";
import { go } from "../../lib/address.js";
import { useAnswer } from "../../lib/answers.js";
import { bound, number } from "../../lib/format.js";
import { describeField, schemaNamed } from "../../lib/schema.js";
import { html } from "../../lib/ui.js";
import { asTyped, without } from "../../lib/values.js";
import { inPageWords, inputName } from "../../lib/vocabulary.js";
import { differences, nearestPlannable } from "./plannable.js";

const PLANNED = ["steps", "epochs", "step_size"].map((name) => `algorithm.${name}`);
// These describe the model as it was trained, which a plan replaces.
const OF_THE_TRAINED_MODEL = ["training_error", "bits", "missed_probability"];

function planRequest(setup, { comparator, max_steps, target }) {
  const open = without(setup, [
    ...PLANNED,
    "two_sided",
    "model",
    ...OF_THE_TRAINED_MODEL,
    ...(target === undefined ? [] : ["n"]),
  ]);
  const goal = target !== undefined && { goal: "least_n", target };
  return { ...open, ...goal, max_steps, comparator: { ...setup.comparator, ...comparator } };
}

const isOwn = (problem) => /^\/(comparator|max_steps|target)/.test(problem?.errors[0].pointer);

const whyNoPlan = ({ errors: [{ detail }] }) =>
  `There is no plan${inPageWords(`: ${detail}`).replace(": no plan has a guarantee", "")}`;

/** `adopt(setup, quantity)` takes the set-up that the plan suggests. */
export function Planner({ setup, options, adopt }) {
  const field = (path, overrides) => describeField(schemaNamed("PlanRequest"), options, path, overrides);
  const fields = [
    field("comparator.distance"),
    field("max_steps", { placeholder: "any", when: ["sgd", "gd"].includes(setup?.algorithm?.name) }),
    field("target", {
      label: "Target excess risk",
      placeholder: "none",
      help: "Finds the least n that reaches it.",
    }),
  ];
  const isAsked = options && setup && isReadable([{ fields }], options);
  const used = options && fields[1].unused ? without(options, ["max_steps"]) : options;
  const usePlan = (of) => useAnswer(of ? "v1/plan" : null, { body: of && planRequest(of, used) });
  const asGiven = usePlan(isAsked && setup);
  const nearest = asGiven.problem?.status === 422 && !isOwn(asGiven.problem) && nearestPlannable(setup);
  const repairs = nearest ? differences(setup, nearest) : [];
  const repaired = usePlan(repairs.length > 0 && nearest);
  const answer = repairs.length ? repaired : asGiven;
  if (!options) {
    const start = () => go({ plan: { comparator: { distance: setup?.comparator?.distance ?? 1 } } });
    return html`<${Card}
      title="How should I train?"
      actions=${html`<button type="button" onClick=${start}>Plan the training</button>`}
    >
      <p class="muted">
        The planner finds the steps and step size, or the penalty, with the least guaranteed excess risk.
      </p>
    <//>`;
  }
  const refused = answer.problem && (isOwn(answer.problem) ? "There is no plan." : whyNoPlan(answer.problem));
  return html`<${Card} title="How should I train?" kind="planner">
    <${Form}
      groups=${[{ fields }]}
      request=${options}
      change=${(plan, typed) => go({ plan }, typed && `plan.${typed}`)}
      problem=${isOwn(answer.problem) && answer.problem}
      json=${false}
    />
    <${Answered} answer=${answer} refused=${refused}
      >${(plan) => html`<${Advice} ...${plan} present=${setup} repairs=${repairs} adopt=${adopt} />`}<//
    >
  <//>`;
}

function Advice({ best, recipe, by_budget, setup, changes, next_step, present, repairs, adopt }) {
  const [parameter] = Object.keys(best.params ?? {});
  const settings = (tuning) =>
    best.steps
      ? [number(tuning.steps), number(tuning.step_size)]
      : [number(tuning.params?.[parameter] ?? tuning.ridge)];
  const row = (name, tuning) => [name, ...settings(tuning), bound(tuning.value)];
  const budgets = by_budget
    .slice(-3)
    .toReversed()
    .map((tuning) => row("Fewer steps", tuning));
  const columns = [
    "",
    ...(best.steps ? ["Steps", "Step size"] : [parameter ?? "Penalty λ"]),
    "Excess risk ≤",
  ];
  const change = ({ input, given, planned }) =>
    `${inputName(input)} from ${asTyped(given)} to ${asTyped(planned)}`;
  const cleared = OF_THE_TRAINED_MODEL.filter((name) => present[name] != null).map(
    (name) => `“${inputName(name)}”`,
  );
  const quantity = best.steps ? "expected_excess_risk" : "expected_unpenalised_excess_risk";
  const repair = ([path, value]) =>
    value === undefined ? `“${inputName(path)}” is left out` : `“${inputName(path)}” is ${asTyped(value)}`;
  return html`${repairs.length > 0 && html`<${Notice} tone="warning">No plan covers the set-up as it is. This one holds if ${repairs.map(repair).join(", and ")}.<//>`}
    <p class="advice"><b>${inPageWords(next_step)}</b> ${best.bound.statement}</p>
    ${best.vacuous && html`<${Notice} tone="warning">This is vacuous: the untrained model is known to do as well.<//>`}
    ${changes.length > 0 && html`<${Notice}>The plan changes ${changes.map(change).join(", and ")}.<//>`}
    ${cleared.length > 0 && html`<${Notice}>These settings train a new model, so using them clears ${cleared.join(" and ")}.<//>`}
    <${Table}
      columns=${columns}
      rows=${[row("Best", best), ...budgets, row("Textbook recipe", recipe)]}
      numeric=${[1, 2, 3]}
    />
    <div class="card-head">
      <p class="muted">By <${BoundLink} id=${best.bound.id} />.</p>
      <button type="button" onClick=${() => adopt({ ...setup, two_sided: present.two_sided }, quantity)}>
        Use these settings
      </button>
    </div>`;
}
