// A result along one of its inputs.

import { ChartFigure } from "../../components/chart.js";
import { Form, isReadable } from "../../components/form.js";
import { Answered, Card, Download, ImageDownloads } from "../../components/parts.js";
import { go } from "../../lib/address.js";
import { useAnswer } from "../../lib/answers.js";
import { path } from "../../lib/api.js";
import { describeField, schemaNamed } from "../../lib/schema.js";
import { html } from "../../lib/ui.js";
import { inputName } from "../../lib/vocabulary.js";

const POINTS = 60;
const REACH = 100;

/** The examples of a result may be held out. */
export const inputLabel = (name) => (name === "n" ? "Examples n" : inputName(name));

export const chosenVariable = (variables, wanted) =>
  variables.find(({ name }) => name === wanted) ?? variables.find(({ name }) => name === "n") ?? variables[0];

export const variableMenu = (label, variables, chosen) => ({
  label,
  options: variables.map(({ name }) => [name, inputLabel(name)]),
  read: () => chosen,
  help: null,
  unused: false,
});

function spanAround({ minimum, maximum }, value, ends) {
  const around = value > 0 ? { start: value / REACH, stop: value * REACH } : { start: 0, stop: 1 };
  const {
    start = Math.max(around.start, minimum),
    stop = Math.min(around.stop, maximum > 0.99 && maximum < 1 ? 0.99 : maximum),
  } = ends;
  return { start, stop, count: POINTS, scale: ends.scale ?? (Math.min(start, stop) > 0 ? "log" : "linear") };
}

/** `options` is {input, start, stop, scale}. What it leaves out follows the input's value. */
export function Sweep({ entry, variables, inputs, options = {} }) {
  const input = chosenVariable(variables, options.input);
  const span = spanAround(input, inputs?.[input.name] ?? input.default, options);
  const field = (name, overrides) => describeField(schemaNamed("Span"), options, name, overrides);
  const fields = [
    field("input", { ...variableMenu("Vary", variables, input.name), write: (_, name) => ({ input: name }) }),
    field("start", { label: "From", placeholder: "automatic" }),
    field("stop", { label: "To", placeholder: "automatic" }),
    field("scale", { unset: "Automatic", preset: undefined }),
  ];
  const url = path`v1/bounds/${entry.id}/sweep`;
  const body = { inputs, grid: { [input.name]: span } };
  const answer = useAnswer(inputs && isReadable([{ fields }], options) ? `${url}/plot?format=json` : null, {
    body,
  });
  const downloads =
    answer.data &&
    html`<${Download} name="${entry.id}.csv" url="${url}?format=csv" body=${body}>CSV<//>
      <${ImageDownloads} name=${entry.id} url="${url}/plot?" body=${body} />`;
  return html`<${Card} title="Sweep" kind="sweep" actions=${downloads}>
    <${Form}
      groups=${[{ fields }]}
      request=${options}
      change=${(sweep, typed) => go({ sweep }, typed && `sweep.${typed}`)}
      json=${false}
    />
    <${Answered} answer=${answer}
      >${({ charts: [chart] }) => html`<${ChartFigure} chart=${chart}><p class="help">${chart.title}</p><//>`}<//
    >
  <//>`;
}
