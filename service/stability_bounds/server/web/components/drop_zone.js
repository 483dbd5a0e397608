// Takes a file that is dropped or chosen.

import { store } from "../lib/store.js";
import { html, useLayoutEffect, useRef } from "../lib/ui.js";

const takers = new Map();
const target = store(null);

/** A file that missed every zone would replace the page, so the nearest zone takes it. */
function zoneFor({ target: element, clientY }) {
  const distance = (zone) => {
    const { top, bottom } = zone.getBoundingClientRect();
    return zone.contains(element) ? -1 : Math.max(top - clientY, clientY - bottom, 0);
  };
  return [...takers.keys()].sort((one, other) => distance(one) - distance(other))[0];
}

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files") || !takers.size) return;
    event.preventDefault();
    const zone = zoneFor(event);
    target.set(type === "dragover" ? zone : null);
    if (type === "drop") takers.get(zone).current(event.dataTransfer.files[0]);
  });
}

export function DropZone({ take, title, children }) {
  const [zone, latest] = [useRef(), useRef()];
  latest.current = take;
  const isOver = target.use() !== null && target.get() === zone.current;

  useLayoutEffect(() => {
    const element = zone.current;
    takers.set(element, latest);
    return () => takers.delete(element);
  }, []);

  function onChange({ currentTarget }) {
    if (currentTarget.files.length) take(currentTarget.files[0]);
    currentTarget.value = ""; // so that the same file, saved again, counts as a change
  }

  return html`<label ref=${zone} class="drop ${isOver ? "over" : ""}">
    <input class="unseen" type="file" onChange=${onChange} /><b>${title}</b
    ><span class="muted">${children}</span>
  </label>`;
}
