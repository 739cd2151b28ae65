// One recording: its audio, its transcript, and keeping both.

import { wav } from "./microphone.js";
import * as store from "./store.js";
import { empty } from "./transcript.js";

export class Recording {
  /** Audio from the microphone has a `rate`, and is kept as raw pieces. A file is one piece. */
  constructor({ id, name, created, languages = [], rate, transcript = empty() }, pieces = []) {
    this.created = created ?? Date.now();
    this.id = id ?? `${this.created}-${crypto.getRandomValues(new Uint32Array(1))}`;
    Object.assign(this, { name, languages, rate, transcript, pieces });
    this.order = [...languages]; // in which languages get their colours
  }

  static async load(id) {
    const stored = await store.load(id);
    if (!stored) return undefined;
    const recording = new Recording(stored, await store.loadAudio(id));
    if (stored.rate) recording.transcript.duration = recording.pcm().size / 2 / stored.rate;
    return recording;
  }

  get stem() {
    return this.name.replace(/\.\w+$/, "");
  }

  /** The time up to which it has been transcribed. */
  get reached() {
    return this.transcript.segments.at(-1)?.end ?? 0;
  }

  pcm(from = 0) {
    return new Blob(this.pieces).slice(2 * Math.round(from * this.rate));
  }

  audio(from = 0) {
    if (this.rate) return wav(this.pcm(from), this.rate, this.name);
    return this.pieces.length ? new File(this.pieces, this.name, { type: this.pieces[0].type }) : undefined;
  }

  addAudio(blob) {
    return store.saveAudio(this.id, this.pieces.push(blob) - 1, blob);
  }

  save() {
    const { id, name, created, languages, rate, transcript } = this;
    return store.save({ id, name, created, languages, rate, transcript });
  }
}
