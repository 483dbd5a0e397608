// One labelled control. lib/schema.js describes most of a field, and a screen may add to it:
//   path                where its value lies in the request, with dots
//   label, help, placeholder, wide
//   types, itemTypes    the JSON types that it takes; ["boolean"] is a checkbox
//   isShare             whether it also takes a percentage
//   takesNone           whether "None" is a value of its own, which the request holds as null
//   options             a list of [value, label] for a menu; with `many`, a checkbox for each
//   unset               the menu's entry for no value
//   preset              the value that the service takes if the request has none
//   read, write         replace the plain reading and writing at `path`

import { html, useId, useState } from "../lib/ui.js";
import { asTyped, parseTyped, same } from "../lib/values.js";
import { inPageWords } from "../lib/vocabulary.js";

const isFlag = ({ types, options }) => !options && same(types, ["boolean"]);

const hasDefault = (preset = []) => [preset].flat().length > 0;

/** Why typed text is not a value of the field. */
export function unreadable({ types, options, many, preset }, value) {
  if (many && same(value, []) && hasDefault(preset)) return "Choose at least one.";
  if (typeof value !== "string" || options || types.includes("string")) return null;
  return types.includes("array")
    ? "Write numbers as 0.05 or 1e4, with a comma or a space between them."
    : "Write a number as 0.05, 50,000 or 1e4.";
}

export function Field({ field, value, error, change, explains }) {
  const id = useId();
  const [isExplained, setExplained] = useState(false);
  const Control = field.many ? Checkboxes : field.options ? Menu : isFlag(field) ? Checkbox : TextBox;
  const attributes = {
    id,
    name: field.path,
    "aria-invalid": error ? "true" : null,
    "aria-describedby": `${id}-error ${id}-help`,
  };
  const control = html`<${Control}
    field=${field}
    value=${field.takesNone ? value : (value ?? undefined)}
    change=${change}
    attributes=${attributes}
  />`;
  const helpButton =
    field.help &&
    !explains &&
    html`<button
      type="button"
      class="explain"
      aria-label="Explain"
      aria-describedby="${id}-label"
      aria-controls="${id}-help"
      aria-expanded=${isExplained}
      title=${inPageWords(field.help)}
      onClick=${() => setExplained(!isExplained)}
    ></button>`;
  return html`<div class="field ${isFlag(field) ? "flag" : ""} ${field.wide || field.many ? "wide" : ""}">
    <div class="caption">
      ${isFlag(field) && control}
      ${field.many ? html`<span id="${id}-label" class="label">${field.label}</span>` : html`<label id="${id}-label" for=${id}>${field.label}</label>`}
      ${helpButton}
    </div>
    ${!isFlag(field) && control}
    <div>
      <p class="error-text" id="${id}-error" role="alert">${error}</p>
      <p class="help" id="${id}-help" hidden=${!explains && !isExplained}>
        ${field.help && inPageWords(field.help)}
      </p>
    </div>
  </div>`;
}

function TextBox({ field, value, change, attributes }) {
  // What was typed, such as "0." or "1e4", shows for as long as it means the request's value.
  const [typed, setTyped] = useState("");
  function onInput({ currentTarget }) {
    setTyped(currentTarget.value);
    change(parseTyped(currentTarget.value, field), true);
  }
  return html`<input
    ...${attributes}
    value=${same(parseTyped(typed, field), value) ? typed : value === null ? "None" : asTyped(value)}
    placeholder=${field.placeholder ?? asTyped(field.preset)}
    autocomplete="off"
    autocapitalize="off"
    spellcheck=${false}
    onInput=${onInput}
    onBlur=${() => setTyped("")}
  />`;
}

function Checkbox({ field: { preset = false }, value = preset, change, attributes }) {
  const onChange = ({ currentTarget: { checked } }) => change(checked === preset ? undefined : checked);
  return html`<input ...${attributes} type="checkbox" checked=${Boolean(value)} onChange=${onChange} />`;
}

function Menu({ field: { options, preset, unset }, value = preset, change, attributes }) {
  const offered = unset ? [[undefined, unset], ...options] : options;
  const isOffered = offered.some(([option]) => option === value);
  const all = isOffered ? offered : [[value, asTyped(value) || "Choose…"], ...offered];
  return html`<select
    ...${attributes}
    value=${all.findIndex(([option]) => option === value)}
    onChange=${({ currentTarget }) => change(all[currentTarget.selectedIndex][0])}
  >
    ${all.map(([, label], at) => html`<option value=${at}>${label}</option>`)}
  </select>`;
}

function Checkboxes({ field: { options, label, preset = [] }, value = preset, change, attributes }) {
  const chosen = [value].flat();
  const all = [
    ...options,
    ...chosen.filter((one) => !options.some(([option]) => option === one)).map((one) => [one, asTyped(one)]),
  ];
  function toggle(toggled) {
    const next = all
      .map(([option]) => option)
      .filter((option) => chosen.includes(option) !== (option === toggled));
    change(next.length || hasDefault(preset) ? next : undefined); // else the default would tick itself again
  }
  return html`<div ...${attributes} class="checkboxes" role="group" aria-label=${label}>
    ${all.map(
      ([option, text]) =>
        html`<label
          ><input
            type="checkbox"
            checked=${chosen.includes(option)}
            onChange=${() => toggle(option)}
          />${text}</label
        >`,
    )}
  </div>`;
}
