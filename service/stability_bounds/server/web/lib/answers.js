// Answers of the API, each tied to the request that it answers.

import { address } from "./address.js";
import { call, Problem } from "./api.js";
import { key } from "./key.js";
import { store } from "./store.js";
import { useEffect, useRef, useState } from "./ui.js";

const TYPING_PAUSE_MS = 150;
const OUTAGE_PAUSE_MS = 1000;

const retries = store(0);
const writes = store(0);

/** Asks again for everything on the page that has failed. */
export const retry = () => retries.set(retries.get() + 1);
addEventListener("online", retry);

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Gives `{data, problem, busy}` for this very request, so nothing on the page can belong to an earlier one.
 * A null `url` asks nothing. `again(data)` gives the milliseconds until it is asked again, if it should be.
 * A `list` is asked again whenever the page has changed something stored.
 */
export function useAnswer(url, { body, quiet, again, list } = {}) {
  const question = JSON.stringify([url, body]);
  const [latest, setLatest] = useState({});
  const found = latest.question === question ? latest : {};
  const [retried, written, bearer] = [retries.use(), writes.use(), key.use()];
  const [attempt, setAttempt] = useState(0);

  useEffect(() => {
    if (!found.problem || (found.problem.status === 401 && bearer === null)) return;
    setLatest({});
    setAttempt(attempt + 1);
  }, [retried, bearer]);

  useEffect(() => {
    if (!url) return;
    const controller = new AbortController();
    const { signal } = controller;
    const show = (answer) => signal.aborted || setLatest({ question, ...answer });
    (async () => {
      if (address.get().typingIn) await pause(TYPING_PAUSE_MS);
      for (let data, wait = 0; wait >= 0 && !signal.aborted; await pause(wait)) {
        try {
          show({ data: (data = await call(url, { body, signal, quiet })) });
          wait = again?.(data) || -1;
        } catch (problem) {
          if (signal.aborted) return;
          if (!(problem instanceof Problem)) throw problem;
          const waitsOut = data && problem.isPassing; // a job outlives a restart
          show(waitsOut ? { data, outage: problem } : { problem });
          wait = waitsOut ? OUTAGE_PAUSE_MS : -1;
        }
      }
    })();
    return () => controller.abort();
  }, [question, attempt, list && written]);

  return { ...found, busy: Boolean(url) && !found.question };
}

/**
 * Work that a button starts. It runs once at a time, and its problem is shown only while `subject`, the thing
 * that it was asked about, stays the same. A second press is ignored, but with `queues` the last one runs next.
 */
export function useAction(work, subject, { queues } = {}) {
  const [isRunning, next, latest] = [useRef(false), useRef(), useRef()];
  const [state, setState] = useState({});
  const about = JSON.stringify(subject);
  async function run(...given) {
    if (isRunning.current) return void (next.current = queues && given);
    isRunning.current = true;
    setState({ busy: true });
    try {
      await work(...given);
      setState({});
    } catch (problem) {
      setState({ problem, about, again: () => run(...given) });
      if (!(problem instanceof Problem)) throw problem;
    } finally {
      isRunning.current = false;
      const waiting = next.current;
      next.current = undefined;
      if (waiting) setTimeout(() => latest.current(...waiting));
    }
  }
  latest.current = run;
  return {
    run,
    busy: state.busy,
    ...(state.about === about && { problem: state.problem, again: state.again }),
  };
}

const created = new Map();

/** Calls a route that changes what is stored, and refreshes the page's lists. */
export const write = (url, options) => call(url, options).finally(() => writes.set(writes.get() + 1));

/** It may have been deleted elsewhere. */
export const isStored = (url, id) =>
  call(`${url}/${encodeURIComponent(id)}`).then(
    () => true,
    (problem) => (problem.status === 404 ? false : Promise.reject(problem)),
  );

/** Posts each body once, so that a double click or a second press gives the same job or evaluation. */
export async function createOnce(url, body) {
  const question = JSON.stringify([url, body]);
  if (!created.has(question) || !(await isStored(url, created.get(question))))
    created.set(question, (await write(url, { body })).id);
  return created.get(question);
}

/** Lets the same body be posted again, after the job that it made was stopped. */
export function forgetCreated(id) {
  for (const [question, made] of created) if (made === id) created.delete(question);
}

export const remove = (url, id) => write(`${url}/${encodeURIComponent(id)}`, { method: "DELETE" });
