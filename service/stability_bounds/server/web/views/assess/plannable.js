// Which set-ups the planner can serve, and the nearest one that it can where it refuses the user's.

import { isObject, same, valueAt, without, withValues } from "../../lib/values.js";

const MINIMISERS = [
  "LogisticRegression",
  "LinearSVC",
  "RidgeClassifier",
  "LinearSVR",
  "Ridge",
  "KernelRidge",
];
const FREE_INTERCEPT = ["LogisticRegression", "RidgeClassifier", "Ridge"];
const REGRESSORS = ["LinearSVR", "Ridge", "KernelRidge"];
const CLASSIFYING_LOSSES = ["logistic", "hinge", "q_hinge", "softmax"];

export const canBePlanned = ({ estimator, loss, algorithm, model }) =>
  estimator
    ? MINIMISERS.includes(estimator.name)
    : model?.name !== "network" &&
      !["stated", "bagging"].includes(algorithm?.name) &&
      Boolean(loss?.name || loss?.convex);

/** The same model, without all that no plan covers, and with rows of norm 1 unless it says otherwise. */
export const nearestPlannable = (setup) => (setup.estimator ? plainEstimator(setup) : plainTraining(setup));

function plainEstimator(setup) {
  const { name, params: { C, alpha, loss, kernel } = {} } = setup.estimator;
  const params = { C, alpha, loss, kernel, fit_intercept: FREE_INTERCEPT.includes(name) ? false : undefined };
  return withValues(setup, {
    estimator: JSON.parse(JSON.stringify({ name, params })),
    feature_norm: setup.feature_norm ?? 1,
    features: setup.features ?? 20,
    label_bound: REGRESSORS.includes(name) ? (setup.label_bound ?? 1) : undefined,
  });
}

function plainTraining(setup) {
  const { loss, algorithm: { name, epochs, steps, step_size, projection_radius } = {} } = setup;
  const kept = name === "erm" ? {} : { epochs, steps, step_size, projection_radius };
  const penalties = ["ridge", "strong_convexity", "fit_intercept"].map((input) => `loss.${input}`);
  return withValues(without(setup, penalties), {
    algorithm: { name: ["gd", "erm"].includes(name) ? name : "sgd", ...kept },
    ...(loss.name && { "loss.feature_norm": loss.feature_norm ?? 1 }),
    ...(loss.name &&
      !CLASSIFYING_LOSSES.includes(loss.name) && { "loss.label_bound": loss.label_bound ?? 1 }),
  });
}

const leaves = (value, path) =>
  isObject(value)
    ? Object.entries(value).flatMap(([name, inner]) => leaves(inner, path ? `${path}.${name}` : name))
    : [path];

/** Each input that differs, as [path, its new value or undefined]. */
export const differences = (old, next) =>
  [...new Set([...leaves(old), ...leaves(next)])]
    .filter((path) => !same(valueAt(old, path), valueAt(next, path)))
    .map((path) => [path, valueAt(next, path)]);
