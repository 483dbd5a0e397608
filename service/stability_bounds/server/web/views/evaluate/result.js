// What an evaluation found: the gate first, and then the intervals.

import { GuaranteeBadge } from "../../components/answer.js";
import { Badge, Bullets, Card, Download, Folded, Notes, Table } from "../../components/parts.js";
import { path } from "../../lib/api.js";
import { number, words } from "../../lib/format.js";
import { html } from "../../lib/ui.js";
import { choiceName, inPageWords } from "../../lib/vocabulary.js";
import { Intervals, metricTitle, spanText } from "./intervals.js";

const TONES = { met: "good", not_shown: "warning", violated: "error", better: "good", worse: "error" };
const MOST_SHOWN_CANDIDATES = 8;
export const OUTCOMES = {
  met: "The gate passes",
  not_shown: "The gate does not pass",
  violated: "The gate fails",
};

const nameOf = ({ name, score, value, prediction }, otherwise) => {
  const named = name ?? score ?? value ?? prediction;
  return typeof named === "string" ? `“${named}”` : otherwise;
};

/** The comparison's verdict or the choice, in a few words. */
function finding({ comparison = [], candidates = [], chosen, request }) {
  if (chosen)
    return chosen.threshold === null ? `Choose “${chosen.name}”` : `Choose the threshold ${chosen.threshold}`;
  if (candidates.length) return "None can be chosen";
  if (!comparison.length) return null;
  let [model, baseline] = [nameOf(request.model, "The model"), nameOf(request.baseline, "The baseline")];
  if (model === baseline) [model, baseline] = ["The model", "The baseline"];
  const verdicts = [...new Set(comparison.map(({ verdict }) => verdict))].filter(
    (one) => one !== "undecided",
  );
  if (verdicts.length > 1) return "Each is better at something";
  if (!verdicts.length) return "These rows cannot tell which is better";
  return verdicts[0] === "worse" ? `${baseline} is better` : `${model} is ${verdicts[0]}`;
}

/** Of many candidates, only the one that the answer is about. */
function shownMetrics({ metrics, candidates = [], chosen, requirements }) {
  const featured = chosen?.name ?? requirements[0]?.of ?? metrics[0].of;
  return candidates.length > MOST_SHOWN_CANDIDATES ? metrics.filter(({ of }) => of === featured) : metrics;
}

function Candidates({ candidates, metrics, chosen }) {
  const overall = Map.groupBy(
    metrics.filter(({ group }) => group == null),
    ({ of }) => of,
  );
  const names = overall.get(candidates[0].name).map(metricTitle);
  const yesOrNo = (is) => (is == null ? "–" : is ? "Yes" : "No");
  const row = ({ name, eligible, could_be_best }) => [
    name === chosen?.name ? html`<b>${name}</b>` : name,
    ...overall.get(name).map(({ observed }) => number(observed)),
    yesOrNo(eligible),
    yesOrNo(could_be_best),
  ];
  return html`<${Folded} summary="All ${candidates.length} candidates">
    <${Table}
      columns=${["Candidate", ...names, "Shown to meet the requirements", "Could be the best"]}
      rows=${candidates.map(row)}
      numeric=${names.map((_, at) => at + 1)}
    />
  <//>`;
}

export function EvaluationResult({ evaluation }) {
  const { id, passed, statement, requirements, groups, notes, assumptions, comparison, candidates, request } =
    evaluation;
  const found = finding(evaluation);
  const url = path`v1/evaluations/${id}`;
  const isViolated = requirements.some(({ verdict }) => verdict === "violated");
  const outcome = requirements.length > 0 && (passed ? "met" : isViolated ? "violated" : "not_shown");
  const actions = html`<${Download} name="evaluation-${id.slice(0, 8)}.html" url="${url}/report"
      >Download the report<//
    >
    <${Download} name="evaluation-${id.slice(0, 8)}.json" url=${url}>Download JSON<//>`;
  const requirement = ({ verdict, detail }) =>
    html`<li><${Badge} tone=${TONES[verdict]}>${words(verdict)}<//><span>${inPageWords(detail)}</span></li>`;
  const summary = (one) => [
    `${metricTitle(one)}${one.of === "baseline" ? " of the baseline" : ""}, by ${one.by}`,
    number(one.largest_gap.observed),
    spanText(one.largest_gap),
    number(one.mean.observed),
    spanText(one.mean),
  ];
  return html`<${Card} title="3. Read the evaluation" kind="job evaluation" actions=${actions}>
    <div class="headline" role="status">
      <div class="actions">
        ${found && html`<strong class="figure finding">${found}</strong>`}
        ${outcome && !candidates.length && html`<strong class="figure ${outcome}">${OUTCOMES[outcome]}</strong>`}
        <${GuaranteeBadge} ...${evaluation} />
      </div>
      <p class="statement">${inPageWords(statement)}</p>
    </div>
    ${comparison.length > 0 && html`<div class="actions comparison">${comparison.map(({ metric, verdict }) => html`<${Badge} tone=${TONES[verdict]}>${choiceName(metric)}: ${verdict}<//>`)}</div>`}
    ${
      outcome &&
      html`<ul class="requirements">
        ${requirements.map(requirement)}
      </ul>`
    }
    <${Notes} notes=${notes} />
    <${Intervals}
      metrics=${shownMetrics(evaluation)}
      requirements=${requirements}
      names=${request.baseline && { model: nameOf(request.model), baseline: nameOf(request.baseline) }}
    />
    ${candidates.length > 0 && html`<${Candidates} ...${evaluation} />`}
    ${
      groups.length > 0 &&
      html`<${Folded} summary="Gaps between the groups">
        <${Table}
          columns=${["", "Largest gap", "On new data", "Mean of the groups", "On new data"]}
          rows=${groups.map(summary)}
          numeric=${[1, 2, 3, 4]}
        />
      <//>`
    }
    <div>
      <h3>It holds if</h3>
      <${Bullets} items=${assumptions} />
    </div>
  <//>`;
}
