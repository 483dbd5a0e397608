// The form of a training set-up, and examples to start from.

import { describeField, schemaNamed } from "../../lib/schema.js";
import { isObject, without, withValues } from "../../lib/values.js";
import { UNLISTED } from "../../lib/vocabulary.js";

const CONSTANTS = { convex: true, lipschitz: 1, smoothness: 1, loss_bound: 1 };
const ONE_PASS = { loss: CONSTANTS, algorithm: { name: "sgd", epochs: 1, step_size: 0.01 } };
const OWN = "(own)";
const MAIN_PARAMETERS = ["C", "alpha", "fit_intercept", "loss", "kernel", "class_weight", "max_samples"];

export const EXAMPLES = [
  [
    { n: 10000, features: 20, training_error: 0.15, estimator: { name: "LogisticRegression" } },
    "Logistic regression",
  ],
  [{ n: 10000, ...ONE_PASS }, "One pass of SGD"],
  [
    { n: 2000, loss: CONSTANTS, algorithm: { name: "sgd", epochs: 50, step_size: 0.05 } },
    "Training for too long",
  ],
  [{ n: 100000, estimator: { name: "RandomForestClassifier" } }, "A random forest"],
  [
    { n: 100000, delta: 0.01, loss: { loss_bound: 1 }, algorithm: { name: "stated", beta: 0.0001 } },
    "A known stability",
  ],
];

/** A model is either scikit-learn's or one's own. `other` is the description of the kind that is not chosen. */
export function setupGroups(setup, other) {
  const field = (path, overrides) => describeField(schemaNamed("Setup"), setup, path, overrides);
  const parts = setup.estimator ? estimatorFields(setup, field) : ownFields(setup, field);
  const classifies = { when: estimators()[setup.estimator?.name]?.task !== "regression" };
  return [
    { path: "estimator", fields: [modelMenu(field, other), ...parts.model] },
    { title: "Training", path: "algorithm", fields: parts.training ?? [] },
    {
      title: "Data",
      fields: [
        field("n"),
        field("features", { placeholder: "unknown" }),
        field("classes", { ...classifies, placeholder: "2" }),
        field("training_error", { ...classifies, placeholder: "unknown" }),
        field("feature_norm", { when: Boolean(setup.estimator), placeholder: "unbounded" }),
        field("delta"),
      ],
    },
    {
      title: "More options",
      folded: true,
      fields: [
        ...parts.more,
        field("label_bound", { when: Boolean(setup.estimator) }),
        ...["comparator.distance", "comparator.risk", "bits", "missed_probability"].map((path) =>
          field(path),
        ),
        field("two_sided"),
      ],
    },
  ];
}

const estimators = () => schemaNamed("ScikitLearnModel")["x-estimators"];

export const modelOf = ({ estimator, loss, algorithm }) => (estimator ? { estimator } : { loss, algorithm });

const modelMenu = (field, other = {}) =>
  field("estimator.name", {
    label: "Model",
    wide: true,
    options: [
      [OWN, "My own loss and algorithm"],
      [UNLISTED, "Boosted trees, a network, or another"],
      ...Object.keys(estimators()).map((name) => [name, name]),
    ],
    read: ({ estimator }) => estimator?.name ?? OWN,
    write: (setup, name) =>
      name === OWN
        ? { ...without(setup, ["estimator"]), ...(other.algorithm ? other : ONE_PASS) }
        : withValues(
            { estimator: other.estimator, ...without(setup, ["loss", "algorithm"]) },
            { "estimator.name": name },
          ),
  });

function estimatorFields({ estimator }, field) {
  const known = Object.hasOwn(estimators(), estimator.name) ? estimators()[estimator.name].parameters : {};
  const ofOthers = (name) => Object.values(estimators()).some(({ parameters }) => name in parameters);
  const given = Object.keys(isObject(estimator.params) ? estimator.params : {});
  const parameter = (name) => {
    const described = describeField({ properties: known }, {}, name);
    const takesNone =
      described.preset !== undefined && known[name]?.anyOf?.some(({ type }) => type === "null");
    // As scikit-learn spells them.
    const options = described.options
      ?.map(([choice]) => [choice, String(choice)])
      .concat(takesNone ? [[null, "None"]] : []);
    const unset = options && described.preset === undefined && "None";
    return { ...described, path: `estimator.params.${name}`, label: name, options, unset, takesNone };
  };
  const names = [...new Set([...Object.keys(known), ...given.filter(ofOthers)])];
  const isMain = (name) => MAIN_PARAMETERS.includes(name) && !(name === "alpha" && "C" in known);
  return {
    model: names.filter(isMain).map(parameter),
    more: [
      ...names.filter((name) => !isMain(name)).map(parameter),
      field("estimator.weight_bound"),
      field("estimator.fitted_steps", { wide: true }),
      ...["tuned", "converged", "sample_weights"].map((name) => field(`estimator.${name}`)),
    ],
  };
}

function ownFields({ loss, model }, field) {
  const name = loss?.name;
  const stated = (input, overrides) => field(`loss.${input}`, { when: !name, ...overrides });
  const named = (input, when = true, overrides = {}) =>
    field(`loss.${input}`, { when: Boolean(name) && when, ...overrides });
  const training = (input) => field(`algorithm.${input}`);
  return {
    model: [
      field("loss.name", { wide: true, unset: "Any loss, by its constants" }),
      stated("lipschitz", { placeholder: "unknown" }),
      stated("smoothness", { placeholder: "not smooth" }),
      stated("loss_bound", { placeholder: "unbounded" }),
      stated("strong_convexity"),
      stated("convex"),
      named("feature_norm"),
      named("ridge"),
      named("label_bound", !["logistic", "hinge", "q_hinge", "softmax"].includes(name)),
      named("q", name === "q_hinge", { placeholder: "2" }),
      named("knee", name === "huber", { placeholder: "1" }),
      named("classes", name === "softmax", { label: "Classes of the softmax" }),
      named("fit_intercept", true, { preset: Boolean(loss?.estimator) }),
    ],
    training: [
      field("algorithm.name", { wide: true }),
      ...["epochs", "steps", "step_size", "momentum", "noise_multiplier"].map(training),
      ...["bag_size", "members", "sensitivity", "beta", "beta_mean", "beta_rms"].map(training),
      field("algorithm.observed"),
    ],
    more: [
      field("model.name", { unset: "A linear model", except: ["linear"], preset: undefined }),
      field("model.hidden", { when: model?.name === "network" }),
      field("algorithm.sampling", { wide: true }),
      ...[
        "nesterov",
        "clip_norm",
        "batch_size",
        "iterate",
        "projection_radius",
        "gradient_norm",
        "optimization_error",
        "weight_bound",
      ].map(training),
      stated("holder_exponent", { placeholder: "1" }),
      named("kernel"),
      ...["early_stopping", "sample_weights"].map(training),
    ],
  };
}
