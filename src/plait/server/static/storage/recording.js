// One recording: its audio, its transcript, and keeping both.
//
// Only the tab that owns it may change it. Other tabs follow the patches that the owner has saved.
// Records and segments are never changed in place, so a view can tell by identity what is new.

import { warn } from "../banner.js";
import { emptyTranscript, languagesOf } from "../model/transcript.js";
import { wav } from "../wav.js";
import * as database from "./database.js";
import { toStored } from "./records.js";
import { discardLog, loggedPatch, Saver } from "./saver.js";
import { forgetSetting } from "./settings.js";
import { claim, listen, tell } from "./tabs.js";

const loaded = new Map(); // by id, so that this tab has one object for each
const listeners = [];
const EXTENSION = /\.\w+$/;

export class Recording {
  #saver;
  #release; // gives up the ownership
  #claiming;
  #users = 0;
  record; // as records.js describes it
  segments;
  pieces;
  job; // what the server is doing for it, if anything
  isDeleted = false;

  constructor(stored) {
    this.#take(stored);
    this.#saver = new Saver(this.id);
    loaded.set(this.id, this);
  }

  static onChange(listener) { listeners.push(listener); }
  static get loaded() { return [...loaded.values()]; }

  static async create({ transcript = emptyTranscript(), ...fields }, pieces = []) {
    const created = Date.now();
    const id = `${created}-${crypto.getRandomValues(new Uint32Array(1))}`;
    const release = await claim(id);
    const { record, segments } = toStored({ id, created, transcript, ...fields });
    const recording = new Recording({ record, segments, pieces });
    recording.#release = release;
    recording.#saver.save({ record, segments: segments.map((s) => [s.id, s]), audio: [...pieces.entries()] });
    return recording;
  }

  /** It is owned if no other tab has it. */
  static async load(id) {
    if (loaded.has(id)) return loaded.get(id);
    const release = await claim(id);
    const stored = await database.load(id);
    const recording = loaded.get(id) ?? (stored && new Recording(stored));
    if (!recording) release?.();
    else if (release) recording.#becomeOwner(release, stored);
    return recording;
  }

  /** Newest first, with those that could not be saved. */
  static async records() {
    const stored = (await database.loadRecords().catch(() => [])).filter(({ id }) => !loaded.has(id));
    return [...stored, ...Recording.loaded.map(({ record }) => record)].sort((a, b) => b.created - a.created);
  }

  get id() { return this.record.id; }
  get rate() { return this.record.rate; }
  get title() { return titleOf(this.record); }
  get audioName() { return audioNameOf(this.record); }
  get stem() { return this.audioName.replace(EXTENSION, ""); }
  get isOwned() { return Boolean(this.#release); }
  get hasFailedToSave() { return this.#saver.hasFailed; }
  get transcript() { return { ...this.record.transcript, duration: this.duration, segments: this.segments }; }

  get duration() {
    if (!this.rate) return this.record.transcript.duration;
    return this.pieces.reduce((sum, { size }) => sum + size, 0) / 2 / this.rate;
  }

  /** A recording stays loaded, and owned, while the screen or a job uses it. */
  use() {
    this.#users++;
  }

  async stopUsing() {
    this.#users--;
    await this.#saver.flush();
    if (this.#users || !this.#saver.isSaved) return;
    if (loaded.get(this.id) === this) loaded.delete(this.id);
    this.#giveUp();
  }

  /** Resolves to whether this tab owns it. `insist` asks the present owner to hand it over. */
  async own(options) {
    await this.#claiming;
    this.#claiming = this.isOwned || claim(this.id, options).then(async (release) => {
      const stored = release && (await database.load(this.id));
      if (stored && loaded.get(this.id) === this) this.#becomeOwner(release, stored);
      else release?.();
    });
    await this.#claiming;
    return this.isOwned;
  }

  retrySaving() {
    return this.#saver.flush();
  }

  set(fields, transcriptFields) {
    this.#change({ ...fields, transcript: { ...this.record.transcript, ...transcriptFields } });
  }

  /**
   * Make splices in turn, each `{ index, count, segments }`, as one change together with `fields`.
   * Returns the splices that undo it.
   */
  splice(splices, fields) {
    const [list, changed] = [[...this.segments], new Map()];
    let { nextId } = this.record;
    const inverses = splices.map(({ index, count, segments }) => {
      const added = segments.map((segment) => (segment.id === undefined ? { ...segment, id: nextId++ } : segment));
      const removed = list.splice(index, count, ...added);
      for (const { id } of removed) changed.set(id, null);
      for (const segment of added) changed.set(segment.id, segment);
      return { index, count: added.length, segments: removed };
    });
    const colours = languagesOf([...changed.values()].filter(Boolean), this.record.colours);
    this.#change({ ...fields, nextId, colours, order: list.map(({ id }) => id) }, { segments: [...changed] });
    return inverses.reverse();
  }

  addAudio(blob) {
    this.#change({}, { audio: [[this.pieces.length, blob]] });
  }

  replaceAudio(file) {
    this.#change({ name: file.name }, { audio: [[0, file], [database.PLAYABLE, null]] });
  }

  async remove() {
    this.job?.stop();
    this.#forget();
    await this.#saver.discard();
    await database.remove(this.id);
    discardLog(this.id);
    forgetSetting(`place ${this.id}`);
    tell("deleted", this.id);
  }

  pcm(from = 0) {
    return new Blob(this.pieces).slice(2 * Math.round(from * this.rate));
  }

  /** Only audio from the microphone can be cut here. */
  audio(from = 0) {
    if (this.rate) return wav(this.pcm(from), this.rate, this.audioName);
    return this.pieces.length ? new File(this.pieces, this.audioName, { type: this.pieces[0].type }) : undefined;
  }

  /** The fields that give the server the audio. A reopened transcript may name its track. */
  upload(from = 0) {
    if (this.rate) return { file: this.audio(from) };
    return this.pieces.length ? { file: this.audio(), track: this.record.transcript.track ?? "", start: from } : {};
  }

  notify() {
    for (const listener of listeners) listener(this);
  }

  #change(fields, { segments = [], audio = [] } = {}) {
    if (this.isDeleted) return;
    if (!this.isOwned) throw new Error("This recording is open in another tab.");
    const record = { ...this.record, ...fields, revision: this.record.revision + 1 };
    if (this.rate) record.transcript = { ...record.transcript, duration: this.duration };
    this.#saver.save({ record, segments, audio });
    this.#apply({ record, segments, audio });
  }

  #apply({ record, segments, audio }) {
    const byId = new Map([...this.segments.map((segment) => [segment.id, segment]), ...segments]);
    for (const [number, blob] of audio) if (blob) this.pieces = Object.assign([...this.pieces], { [number]: blob });
    [this.record, this.segments] = [record, record.order.map((id) => byId.get(id))];
    this.notify();
  }

