// The browser's IndexedDB, which keeps the recordings.

import { warn, withdraw } from "../banner.js";
import { fromVersion1 } from "./records.js";

const VERSION = 2;
const STORES = ["recordings", "segments", "audio"];
export const PLAYABLE = "playable"; // in the place of a piece's number

const database = new Promise((resolve, reject) => {
  const opening = indexedDB.open("plait", VERSION);
  opening.onupgradeneeded = ({ oldVersion }) => upgrade(opening, oldVersion);
  opening.onblocked = () =>
    warn("Close or reload plait's other tabs. They have an older version of the page.", {}, "upgrade");
  opening.onerror = () => reject(opening.error);
  opening.onsuccess = ({ target: { result } }) => {
    withdraw("upgrade");
    result.onversionchange = () => result.close();
    resolve(result);
  };
});

/** It is one transaction, so an upgrade that fails leaves the old version whole. */
function upgrade({ result: database, transaction }, oldVersion) {
  if (oldVersion < 1) {
    database.createObjectStore("recordings", { keyPath: "id" });
    database.createObjectStore("audio"); // by [recording's id, piece's number]
  }
  const store = database.createObjectStore("segments"); // by [recording's id, segment's id]
  transaction.objectStore("recordings").openCursor().onsuccess = ({ target: { result: cursor } }) => {
    if (!cursor) return;
    const { record, segments } = fromVersion1(cursor.value);
    cursor.update(record);
    for (const segment of segments) store.put(segment, [record.id, segment.id]);
    cursor.continue();
  };
}

/** Resolves to the results of the requests that `work` returns. */
async function transact(mode, work) {
  const transaction = (await database).transaction(STORES, mode);
  const requests = work(Object.fromEntries(STORES.map((name) => [name, transaction.objectStore(name)])));
  transaction.commit(); // at once, in case the page is about to close
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  return requests?.map(({ result }) => result);
}

const numbered = (id, first = 0) => IDBKeyRange.bound([id, first], [id, Infinity]);

export const loadRecords = async () => (await transact("readonly", ({ recordings }) => [recordings.getAll()]))[0];

export async function load(id) {
  const [record, segments, pieces] = await transact("readonly", (stores) =>
    [stores.recordings.get(id), stores.segments.getAll(numbered(id)), stores.audio.getAll(numbered(id))]);
  return record && { record, segments, pieces };
}

export async function loadPlayable(id) {
  return (await transact("readonly", ({ audio }) => [audio.get([id, PLAYABLE])]))[0];
}

/** Only while the recording exists, as any tab may make this copy. */
export async function savePlayable(id, blob) {
  const [count] = await transact("readonly", ({ recordings }) => [recordings.count(id)]);
  if (count) await transact("readwrite", ({ audio }) => void audio.put(blob, [id, PLAYABLE]));
}

/** A patch has the record, and the `segments` and `audio` that differ, as [key, value or null]. */
export const write = (patch) => transact("readwrite", (stores) => {
  stores.recordings.put(patch.record);
  for (const name of ["segments", "audio"]) {
    for (const [key, value] of patch[name]) {
      if (value) stores[name].put(value, [patch.record.id, key]);
      else stores[name].delete([patch.record.id, key]);
    }
  }
});

export const remove = (id) => transact("readwrite", ({ recordings, segments, audio }) => {
  recordings.delete(id);
  segments.delete(numbered(id));
  audio.delete(IDBKeyRange.bound([id, 0], [id, PLAYABLE])); // numbers sort before strings
});
