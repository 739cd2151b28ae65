// Writing one recording's changes to the database, and holding on to them until that has worked.
//
// Leaving the page can abort a transaction. So a change of text first goes into a write-ahead log
// in localStorage, which is synchronous. The recording's next owner applies what is left there.

import { warn, withdraw } from "../banner.js";
import * as database from "./database.js";
import { tell } from "./tabs.js";

const logKey = (id) => `unsaved ${id}`;

export const discardLog = (id) => localStorage.removeItem(logKey(id));

/** The patch that the last owner could not write, if there is one. */
export function loggedPatch({ id, revision }) {
  const patch = JSON.parse(localStorage.getItem(logKey(id)));
  return patch?.record.revision > revision ? patch : undefined;
}

export class Saver {
  #record; // only while it is unsaved
  #after; // the revision that is stored
  #pending = { segments: new Map(), audio: new Map() };
  #writing;
  hasFailed = false;

  constructor(id) {
    this.id = id;
  }

  get isSaved() { return !this.#record; }

  /** Takes a patch, as `database.write` does. Its values must not be changed afterwards. */
  save(patch) {
    if (!this.#record) this.#after = patch.record.revision - 1;
    this.#record = patch.record;
    for (const [name, pending] of Object.entries(this.#pending)) {
      for (const [key, value] of patch[name]) pending.set(key, value);
    }
    if (patch.record.revision) this.#log(); // a new recording has nothing to apply a log to
    this.flush();
  }

  /** Resolves when all is written, or writing has failed. */
  flush() {
    if (!this.#record) return this.#writing; // any log is then another tab's
    this.#writing ??= this.#write().finally(() => {
      this.#writing = undefined;
      if (this.#record && !this.hasFailed) this.flush();
    });
    return this.#writing;
  }

  discard() {
    this.#record = undefined;
    withdraw(this);
    return this.#writing;
  }

  #patch() {
    return { record: this.#record, segments: [...this.#pending.segments], audio: [...this.#pending.audio] };
  }

  #log() {
    try {
      localStorage.setItem(logKey(this.id), JSON.stringify({ ...this.#patch(), audio: [] }));
    } catch { // it is full, and the change goes to the database all the same
    }
  }

  async #write() {
    while (this.#record) {
      const patch = this.#patch();
      try {
        await database.write(patch);
      } catch (error) {
        return this.#fail(error);
      }
      for (const [name, pending] of Object.entries(this.#pending)) {
        for (const [key, value] of patch[name]) if (pending.get(key) === value) pending.delete(key);
      }
      if (this.#record === patch.record) this.#record = undefined;
      tell("saved", this.id, { patch: { ...patch, after: this.#after } });
      this.#after = patch.record.revision;
    }
    discardLog(this.id);
    this.hasFailed = false;
    withdraw(this);
  }

  #fail(error) {
    const cause = error?.name === "QuotaExceededError"
      ? "This browser's storage is full, so your work is not saved. Delete a recording, or download this one."
      : `This browser cannot save your work (${error?.name}). Download it before you leave.`;
    this.hasFailed = true;
    warn(cause, { "Try again": () => this.flush() }, this);
  }
}