  #take({ record, segments, pieces }) {
    const byId = new Map(segments.map((segment) => [segment.id, segment]));
    [this.record, this.segments, this.pieces] = [record, record.order.map((id) => byId.get(id)), pieces];
  }

  #becomeOwner(release, stored) {
    this.#release = release;
    if (stored.record.revision !== this.record.revision) this.#take(stored);
    const patch = loggedPatch(this.record);
    if (!patch) return this.notify();
    this.#saver.save(patch);
    this.#apply(patch);
  }

  #giveUp() {
    this.#release?.();
    this.#release = undefined;
  }

  #forget() {
    this.isDeleted = true;
    loaded.delete(this.id);
    this.#giveUp();
    this.notify();
  }

  async #handOver() {
    if (this.job || this.hasFailedToSave) return tell("kept", this.id);
    const release = this.#release;
    this.#release = undefined; // so that nothing more is typed
    this.notify();
    await this.#saver.flush();
    if (this.#saver.isSaved) return release();
    this.#release = release;
    this.notify();
    tell("kept", this.id);
  }

  /** A patch fits only if none was missed, as one can be while the recording is loading. */
  async #follow(patch) {
    if (patch.record.revision <= this.record.revision) return;
    if (!navigator.locks) this.#giveUp(); // it was too slow to answer the tab that has taken over
    if (this.isOwned) return;
    if (patch.after === this.record.revision) return this.#apply(patch);
    const stored = await database.load(this.id);
    if (!stored || this.isOwned || stored.record.revision <= this.record.revision) return;
    this.#take(stored);
    this.notify();
  }

  static {
    listen(({ type, id, patch }) => {
      const recording = loaded.get(id);
      if (!recording) return;
      if (type === "saved") recording.#follow(patch);
      if (type === "inquiry" && recording.isOwned) tell("kept", id);
      if (type === "handover" && recording.isOwned) recording.#handOver();
      if (type === "deleted") {
        warn(`${recording.title} was deleted in another tab.`);
        recording.#forget();
      }
    });
  }
}

export const titleOf = ({ title, name }) => title ?? name;

/** The name under which the audio is downloaded, and by which the other downloads link to it. */
export function audioNameOf({ title, name }) {
  const [extension = ""] = name.match(EXTENSION) ?? [];
  const safe = (title ?? name).replace(/[\\/:*?"<>|]/g, "-");
  return safe.endsWith(extension) ? safe : safe + extension;
}
