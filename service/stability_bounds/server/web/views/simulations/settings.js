// The form of each kind of simulation. On the page, index counts may have several cases, with a job for each.

import { words } from "../../lib/format.js";
import { bodySchema, describeField, schemaNamed } from "../../lib/schema.js";
import { html } from "../../lib/ui.js";
import { asTyped, same, valueAt, without, withValue } from "../../lib/values.js";
import { choiceName } from "../../lib/vocabulary.js";

const STRONGLY_CONVEX_ONLY = ["step_size", "strong_convexity"];

// A recipe may also be an object of the user's own, which only the JSON editor reaches.
const namedRecipes = () =>
  schemaNamed("Rates").properties.recipes.anyOf[0].items.oneOf[0].enum.map((name) => [
    name,
    choiceName(name),
  ]);
const FINE_PRINT =
  "nesterov betas epsilon inner_steps clip_norm iterate batch_size sampling projection_radius".split(" ");

const casesOf = (request) => [request.case ?? "smooth"].flat();

export function bodiesOf(request) {
  if (request.kind !== "index-counts") return [request];
  return casesOf(request).map((name) => ({
    ...without(request, name === "strongly_convex" ? [] : STRONGLY_CONVEX_ONLY),
    case: name,
  }));
}

/** The inverse of `bodiesOf`. */
export const requestOf = (bodies) =>
  bodies.length === 1
    ? bodies[0]
    : { ...Object.assign({}, ...bodies), case: bodies.map((body) => body.case) };

/** `change` is needed only to draw the buttons. */
export function simulationGroups(request, change) {
  const field = (path, overrides) => describeField(bodySchema("/v1/jobs"), request, path, overrides);
  const fields = (...paths) => paths.map((path) => field(path));
  const sizes = field("n", { label: "Sample sizes n", wide: true });
  const lossName = request.loss?.name;
  const loss = [
    field("loss.name", {
      except: ["softmax"],
      wide: true,
      unset: request.kind === "rates" && "One for each regime",
    }),
    field("loss.ridge", { when: Boolean(lossName) }),
    field("loss.q", { when: lossName === "q_hinge", placeholder: "2" }),
    field("loss.knee", { when: lossName === "huber", placeholder: "1" }),
  ];
  const experiment = {
    title: "Experiment",
    fields: [...fields("repeats", "seed", "delta"), field("name", { placeholder: "none" })],
  };
  if (request.kind === "index-counts") {
    const when = casesOf(request).includes("strongly_convex");
    const stronglyConvex = STRONGLY_CONVEX_ONLY.map((path) => field(path, { when, placeholder: "0.1" }));
    const steps = field("steps", { placeholder: "n, or n² if nonsmooth", wide: true });
    return [
      {
        title: "Index counts",
        fields: [field("case", { label: "Losses", many: true }), sizes, steps, ...stronglyConvex],
      },
      experiment,
      { title: "More options", folded: true, fields: fields("sampling", "batch_size") },
    ];
  }
  const synthetic = (name, overrides) =>
    field(`data.synthetic.${name}`, { when: !request.data?.dataset, ...overrides });
  if (request.kind === "rates") {
    return [
      {
        title: "Rates",
        path: "loss",
        fields: [
          field("recipes", { many: true, options: namedRecipes() }),
          sizes,
          ...loss,
          field("step_scale"),
        ],
      },
      experiment,
    ];
  }
  const places = request.algorithms?.map((_, at) => `algorithms.${at}`) ?? ["algorithm"];
  const several = places.length > 1;
  const mainFields = (place) => {
    const { epochs, momentum } = valueAt(request, place) ?? {};
    const names = [epochs === undefined ? "steps" : "epochs", "step_size", "noise_multiplier"];
    return [
      ...names,
      ...(several || momentum !== undefined ? ["momentum"] : []),
      ...(several ? ["batch_size"] : []),
    ];
  };
  const optimiser = (place, at) => ({
    title: several ? `Optimiser ${at + 1}` : "Training",
    path: place,
    fields: [
      field(`${place}.name`, { label: "Algorithm", wide: true }),
      ...(several ? [] : loss),
      ...mainFields(place).map((name) => field(`${place}.${name}`)),
    ],
    after: several && button(`Remove optimiser ${at + 1}`, () => change(withValue(request, place))),
  });
  const finePrint = (place, at) =>
    ["epochs", "steps", "momentum", ...FINE_PRINT]
      .filter(
        (name) =>
          !mainFields(place).includes(name) &&
          (!several || valueAt(request, `${place}.${name}`) !== undefined),
      )
      .map((name) => field(`${place}.${name}`))
      .map((one) => (several ? { ...one, label: `${one.label} of optimiser ${at + 1}` } : one));
  function addOptimiser() {
    const all = request.algorithms ?? [request.algorithm];
    change({ ...without(request, ["algorithm"]), algorithms: [...all, all.at(-1)] });
  }
  const isNetwork = request.model?.name === "network";
  const model = [
    field("model.name", { wide: true, unset: "A linear model", except: ["linear"], preset: undefined }),
    ...["hidden", "activation"].map((name) => field(`model.${name}`, { when: isNetwork })),
  ];
  return [
    {
      title: "Synthetic data",
      path: "data",
      fields: [
        synthetic("n", { label: "Examples n", placeholder: "1000" }),
        ...["features", "noise", "margin"].map((name) => synthetic(name)),
      ],
    },
    { title: "Model", path: "model", fields: [...(isNetwork ? model : []), ...(several ? loss : [])] },
    ...places.map(optimiser),
    experiment,
    {
      title: "More options",
      folded: true,
      fields: [
        ...(isNetwork ? [] : model),
        ...places.flatMap(finePrint),
        ...fields("checkpoints", "neighbours"),
        ...["feature_norm", "population"].map((name) => synthetic(name)),
        ...fields("two_sided", "ridge_solutions"),
      ],
      after: request.kind === "training-path" && button("Compare with another optimiser", addOptimiser),
    },
  ];
}

const button = (label, onClick) =>
  html`<div class="actions small"><button type="button" onClick=${onClick}>${label}</button></div>`;

/** Whether two jobs are panels of one figure: index counts that differ only in their case. */
export const arePanels = (one, other) =>
  one.kind === "index-counts" &&
  same(...[one, other].map((body) => without(body, ["case", ...STRONGLY_CONVEX_ONLY])));

/** The settings that differ from the defaults, which tell one run from another. */
export function settingsInBrief(request) {
  const brief = (field) => {
    const value = valueAt(request, field.path);
    if (
      value === undefined ||
      field.path === "name" ||
      (field.path !== "case" && asTyped(value) === asTyped(field.preset))
    )
      return [];
    if (field.options) return [[value].flat().map(choiceName).join(", ")];
    return [`${words(field.path.split(".").at(-1)).toLowerCase()} ${asTyped(value)}`];
  };
  return simulationGroups(request)
    .flatMap(({ fields }) => fields.filter(({ unused }) => !unused).flatMap(brief))
    .join(" · ");
}
