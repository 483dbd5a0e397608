// What the page calls the API's inputs and choices. A name that is not here is shown as words.

import { words } from "./format.js";

const LABELS = new Map(
  Object.entries({
    n: "Training examples n",
    delta: "Chance of failure δ",
    features: "Features",
    training_error: "Training error",
    feature_norm: "Largest feature norm",
    label_bound: "Largest |label|",
    two_sided: "Bound the gap on both sides",
    bits: "Bits that describe the model",
    missed_probability: "Mean probability of wrong classes",
    fitted_steps: "Earlier pipeline steps",
    tuned: "It was tuned on the training rows",
    converged: "The solver converged",
    "loss.name": "Loss",
    convex: "Convex",
    lipschitz: "Lipschitz constant G",
    smoothness: "Smoothness L",
    holder_exponent: "Hölder exponent",
    loss_bound: "Largest loss M",
    ridge: "Ridge penalty λ",
    strong_convexity: "Ridge penalty λ",
    q: "Exponent q",
    kernel: "It uses a kernel",
    "loss.fit_intercept": "Fits an intercept",
    "algorithm.name": "Algorithm",
    steps: "Steps T",
    step_size: "Step size η",
    "step_size.scale": "Scale of the step sizes",
    batch_size: "Batch size",
    iterate: "Output",
    projection_radius: "Projection radius",
    gradient_norm: "Final gradient norm",
    optimization_error: "Optimisation error",
    early_stopping: "The data decide when to stop",
    sample_weights: "Examples or classes are weighted",
    weight_bound: "Largest weight",
    bag_size: "Rows in a bag",
    beta: "Stability β",
    beta_mean: "Mean stability",
    beta_rms: "Root mean square stability",
    gradient_beta: "Stability in gradients",
    model_stability: "On-average model stability",
    observed: "The stability was measured",
    "comparator.distance": "Norm of a good model",
    "comparator.risk": "Its loss",
    max_steps: "Most steps",
    noise: "Label noise",
    "data.target": "Column to predict",
    "data.task": "Task",
    "data.positive": "One class against the rest",
    "data.threshold": "Split into two classes at",
    "data.classes": "Classes",
    "data.exclude": "Columns to leave out",
    "data.types": "Column types",
    per_class: "Also bound each class's error",
    pilot_fraction: "Share of rows that train",
    class_weight: "Class weights",
    repeats_are_independent: "Identical rows are separate cases",
    clip: "Largest error that counts",
    label: "True label",
    positive: "Positive label",
    unit: "Rows belong together by",
    most_rows_per_unit: "Most rows in a unit",
    by: "Groups",
    missing_outputs: "A missing output counts as",
    held_out: "These rows were held out",
    header: "Header row",
    delimiter: "Delimiter",
    decimal: "Decimal mark",
    encoding: "Encoding",
    format: "Format",
    sheet: "Sheet",
    skip_rows: "Rows above the table",
    skip_after_header: "Rows after the header",
    skip_last_rows: "Rows below the table",
    missing: "Missing-value markers",
    number: "Read as numbers",
    category: "Read as categories",
    drop: "Do not read",
    index_shift: "Shift of the feature indices",
    exclude: "Columns to leave out",
    types: "Column types",
    range: "Least and largest possible mark",
    better: "Better marks are",
    choose: "Choose by",
    top_k: "The k of top-k accuracy",
    average_over: "Average over the groups of",
    fold: "Cross-validation folds",
    random_folds: "The folds were dealt at random, whatever the labels",
    looks: "Most times that this test will run",
    where: "Keep only the rows with",
    expected: "You expect",
    power: "Chance that the test shows it",
    "model.name": "What is trained",
    hidden: "Units in each hidden layer",
    nesterov: "Nesterov's momentum",
    betas: "Adam's β₁ and β₂",
    clip_norm: "Gradients are clipped to",
    neighbours: "Neighbours of each sample",
    errors: "Number of errors",
    error_rate: "Hold the error rate at",
    empirical_loss: "Observed mean loss",
    initial_loss: "Loss at w = 0",
    gradient_bound: "Largest gradient norm",
    training_risk: "Training loss",
    comparator_distance: "Norm of a good model",
    comparator_risk: "A good model's loss",
    per_example: "Give each example's stability",
    privacy_delta: "Privacy's δ",
  }),
);

const CHOICES = new Map(
  Object.entries({
    sgd: "Stochastic gradient descent",
    gd: "Gradient descent",
    erm: "Ridge minimiser (ERM)",
    adamw: "AdamW",
    rmsprop: "RMSprop",
    other: "Another method",
    stated: "Any algorithm, by its stability",
    q_hinge: "Squared hinge (q-hinge)",
    last: "Last iterate",
    auto: "Automatic",
    holdout: "Hold-out set",
    untouched: "Rows that SGD left untouched",
    rademacher: "Rademacher complexity",
    "pac-bayes": "PAC-Bayes",
    svrg: "SVRG",
    noisy_sgd: "Noisy SGD (DP-SGD)",
    relu: "ReLU",
    macro_f1: "Macro F1",
    top_k_accuracy: "Top-k accuracy",
    auc: "AUC",
    f1: "F1",
  }),
);

/** The name that the page sends for a model that its menu does not list. */
export const UNLISTED = "AnotherClassifier";

const SCIKIT_LEARN_NAMES = ["C", "alpha", "eta0", "tol", "max_iter", "max_samples"];

export const choiceName = (choice) => CHOICES.get(choice) ?? words(String(choice));

/** By the longest ending of the path that has a label. scikit-learn's parameters keep their own names. */
export function labelOf(path) {
  const names = path.split(".");
  if (names.at(-2) === "params") return names.at(-1);
  return names.map((_, at) => LABELS.get(names.slice(at).join("."))).find(Boolean);
}

// The service marks a field as `name`, `outer.inner` or `name=value`. Quoted text is a user's own, and holds no marks.
const QUOTED_OR_MARKED = /(?<!\w)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`([a-zA-Z]\w*(?:\.\w+)*)(?:=([^`]*))?`/g;

function labelled(whole, name, value) {
  if (!name) return whole;
  const label = SCIKIT_LEARN_NAMES.includes(name) ? name : inputName(name);
  return value === undefined ? `“${label}”` : `“${label}: ${{ true: "yes", false: "no" }[value] ?? value}”`;
}

/** One of the service's sentences, with the page's labels in place of the API's names. */
export const inPageWords = (text) =>
  text.replace(UNLISTED, "this kind of model").replace(QUOTED_OR_MARKED, labelled);

export const inputName = (path) => labelOf(path) ?? words(path.split(".").at(-1));

/** A refusal's message, which starts each failed check of a field with the field's place in the request. */
export function refusalInPageWords({ message, errors }) {
  const named = (text, { pointer }) =>
    pointer
      ? text.replace(
          `${pointer.slice(1)}: `,
          `${inputName(
            pointer
              .slice(1)
              .replace(/\/\d+$/, "")
              .replaceAll("/", "."),
          )}: `,
        )
      : text;
  return inPageWords(errors.reduce(named, message));
}
