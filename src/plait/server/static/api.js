// Talking to the server.

import { $ } from "./dom.js";

let key = sessionStorage.getItem("key") ?? "";
let keyDialog; // a promise of whether a key was entered, while the dialog is open

export class ServerError extends Error {
  constructor({ message, code }) {
    super(message);
    this.code = code;
  }
}

const lost = () => new ServerError({ message: "The connection to the server is lost.", code: "lost" });
const locked = () => new ServerError({ message: "The server needs its API key.", code: "invalid_api_key" });
const bytes = (text) => [...new TextEncoder().encode(text)];

/** Work in the background sets `mayAskForKey` to false, as a dialog would take the user's typing. */
export async function request(path, fields, { signal, mayAskForKey = true } = {}) {
  const body = fields && new FormData();
  for (const [name, value] of Object.entries(fields ?? {})) body.append(name, value);
  const headers = key ? { Authorization: `Bearer ${String.fromCharCode(...bytes(key))}` } : {};
  const response = await fetch(path, { method: body ? "POST" : "GET", body, headers, signal })
    .catch((error) => Promise.reject(signal?.aborted ? error : lost()));
  if (response.ok) return response;
  if (response.status === 401) {
    if (!(mayAskForKey && (await askForKey()))) throw locked();
    return request(path, fields, { signal });
  }
  const answer = await response.json().catch(() => ({}));
  throw answer.error ? new ServerError(answer.error) : lost();
}

/** The server's events, up to the one that says that they are complete. */
export async function* events(path, fields, job) {
  const { signal } = job;
  const response = await request(path, fields, { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  while (true) {
    const { value, done } = await reader.read()
      .catch((error) => Promise.reject(signal.aborted ? error : lost()));
    if (done) throw lost();
    job.heardAt = Date.now();
    const messages = (rest + value).split("\n\n");
    rest = messages.pop();
    for (const message of messages) {
      const event = JSON.parse(message.slice("data: ".length));
      if (event.error) throw new ServerError(event.error);
      yield event;
      if (event.type === "done") return;
    }
  }
}

export function liveSocket(fields) {
  const url = new URL(`v1/live?${new URLSearchParams(fields)}`, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const hex = bytes(key).map((byte) => byte.toString(16).padStart(2, "0")).join("");
  return new WebSocket(url, key ? ["plait", `key.${hex}`] : []);
}

export function askForKey() {
  keyDialog ??= new Promise((resolve) => {
    $("#wrong-key").hidden = !key;
    $("#key").value = $("#unlock").returnValue = "";
    $("#unlock").showModal();
    $("#unlock").addEventListener("close", ({ target }) => {
      keyDialog = undefined;
      if (target.returnValue) sessionStorage.setItem("key", (key = $("#key").value.trim()));
      resolve(Boolean(target.returnValue));
    }, { once: true });
  });
  return keyDialog;
}
