// Small pieces that every screen uses.

import { retry, useAction } from "../lib/answers.js";
import { fetchFile, saveFile } from "../lib/api.js";
import { replaceKey, key } from "../lib/key.js";
import { html, useLayoutEffect, useRef, useState } from "../lib/ui.js";
import { inPageWords, refusalInPageWords } from "../lib/vocabulary.js";

export const Intro = ({ title, children }) =>
  html`<div class="intro">
    <h1>${title}</h1>
    <p>${children}</p>
  </div>`;

export const Card = ({ title, actions, kind = "", children, ...rest }) =>
  html`<section class="card stack ${kind}" ...${rest}>
    ${
      title &&
      html`<div class="card-head">
        <h2>${title}</h2>
        <div class="actions small">${actions}</div>
      </div>`
    }
    ${children}
  </section>`;

export const Notice = ({ tone = "plain", children }) =>
  html`<div class="notice ${tone}" role=${tone === "error" ? "alert" : null}>${children}</div>`;

export const Notes = ({ notes, tone = "warning" }) =>
  notes.map((note) => html`<${Notice} tone=${tone}>${inPageWords(note.detail ?? note)}<//>`);

export const Badge = ({ tone = "plain", children }) => html`<span class="badge ${tone}">${children}</span>`;

export const Bullets = ({ items }) =>
  html`<ul>
    ${items.map((item) => html`<li>${inPageWords(item)}</li>`)}
  </ul>`;

/** Its content is made only once it is opened. */
export function Folded({ summary, open = false, children }) {
  const [isOpen, setOpen] = useState(open);
  useLayoutEffect(() => void (open && setOpen(true)), [open]);
  return html`<details open=${isOpen} onToggle=${({ currentTarget }) => setOpen(currentTarget.open)}>
    <summary>${summary}</summary>
    ${isOpen && html`<div class="stack">${children}</div>`}
  </details>`;
}

/** `pairs` is a list of [name, text]. */
export const Facts = ({ pairs }) =>
  pairs.length > 0 &&
  html`<dl class="facts">
    ${pairs.map(
      ([name, text]) =>
        html`<div>
          <dt>${name}</dt>
          <dd>${text}</dd>
        </div>`,
    )}
  </dl>`;

/** `numeric` has the positions of the columns that hold numbers. */
export function Table({ columns, rows, numeric = [], children }) {
  const kind = (at) => (numeric.includes(at) ? "number" : null);
  return html`<div class="scroll" tabindex="0">
    <table>
      <thead>
        <tr>
          ${columns.map((cell, at) => html`<th class=${kind(at)}>${cell}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${rows?.map(
          (row) =>
            html`<tr>
              ${row.map((cell, at) => html`<td class=${kind(at)}>${cell}</td>`)}
            </tr>`,
        )}
        ${children}
      </tbody>
    </table>
  </div>`;
}

/** Buttons of which one is pressed. `options` is a list of [value, label]. */
export const Toggles = ({ label, options, isChosen, choose }) =>
  html`<div class="toggles" role="group" aria-label=${label}>
    ${options.map(
      ([value, text]) =>
        html`<button type="button" aria-pressed=${isChosen(value)} onClick=${() => choose(value)}>
          ${text}
        </button>`,
    )}
  </div>`;

export function Dialog({ title, close, children }) {
  const dialog = useRef();
  useLayoutEffect(() => {
    const [element, opener] = [dialog.current, document.activeElement];
    element.showModal();
    return () => queueMicrotask(() => opener?.focus());
  }, []);
  return html`<dialog ref=${dialog} aria-label=${title} onCancel=${close}>
    <h2>${title}</h2>
    ${children}
  </dialog>`;
}

/** Why something failed, with the way forward where there is one. */
export function Failure({ problem, again = retry, children }) {
  if (!problem) return null;
  const giveKey = async () => (await replaceKey(key.get())) && again();
  return html`<${Notice} tone="error">
    ${children}${refusalInPageWords(problem)}${" "}
    ${problem.isPassing && html`<button type="button" onClick=${() => again()}>Try again</button>`}
    ${problem.status === 401 && html`<button type="button" onClick=${giveKey}>Give a key</button>`}
  <//>`;
}

/**
 * Shows `children(data)` for an answer. While the next is on its way, the last keeps its room unseen, so that
 * the page does not jump. `refused` is shown for a 422 that a form already explains.
 */
export function Answered({ answer: { data, problem, busy }, refused, children }) {
  const shown = useRef();
  if (!busy) shown.current = data && children(data);
  if (problem?.status === 422 && refused) return html`<${Notice} tone="warning">${refused}<//>`;
  if (problem) return html`<${Failure} problem=${problem} />`;
  return html`<div class="stack answered" aria-busy=${busy || null}>${shown.current}</div>`;
}

export function ActionButton({ work, children, ...rest }) {
  const action = useAction(work);
  return html`<button type="button" aria-busy=${action.busy || null} onClick=${() => action.run()} ...${rest}>
      ${children}
    </button>
    ${action.problem && html`<span class="error-text" role="alert">${inPageWords(action.problem.message)}</span>`}`;
}

export const Download = ({ name, url, body, children }) =>
  html`<${ActionButton} work=${async () => saveFile(name, await fetchFile(url, { body }))}>${children}<//>`;

/** `url` is a plot route that ends in `?` or `&`. */
export const ImageDownloads = ({ name, url, body }) =>
  ["pdf", "svg", "png"].map(
    (format) =>
      html`<${Download} name="${name}.${format}" url="${url}format=${format}" body=${body}
        >${format.toUpperCase()}<//
      >`,
  );

/** Deleting cannot be undone by Back, so it asks first. */
export function Delete({ what, work }) {
  const [isAsking, setAsking] = useState(false);
  const close = () => setAsking(false);
  return html`<button type="button" aria-label="Delete ${what}" onClick=${() => setAsking(true)}>
      Delete
    </button>
    ${
      isAsking &&
      html`<${Dialog} title="Delete ${what}?" close=${close}>
        <p class="muted">This cannot be undone.</p>
        <div class="actions">
          <button type="button" onClick=${close}>Keep it</button>
          <${ActionButton} class="danger" work=${() => work().then(close)}>Delete it<//>
        </div>
      <//>`
    }`;
}
