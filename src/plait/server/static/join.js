// Joining newly recognised words to those that a recording already has.
//
// A word's end is an estimate. Audio that is cut there starts with the rest of the word, for which
// Whisper invents text. So recognition resumes earlier, and what it hears again is dropped, as
// with the overlapping chunks of pipeline/chunks.py and pipeline/segments.py.

import { addNotice, addSegment } from "./changes.js";
import { later } from "./transcript.js";

const OVERLAP = 4; // seconds
const SAME_WORD = 0.5; // seconds by which two alignments of one word may differ

const letters = ({ text }) => text.toLowerCase().replace(/[^\p{L}\p{M}\p{N}]/gu, "");

/** Takes the server's events for the recording's audio from `start` on, with times from there. */
export class Join {
  #recording;
  #previous; // the last word from before the join, until a new word has followed it
  #latest; // the last new word
  isMidSentence = false; // the next segment goes on with the sentence of the last

  constructor(recording) {
    this.#recording = recording;
    this.#previous = recording.lastWord;
    this.end = recording.lastWord?.end ?? 0; // of what was transcribed before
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
    const last = same ?? shifted.findLast(({ start, end }) => (start + end) / 2 < previous.end);
    return shifted.slice(shifted.indexOf(last) + 1).map((word) =>
      ({ ...word, start: Math.max(word.start, previous.end), end: Math.max(word.end, previous.end) }));
  }

  /** Returns the words that were new. */
  addSegment(event) {
    const words = this.newWords(event.words);
    if (!words.length) return words;
    const continues = Boolean(this.#latest && this.isMidSentence);
    this.#recording.apply(addSegment, { ...event, words }, this.#latest ?? this.#previous, continues);
    [this.#previous, this.#latest, this.isMidSentence] = [undefined, words.at(-1), false];
    return words;
  }

  addNotice(event) {
    const notice = later(event, this.start);
    const isInOverlap = notice.start < notice.end && notice.end < this.end + SAME_WORD;
    if (!(this.end && isInOverlap)) this.#recording.apply(addNotice, notice);
  }
}
