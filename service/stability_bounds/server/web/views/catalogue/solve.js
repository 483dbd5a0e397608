// The value of one input at which a result meets a target.

import { Form, isReadable } from "../../components/form.js";
import { Answered, Card, Notes } from "../../components/parts.js";
import { go } from "../../lib/address.js";
import { useAnswer } from "../../lib/answers.js";
import { path } from "../../lib/api.js";
import { bound, lowerBound, number } from "../../lib/format.js";
import { describeField, schemaNamed } from "../../lib/schema.js";
import { html } from "../../lib/ui.js";
import { chosenVariable, inputLabel, variableMenu } from "./sweep.js";

const LIMITS = {
  condition: "A condition of the result stops it there.",
  range: "That is the end of the input's range.",
};

/** Rounded towards the other values that meet the target. */
const onTheSafeSide = (solution, highest) =>
  Number.isSafeInteger(solution) ? number(solution) : (solution === highest ? lowerBound : bound)(solution);

export function Solve({ entry, variables, inputs, options = {} }) {
  const solve_for = chosenVariable(variables, options.solve_for).name;
  const field = (name, overrides) => describeField(schemaNamed("SolveRequest"), options, name, overrides);
  const countsErrors = solve_for === "n" && entry.inputs.some(({ name }) => name === "errors");
  const fields = [
    field("target", { label: "The bound must be at most" }),
    field("solve_for", variableMenu("Solve for", variables, solve_for)),
    field("error_rate", { when: countsErrors, placeholder: "not held" }),
  ];
  const isAsked = inputs && options.target !== undefined && isReadable([{ fields }], options);
  const body = {
    inputs,
    solve_for,
    target: options.target,
    error_rate: countsErrors ? options.error_rate : undefined,
  };
  const solved = (n) => ({
    [solve_for]: n,
    ...(body.error_rate != null && { errors: Math.ceil(body.error_rate * n - 1e-9) }),
  });
  const answer = useAnswer(isAsked ? path`v1/bounds/${entry.id}/solve` : null, { body });
  const found = ({ solution, highest, limited_by, notes, answer: { statement } }) =>
    html`<div class="card-head">
        <p class="advice solution">
          <b>${inputLabel(solve_for)} = ${onTheSafeSide(solution, highest)}.</b> ${statement}
          ${LIMITS[limited_by]}
        </p>
        <button type="button" onClick=${() => go({ request: { ...inputs, ...solved(solution) } })}>
          Use this value
        </button>
      </div>
      <${Notes} notes=${notes} />`;
  return html`<${Card} title="Solve for a target" kind="sweep">
    <${Form}
      groups=${[{ fields }]}
      request=${options}
      change=${(solve, typed) => go({ solve }, typed && `solve.${typed}`)}
      json=${false}
    />
    <${Answered} answer=${answer}>${found}<//>
  <//>`;
}
