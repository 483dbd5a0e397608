// Each metric's intervals along one axis, with any requirement's limit.

import { bound, lowerBound, number } from "../../lib/format.js";
import { html } from "../../lib/ui.js";
import { choiceName } from "../../lib/vocabulary.js";

const PADDING = 0.06;
const IN_OWN_UNITS = /_error$|^(mean|cost|log_loss)$/;

export const spanText = ({ lower, upper }) => `${lowerBound(lower)} to ${bound(upper)}`;

export const metricTitle = ({ metric, of }) =>
  `${choiceName(metric)}${of === "difference" ? ": model minus baseline" : ""}`;

const isSamePlace = (one, other) =>
  ["metric", "of", "by", "group"].every((name) => one[name] === other[name]);

/** `names` may give the model's and the baseline's. */
export function Intervals({ metrics, requirements = [], names }) {
  const isSeveral = metrics.some(({ of }) => of !== metrics[0].of);
  const limitsOf = (row) =>
    requirements
      .filter((one) => isSamePlace(one, row))
      .map((one) => [one.at_least ?? one.at_most, one.verdict]);
  const panels = [...Map.groupBy(metrics, metricTitle)].map(([title, rows]) => {
    const ends = rows.flatMap((row) => [row.lower, row.upper, ...limitsOf(row).map(([limit]) => limit)]);
    if (rows[0].of === "difference") ends.push(0);
    return { title, rows, least: Math.min(...ends), most: Math.max(...ends) };
  });
  // Shares are drawn to one scale, so that a longer bar is a wider interval in every panel.
  const isShare = ({ rows }) => !IN_OWN_UNITS.test(rows[0].metric);
  const widest = Math.max(...panels.filter(isShare).map(({ least, most }) => most - least));
  const panel = (one) => {
    const span = (isShare(one) ? widest : one.most - one.least) || 1;
    const centred = (one.least + one.most - span) / 2;
    const start =
      isShare(one) && one.rows[0].of !== "difference" ? Math.max(Math.min(centred, 1 - span), 0) : centred;
    const owner = (of) => isSeveral && of !== "difference" && (names?.[of] ?? of);
    return html`<${Panel} ...${one} start=${start} span=${span} limitsOf=${limitsOf} owner=${owner} />`;
  };
  const crosses = (row) =>
    limitsOf(row).some(([limit, verdict]) => verdict === "met" && row.lower < limit && limit < row.upper);
  return html`${panels.map(panel)}
    <p class="help">
      A bar is an interval, and its dot is the value on these rows.${" "}
      ${requirements.length > 0 && "An upright mark is a requirement's limit. "}
      ${metrics.some(crosses) && "A requirement can be met although its bar crosses the limit: it needs only one end, and is judged by a tighter bound of its own, while all the bars must hold together. "}
      ${metrics.some(({ note }) => note) && "† marks an interval that is wide for want of rows."}
    </p>`;
}

/** Two to five round numbers along an axis. */
function ticks(start, span) {
  const power = 10 ** Math.floor(Math.log10(span / 2));
  const step = [5, 2, 1].map((times) => times * power).find((size) => size <= span / 2);
  const first = Math.ceil(start / step - 1e-9);
  const count = Math.floor((start + span) / step + 1e-9) - first + 1;
  return Array.from({ length: count }, (_, at) => Number(((first + at) * step).toPrecision(12)) + 0);
}

function Panel({ title, rows, start, span, limitsOf, owner }) {
  const isDifference = rows[0].of === "difference";
  const at = (value) => `${100 * (PADDING + ((1 - 2 * PADDING) * (value - start)) / span)}%`;
  const upright = (value, kind) =>
    html`<line class=${kind} x1=${at(value)} x2=${at(value)} y1="1" y2="23" />`;
  const row = (one) =>
    html`<tr class=${["baseline", "difference"].includes(one.of) ? one.of : "model"}>
      <th scope="row">
        ${one.group == null ? "All rows" : `${one.by} = ${one.group}`}
        ${owner(one.of) && html`<small>${owner(one.of)}</small>`}
      </th>
      <td class="plot">
        <svg height="24" aria-hidden="true">
          ${isDifference && upright(0, "zero")}
          <line class="bar" x1=${at(one.lower)} x2=${at(one.upper)} y1="12" y2="12" />
          ${one.observed !== null && html`<circle cx=${at(one.observed)} cy="12" r="4" />`}
          ${limitsOf(one).map(([limit, verdict]) => upright(limit, `limit ${verdict}`))}
        </svg>
      </td>
      <td class="number">
        ${number(one.observed)}${one.clipped > 0 && html`<small>${number(one.observed_unclipped)} unclipped</small>`}
      </td>
      <td class="number span" title=${one.note}>${spanText(one)}${one.note && " †"}</td>
    </tr>`;
  return html`<table class="intervals">
    <thead>
      <tr>
        <th>${title}</th>
        <td class="plot"></td>
        <th class="number">Observed</th>
        <th class="number span">On new data</th>
      </tr>
    </thead>
    <tbody>
      ${rows.map(row)}
    </tbody>
    <tfoot>
      <tr>
        <td></td>
        <td class="plot">
          <svg class="axis" height="22" aria-hidden="true">
            <line x1="0" x2="100%" y1="1" y2="1" />
            ${ticks(start, span).map((tick) => html`<line x1=${at(tick)} x2=${at(tick)} y1="1" y2="6" /><text x=${at(tick)} y="18">${number(tick || 0)}</text>`)}
          </svg>
        </td>
      </tr>
    </tfoot>
  </table>`;
}
