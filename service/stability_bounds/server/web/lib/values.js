// Between what is typed in a field and the request.

export const valueAt = (body, path) => path.split(".").reduce((inner, name) => inner?.[name], body);

export const isObject = (value) => value?.constructor === Object;

/** A copy with the value at a dotted path. `undefined` removes it, and an object that it leaves empty. */
export function withValue(body, path, value) {
  const [name, ...rest] = path.split(".");
  const inner = rest.length ? withValue(body?.[name], rest.join("."), value) : value;
  const isGone = inner === undefined || (rest.length > 0 && !Object.keys(inner).length);
  if (Array.isArray(body)) return isGone ? body.toSpliced(name, 1) : body.with(name, inner);
  const copy = { ...(isObject(body) && body), [name]: inner };
  if (isGone) delete copy[name];
  return copy;
}

export const withValues = (body, values) =>
  Object.entries(values).reduce((copy, entry) => withValue(copy, ...entry), body);

export const without = (body, paths) => paths.reduce((copy, path) => withValue(copy, path), body);

export const withoutNulls = (body) =>
  JSON.parse(JSON.stringify(body), (_, value) => (value === null ? undefined : value));

export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

export function parseObject(text) {
  const value = JSON.parse(text);
  if (!isObject(value)) throw new SyntaxError("A request is a JSON object.");
  return value;
}

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const THOUSANDS = /^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/;

function numberIn(text) {
  const plain = THOUSANDS.test(text) ? text.replaceAll(",", "") : text;
  return NUMBER.test(plain) && Number.isFinite(Number(plain)) ? Number(plain) : undefined;
}

function jsonIn(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Text that is none of the field's types stays text, so the request holds what the screen shows. */
export function parseTyped(text, { types, itemTypes = [], isShare, takesNone }) {
  text = text.trim();
  if (!text) return undefined;
  if (takesNone && /^(none|null)$/i.test(text)) return null;
  const takes = (...wanted) => wanted.some((type) => types.includes(type));
  if (/^[[{]/.test(text) && takes("array", "object")) return jsonIn(text) ?? text;
  if (takes("boolean") && /^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  if (takes("number", "integer") && numberIn(text) !== undefined) return numberIn(text);
  if (isShare && text.endsWith("%")) return numberIn(`${text.slice(0, -1).trim()}e-2`) ?? text;
  if (!takes("array")) return text;
  if (itemTypes.includes("string")) return text.split(/\s*,\s*/).filter(Boolean);
  const numbers = text.replace(/,$/, "").split(separatorIn(text)).map(numberIn);
  return numbers.includes(undefined) ? text : numbers;
}

/** A bare comma separates a list's numbers, unless spaces do that or it is followed by a thousand's zeros. */
function separatorIn(text) {
  const spaced = /\s+to\s+|\s*–\s*|(?<=\d)(?:-|\s+-\s+)(?=\d)|,?\s+/;
  return /\s|,0\d/.test(text) || !text.includes(",") ? spaced : ",";
}

export function asTyped(value) {
  const isPlain = (item) => Number.isFinite(item) || (typeof item === "string" && !item.includes(","));
  if (Array.isArray(value) && value.every(isPlain)) return value.join(", ");
  return value == null ? "" : typeof value === "object" ? JSON.stringify(value) : String(value);
}
