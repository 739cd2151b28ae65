// Recordings and their audio, kept in the browser so that a reload loses nothing.

import { warn } from "./dom.js";

const VERSION = 1;
const otherTabs = new BroadcastChannel("plait");

const database = new Promise((resolve, reject) => {
  const opening = indexedDB.open("plait", VERSION);
  opening.onupgradeneeded = () => {
    opening.result.createObjectStore("recordings", { keyPath: "id" });
    opening.result.createObjectStore("audio"); // pieces, by [id, number]
  };
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

async function transact(name, mode, ask) {
  try {
    const transaction = (await database).transaction(name, mode);
    const asked = ask(transaction.objectStore(name));
    transaction.commit(); // at once, in case the page is about to close
    return await new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve(asked.result);
      transaction.onabort = () => reject(transaction.error);
    });
  } catch (error) {
    warn(`This browser cannot keep your work (${error.name}). Download it before you leave.`);
  }
}

const piecesOf = (id) => IDBKeyRange.bound([id, 0], [id, Infinity]);

export const all = async () => (await transact("recordings", "readonly", (s) => s.getAll())) ?? [];
export const load = (id) => transact("recordings", "readonly", (s) => s.get(id));
export const loadAudio = async (id) =>
  (await transact("audio", "readonly", (s) => s.getAll(piecesOf(id)))) ?? [];
export const saveAudio = (id, number, blob) =>
  transact("audio", "readwrite", (s) => s.put(blob, [id, number]));

export async function save(recording) {
  await transact("recordings", "readwrite", (s) => s.put(recording));
  otherTabs.postMessage(recording.id);
}

export async function remove(id) {
  await transact("recordings", "readwrite", (s) => s.delete(id));
  await transact("audio", "readwrite", (s) => s.delete(piecesOf(id)));
  otherTabs.postMessage(id);
}

export function onChangeElsewhere(listener) {
  otherTabs.onmessage = ({ data }) => listener(data);
}
