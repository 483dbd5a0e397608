// Evaluations to start from. Each has made-up rows of its own, since a second test on the same rows gets a caution.

const SCORES = { output: "score", label: "label", held_out: true };
const COMPARISON = { ...SCORES, model: { score: "new_score" }, baseline: { score: "old_score" } };
const CHOICE = {
  ...SCORES,
  model: { score: "new_score", threshold: "choose" },
  choose: "precision",
  require: [{ metric: "recall", side: "at_least", limit: 0.8 }],
};

export const PRESETS = [
  [{ file: "made-up-two-models.csv", seed: 2, request: COMPARISON }, "Compare two models"],
  [{ file: "made-up-scores.csv", seed: 3, request: CHOICE }, "Choose a threshold"],
];
