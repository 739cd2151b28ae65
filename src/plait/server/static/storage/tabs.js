// Messages between tabs, and the Web Lock by which one tab at a time owns a recording.

const HANDOVER_MS = 10_000; // for the owner to save its work and let go
const ANSWER_MS = 500; // for an owner to speak up, where there are no locks
const channel = new BroadcastChannel("plait tabs");

export const tell = (type, id, details) => channel.postMessage({ type, id, ...details });

export function listen(listener, signal) {
  channel.addEventListener("message", ({ data }) => listener(data), { signal });
}

/**
 * Resolves to a function that gives the recording up again, or to undefined if another tab keeps it.
 * With `insist`, that tab is asked to hand it over. It answers "kept" if it will not.
 */
export async function claim(id, { insist = false } = {}) {
  const waiting = new AbortController();
  listen((message) => message.id === id && message.type === "kept" && waiting.abort(), waiting.signal);
  if (insist || !navigator.locks) tell(insist ? "handover" : "inquiry", id);
  const signal = AbortSignal.any([waiting.signal, AbortSignal.timeout(HANDOVER_MS)]);
  const release = await (navigator.locks ? lock(id, insist ? { signal } : { ifAvailable: true }) : unanswered(signal));
  waiting.abort();
  return release;
}

function lock(id, options) {
  return new Promise((resolve) => {
    const hold = (held) => (held ? new Promise((release) => resolve(release)) : resolve());
    navigator.locks.request(id, options, hold).catch(() => resolve());
  });
}

/** Browsers have locks only on secure pages: localhost, and HTTPS. */
async function unanswered(signal) {
  await new Promise((resolve) => setTimeout(resolve, ANSWER_MS));
  return signal.aborted ? undefined : () => {};
}
