// A stored list, a page at a time, kept up to date.

import { useAnswer } from "../lib/answers.js";
import { query } from "../lib/api.js";
import { html, useState } from "../lib/ui.js";
import { isActive } from "./job.js";
import { Answered } from "./parts.js";

const PAGE = 6;
const [BUSY_POLL_MS, IDLE_POLL_MS] = [400, 5000];

/** `name` is the list's, as in `v1/jobs`. `children` gets the page's entries. Only `asksForKey` asks unbidden. */
export function Pages({ name, filter, asksForKey, children }) {
  const [cursors, setCursors] = useState([]);
  const url = `v1/${name}?${query({ ...filter, limit: PAGE, cursor: cursors.at(-1) })}`;
  const again = (page) => (page[name].some(isActive) ? BUSY_POLL_MS : IDLE_POLL_MS);
  const answer = useAnswer(url, { quiet: !asksForKey, list: true, again });
  const turn = (label, next) =>
    html`<button type="button" onClick=${() => setCursors(next)}>${label}</button>`;
  return html`<${Answered} answer=${answer}>
    ${(page) =>
      html`${page[name].length ? children(page[name]) : html`<p class="muted">There are none yet.</p>`}
        <div class="actions small">
          ${cursors.length > 0 && turn("Newer", cursors.slice(0, -1))}
          ${page.next_cursor && turn("Older", [...cursors, page.next_cursor])}
        </div>`}
  <//>`;
}
