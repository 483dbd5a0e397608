// Evaluations of the made-up table, to start from.

const SCORES = { output: "score", label: "label", held_out: true };

export const PRESETS = [
  [{ ...SCORES, model: { score: "new_score" }, baseline: { score: "old_score" } }, "Compare two models"],
  [
    {
      ...SCORES,
      model: { score: "new_score", threshold: "choose" },
      choose: "precision",
      require: [{ metric: "recall", side: "at_least", limit: 0.8 }],
    },
    "Choose a threshold",
  ],
];
