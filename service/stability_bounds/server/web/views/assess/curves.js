// Every bound on one quantity, along one input of the set-up.

import { ChartFigure } from "../../components/chart.js";
import { Answered, Card, ImageDownloads } from "../../components/parts.js";
import { go } from "../../lib/address.js";
import { useAnswer } from "../../lib/answers.js";
import { html } from "../../lib/ui.js";
import { inputName } from "../../lib/vocabulary.js";

const POINTS = 41;
const REACH = 100;
const DOMAINS = {
  n: { least: 2, most: 1e15 },
  features: { least: 1, most: 1e9 },
  steps: { least: 1, most: 1e15 },
  max_iter: { least: 1, most: 1e15 },
  bag_size: { least: 1, most: 1e15 },
  delta: { least: 1e-300, most: 0.5, below: 1e6 },
};

function spanAround(path, now) {
  const { least = 1e-50, most = 1e50, below = REACH } = DOMAINS[path.split(".").at(-1)] ?? {};
  const [start, stop] = [Math.max(now / below, least), Math.min(now * REACH, most)];
  return { start: Math.min(now, start), stop: Math.max(now, stop), count: POINTS, scale: "log" };
}

export function Curves({ setup, variables, best, vary }) {
  const paths = Object.keys(variables).filter((path) => variables[path] > 0);
  const path = paths.includes(vary) ? vary : "n";
  const body = { setup, vary: path, values: spanAround(path, variables[path]), quantity: best.quantity };
  // The screen and the downloads draw the same chart.
  const url = "v1/assess/curves/plot?chart=0&";
  const answer = useAnswer(`${url}format=json`, { body });
  const actions = html`<label class="muted" for="vary">against</label>
    <select id="vary" value=${path} onChange=${({ currentTarget }) => go({ vary: currentTarget.value })}>
      ${paths.map((one) => html`<option value=${one}>${inputName(one)}</option>`)}
    </select>
    ${answer.data && html`<${ImageDownloads} name="bounds" url=${url} body=${body} />`}`;
  return html`<${Card} title="Every bound that applies" actions=${actions}>
    <${Answered} answer=${answer}
      >${({ charts: [chart] }) => html`<${ChartFigure} chart=${emphasised(chart, best.id, path)} />`}<//
    >
  <//>`;
}

function emphasised(chart, id, path) {
  const look = ({ label, style }) =>
    style === "points" ? "marker" : label.endsWith(`: ${id}`) ? "strong" : "faint";
  const series = chart.series.map((one) => ({ ...one, [look(one)]: true }));
  return { ...chart, x: { ...chart.x, label: inputName(path) }, series };
}
