// A form over a request. It keeps no values of its own, and hides none of the request's.
//
// `groups` is a list of {title, fields, path, folded, after}. field.js describes a field.

import { html, useState } from "../lib/ui.js";
import { asTyped, isObject, parseObject, same, valueAt, without, withValue } from "../lib/values.js";
import { inPageWords, inputName } from "../lib/vocabulary.js";
import { Field, unreadable } from "./field.js";
import { Folded, Notice } from "./parts.js";

export const REQUIRED = "This is required";

const fieldsOf = (groups) => groups.filter(Boolean).flatMap(({ fields }) => fields.filter(Boolean));
const isWithin = (path, outer) => `${path}.`.startsWith(`${outer}.`);
const valueOf = (field, request) => (field.read ? field.read(request) : valueAt(request, field.path));

/** Values that the present choices have no use for. They stay in the address, for when a choice is undone. */
function unusedFields(groups, request) {
  const fields = fieldsOf(groups);
  const isUsed = (path) => fields.some((field) => field.path === path && !field.unused);
  return fields.filter(({ path }) => !isUsed(path) && valueAt(request, path) !== undefined);
}

/** What to send: the request without its unused values. */
export const bodyOf = (groups, request) =>
  without(
    request,
    unusedFields(groups, request).map(({ path }) => path),
  );

/** Whether every field's text is a value, so that the service is worth asking. */
export const isReadable = (groups, request) =>
  fieldsOf(groups).every((field) => field.unused || !unreadable(field, valueOf(field, request)));

/** The paths of the values that no field shows, such as those from a link or from the JSON editor. */
function pathsWithoutField(value, known, path = "") {
  if (known.includes(path) || value == null || same(value, []) || same(value, {})) return [];
  if (path && !isObject(value) && !known.some((one) => isWithin(one, path))) return [path];
  return Object.entries(value).flatMap(([name, inner]) =>
    pathsWithoutField(inner, known, path ? `${path}.${name}` : name),
  );
}

/** Each of a refusal's errors, by the path of the nearest field or group. The rest have the path "". */
function placeErrors(problem, paths) {
  const placed = {};
  for (const { pointer, detail } of problem?.status === 422 ? problem.errors : []) {
    const path = pointer.slice(1).replaceAll("/", ".");
    const place =
      paths.filter((known) => isWithin(path, known)).sort((one, other) => other.length - one.length)[0] ?? "";
    const about = path.length > place.length && !/\.\d+$/.test(path) ? `${inputName(path)}: ` : "";
    const message = detail === REQUIRED ? "This is needed." : inPageWords(detail);
    placed[place] ??= about + message;
  }
  return placed;
}

/** `hidden` lists the paths that the screen shows in another way. */
export function Form({
  groups,
  request,
  change,
  problem,
  submit,
  hidden = [],
  json = true,
  explains,
  children,
}) {
  const shown = groups
    .filter(Boolean)
    .map((group) => ({ ...group, fields: group.fields.filter((field) => field && !field.unused) }));
  const places = shown
    .flatMap(({ path, fields }) => [path, ...fields.map((field) => field.path)])
    .filter(Boolean);
  const errors = placeErrors(problem, places);
  const unused = unusedFields(groups, request).filter(
    ({ path, preset }) => !same(valueAt(request, path), preset),
  );
  const others = pathsWithoutField(request, [...hidden, ...fieldsOf(groups).map(({ path }) => path)]);

  function fieldElement(field) {
    const value = valueOf(field, request);
    const set = (next, isTyped) =>
      change(
        field.write ? field.write(request, next) : withValue(request, field.path, next),
        isTyped && field.path,
      );
    const error = unreadable(field, value) ?? errors[field.path];
    return html`<${Field}
      key=${field.path}
      field=${field}
      value=${value}
      error=${error}
      change=${set}
      explains=${explains}
    />`;
  }

  function groupElement({ title, path, fields, folded, after }) {
    const content = html`<div class="fields">${fields.map(fieldElement)}</div>
      <p class="error-text" role="alert">${errors[path]}</p>
      ${after}`;
    if (!fields.length && !after) return null;
    if (!folded)
      return html`<fieldset key=${title}>${title && html`<legend>${title}</legend>`}${content}</fieldset>`;
    const isSet = (field) =>
      ![undefined, field.takesNone ? undefined : null, field.preset].some((plain) =>
        same(valueOf(field, request), plain),
      );
    const open = fields.some((field) => isSet(field) || errors[field.path]);
    return html`<${Folded} key=${title} summary=${title} open=${open}>${content}<//>`;
  }

  function onSubmit(event) {
    event.preventDefault();
    if (isReadable(groups, request)) submit?.();
  }

  const chips = (paths) =>
    html`<div class="actions small">
      ${paths.map(
        (path) =>
          html`<button
            type="button"
            class="chip"
            title="Remove it"
            onClick=${() => change(withValue(request, path))}
          >
            ${inputName(path)}: ${asTyped(valueAt(request, path))}
          </button>`,
      )}
    </div>`;

  return html`<form class="stack" novalidate onSubmit=${onSubmit}>
    ${shown.map(groupElement)}
    ${unused.length > 0 && html`<${Notice}>Not used with these choices:${chips(unused.map(({ path }) => path))}<//>`}
    ${others.length > 0 && html`<${Notice}>Also in the request:${chips(others)}<//>`}
    ${json && html`<${Folded} key="json" summary="Edit as JSON"><${JsonEditor} request=${request} change=${change} /><//>`}
    ${errors[""] && html`<${Notice} tone="error">${errors[""]}<//>`} ${children}
  </form>`;
}

/** Its text takes effect when it is applied, so half-typed JSON is never taken for the request. */
function JsonEditor({ request, change }) {
  const written = JSON.stringify(request, null, 2);
  const [edit, setEdit] = useState({});
  const { text = written, fault } = edit.of === written ? edit : {};
  function apply() {
    try {
      change(parseObject(text));
      setEdit({});
    } catch (error) {
      setEdit({ of: written, text, fault: error.message });
    }
  }
  return html`<textarea
      rows="10"
      spellcheck=${false}
      aria-label="The request as JSON"
      aria-invalid=${fault ? "true" : null}
      value=${text}
      onInput=${({ currentTarget }) => setEdit({ of: written, text: currentTarget.value })}
    />
    <p class="error-text" role="alert">${fault}</p>
    ${text !== written && html`<div class="actions small"><button type="button" onClick=${apply}>Apply this JSON</button></div>`}`;
}
