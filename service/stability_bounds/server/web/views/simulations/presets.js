// Simulations to start from.

const logistic = (n, features, algorithm) => ({
  data: { synthetic: { n, features } },
  loss: { name: "logistic" },
  algorithm: { name: "sgd", ...algorithm },
});

export const PRESETS = [
  {
    title: "Figure 1 of the paper",
    text: "SGD's pointwise and uniform stability, smooth and nonsmooth.",
    request: {
      kind: "index-counts",
      case: ["smooth", "nonsmooth"],
      n: [500, 1000, 1500, 2000, 2500, 3000, 3500, 4000, 4500, 5000],
      repeats: 25,
    },
  },
  {
    title: "Three optimisers on a network",
    text: "How far neighbouring runs drift apart over the epochs, beside the gap.",
    request: {
      kind: "training-path",
      data: { synthetic: { n: 1000, features: 20 } },
      model: { name: "network", hidden: [32] },
      loss: { name: "logistic" },
      algorithms: [
        { name: "sgd", epochs: 20, batch_size: 20, step_size: 0.05 },
        { name: "sgd", epochs: 20, batch_size: 20, step_size: 0.02, momentum: 0.9 },
        { name: "adam", epochs: 20, batch_size: 20, step_size: 0.001 },
      ],
      checkpoints: [50, 100, 200, 300, 400, 500, 600, 700, 800, 900, 1000],
      neighbours: 8,
      repeats: 6,
    },
  },
  {
    title: "Replace one example",
    text: "Replace each example in turn, retrain, and see how far the model moves.",
    request: { kind: "replace-one", ...logistic(2000, 20, { steps: 10000, step_size: 0.1 }) },
  },
  {
    title: "Do the bounds hold?",
    text: "Train on a thousand samples, and set every bound beside what happened.",
    request: { kind: "coverage", ...logistic(1000, 10, { steps: 1000, step_size: 0.05 }), repeats: 1000 },
  },
  {
    title: "When to stop",
    text: "Follow training into overfitting, beside the bounds and ridge regression.",
    request: {
      kind: "training-path",
      ...logistic(200, 50, { steps: 100000, step_size: 0.5, iterate: "averaged" }),
      repeats: 25,
    },
  },
  {
    title: "Rates in n",
    text: "Measure how fast the excess risk falls, against the promised slope.",
    request: {
      kind: "rates",
      recipes: ["averaged"],
      loss: { name: "hinge" },
      n: [64, 128, 256, 512],
      repeats: 20,
    },
  },
];
