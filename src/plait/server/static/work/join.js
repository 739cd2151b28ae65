// Joining newly recognised words to those that a recording already has.
//
// A word's end is an estimate. Audio that is cut there starts with the rest of the word, for which
// Whisper invents text. So recognition resumes earlier, and what it hears again is dropped, as
// with the overlapping chunks of pipeline/chunks.py and pipeline/segments.py.

import { later, letters, middle, withWords } from "../model/transcript.js";

const OVERLAP = 4; // seconds
const SAME_WORD = 0.5; // seconds by which two alignments of one word may differ

/** Takes the server's events for the recording's audio from `start` on, with times from there. */
export class Join {
  #recording;
  #previous; // the last word from before the join, until a new word has followed it
  #latest; // the last new word
  isMidSentence = false; // the next segment goes on with the sentence of the last

  constructor(recording) {
    this.#recording = recording;
    this.#previous = recording.record.lastWord;
    this.end = recording.record.lastWord?.end ?? 0; // of what was transcribed before
    this.start = Math.max(0, this.end - OVERLAP);
  }

  /** The words that follow the join, at their times in the recording. */
  newWords(words) {
    const shifted = words.map((word) => later(word, this.start));
    const previous = this.#previous;
    if (!previous) return shifted;
    // The last word is found again by its text, or failing that by its time.
    const distance = (word) => Math.abs(word.end - previous.end);
    const [same] = shifted
      .filter((word) => distance(word) < SAME_WORD && letters(word) === letters(previous))
      .sort((one, other) => distance(one) - distance(other));
    const last = same ?? shifted.findLast((word) => middle(word) < previous.end);
    return shifted.slice(shifted.indexOf(last) + 1).map((word) =>
      ({ ...word, start: Math.max(word.start, previous.end), end: Math.max(word.end, previous.end) }));
  }

  /** Returns the segment that was added or lengthened, if any of the words were new. */
  addSegment(event) {
    const words = this.newWords(event.words);
    if (!words.length) return undefined;
    const { segments, record } = this.#recording;
    const last = segments.at(-1);
    const continues = this.isMidSentence && this.#latest && last?.words.at(-1) === this.#latest && !last.isCorrected;
    const segment = continues
      ? { ...withWords({ ...last, translation: undefined }, [...last.words, ...words]), id: last.id }
      : withWords(event, words);
    const [count, lastWord] = [continues ? 1 : 0, words.at(-1)];
    const transcript = { ...record.transcript, duration: Math.max(record.transcript.duration, lastWord.end) };
    this.#recording.splice([{ index: segments.length - count, count, segments: [segment] }], { lastWord, transcript });
    [this.#previous, this.#latest, this.isMidSentence] = [undefined, lastWord, false];
    return this.#recording.segments.at(-1);
  }

  /** Add a notice, or replace the shorter one that it has grown from. */
  addNotice(event) {
    const { start, end, message, kind } = later(event, this.start);
    const isInOverlap = start < end && end < this.end + SAME_WORD;
    if (this.end && isInOverlap) return;
    const others = this.#recording.transcript.notices
      .filter((old) => Math.abs(old.start - start) > 0.01 || old.message !== message);
    this.#recording.set({}, { notices: [...others, { start, end, message, kind }] });
  }

  finish({ partial = false }) {
    this.#recording.set({ isFinished: true }, { partial });
  }
}
