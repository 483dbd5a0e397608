// Made-up tables to try the screens on. They are seeded, so each is always the same dataset.

const ROWS = 5000;

/** Customers who leave by a logistic law. `line` gets one of them, and gives its row. */
function customers(name, header, line, seed = 1) {
  let state = seed;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const lines = Array.from({ length: ROWS }, () => {
    const [months, fee] = [Math.ceil(60 * random()), 20 + 80 * random()];
    const [calls, tier] = [Math.floor(6 * random()), Math.floor(3 * random())];
    const score = -0.12 * months + 0.04 * fee + 0.8 * calls - 1.2 * tier;
    const left = random() < probability(score) ? "yes" : "no";
    return line({ months, fee, calls, plan: ["basic", "plus", "business"][tier], score, left }, random).join(
      ",",
    );
  });
  return new File([[header, ...lines].join("\n")], name);
}

const probability = (score) => 1 / (1 + Math.exp(-score));

export const sampleExamples = () =>
  customers("made-up-customers.csv", "months,monthly_fee,support_calls,plan,left", (one) => [
    one.months,
    one.fee.toFixed(2),
    one.calls,
    one.plan,
    one.left,
  ]);

export const samplePredictions = (name = "made-up-predictions.csv", seed = 1) =>
  customers(
    name,
    "label,new_score,old_score,plan",
    ({ score, left, plan }, random) => [
      Number(left === "yes"),
      ...[1, 5].map((noise) => probability(score + noise * (random() - 0.5)).toFixed(4)),
      plan,
    ],
    seed,
  );
