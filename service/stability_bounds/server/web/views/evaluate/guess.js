// A first guess at an evaluation, from the columns' names and values. The form shows what it chose.

const LABEL_NAME = /^(y|y_?true|labels?|target|truth|true_?\w*|actual\w*|gold|class)$/i;
const OUTPUT_NAME = /pred|proba|score|y_?hat|guess|^p([_ ]|$)/i;
const MARK_NAME = /mark|grade|rating|judge|^acc$|correct|pass/i;
const BASELINE_NAME = /(^|[\W_])(old|base(line)?|prev(ious)?)([\W_]|$)/i;

const valuesOf = (column) => column?.labels?.map(({ label }) => label);
const isWhole = (column) => valuesOf(column)?.every(Number.isInteger);

/** The kind of output that suits a model's column beside a label, or with none. */
export function guessOutput(model, label) {
  if (!model) return label?.type === "number" && !isWhole(label) ? "numbers" : "score";
  const isProbability = model.minimum >= 0 && model.maximum <= 1 && !isWhole(model);
  if (!label) return isProbability && !MARK_NAME.test(model.name) ? "score" : "marks";
  if (model.type === "category") return "classes";
  const classes = valuesOf(label);
  if (classes?.length <= 2)
    return valuesOf(model)?.every((value) => classes.includes(value)) ? "classes" : "score";
  return label.type === "category" || (isWhole(label) && isWhole(model)) ? "classes" : "numbers";
}

export function guessColumns(columns) {
  const label = columns.find(({ name }) => LABEL_NAME.test(name));
  const named = (pattern) =>
    columns.find(
      (column) => column !== label && pattern.test(column.name) && !BASELINE_NAME.test(column.name),
    );
  return { label, model: named(OUTPUT_NAME) ?? named(MARK_NAME) };
}
