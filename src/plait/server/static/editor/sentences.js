// Edits that the browser cannot make, as they reach beyond one sentence.

import { warn } from "../banner.js";
import { recording } from "../current.js";
import { retyped } from "../model/retyping.js";
import { emptySentence, joined, split } from "../model/sentences.js";
import { bounds, roomAround, rounded, startOf, TYPED } from "../model/transcript.js";
import * as player from "../player.js";
import { isCollapsed, returnFocus, select, selectedWords, selection } from "./caret.js";
import { change, replacing, withText } from "./history.js";

/** A sentence is one line, with no control characters. */
export const oneLine = (text) => text.replace(/[\p{Cc}\u00a0\u2028\u2029]/gu, " ");

/** Put text in the place of the selection. Sentences that lose all their text go. */
export function replaceSelection(text) {
  const { from, to } = selection();
  const [first, last] = [from, to].map(({ index }) => recording.segments[index].text);
  const [opening, closing] = [first.slice(0, from.offset) + text, last.slice(to.offset)];
  const segments = from.index === to.index
    ? [withText(from.index, opening + closing)]
    : [withText(from.index, opening), ...(closing.trim() ? [withText(to.index, closing.trimStart())] : [])];
  change([{ index: from.index, count: to.index - from.index + 1, segments }]);
  select({ index: from.index, offset: opening.length });
}

export function splitAtCaret() {
  if (!selection()) return;
  if (!isCollapsed(selection())) replaceSelection("");
  const { index, offset } = selection().from;
  const room = roomAround(recording.transcript, index);
  let segment = recording.segments[index];
  if (bounds(segment).some(([first, last]) => first < offset && offset < last)) {
    segment = retyped(segment, `${segment.text.slice(0, offset)} ${segment.text.slice(offset)}`, room, recording.record.colours);
  }
  change([replacing(index, ...split(segment, offset, room))]);
  select({ index: index + 1, offset: 0 });
}

/** Join the sentence at `index` to the one before it. */
export function joinAt(index) {
  const [first, second] = [recording.segments[index - 1], recording.segments[index]];
  if (second && !first && !second.words.length) {
    change([replacing(index)]);
    return select({ index, offset: 0 });
  }
  if (!first || !second) return;
  if (first.channel !== second.channel && first.words.length && second.words.length) {
    return warn("Sentences from different channels cannot be joined.");
  }
  const [segment, offset] = joined(first, second);
  change([{ index: index - 1, count: 2, segments: [segment] }]);
  select({ index: index - 1, offset });
}

/** Add a sentence that was missed, at the player's position. */
export function addSentence(time = player.position()) {
  const { segments, duration } = recording;
  const index = segments.findLastIndex((segment) => startOf(segment) <= time) + 1;
  const ceiling = segments[index] ? startOf(segments[index]) : duration;
  change([{ index, count: 0, segments: [emptySentence(segments[index - 1] ?? segments[0] ?? {}, rounded(time), ceiling)] }]);
  select({ index, offset: 0 });
}

function changeSelectedWords(changed) {
  change(selectedWords().map(({ index, first, last }) => {
    const segment = recording.segments[index];
    const words = segment.words.map((word, i) => (first <= i && i < last ? { ...word, ...changed, confidence: TYPED } : word));
    return replacing(index, { ...segment, words });
  }));
  returnFocus();
}

export const setLanguage = (language) => changeSelectedWords({ language, parts: undefined, isLabelled: true });

/** A word that a person has approved is no longer in doubt. */
export const approve = () => changeSelectedWords({});
