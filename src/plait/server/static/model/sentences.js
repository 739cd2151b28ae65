// Splitting, joining and adding segments. One without an `id` gets a new one when it is stored.

import { bounds, separator } from "./transcript.js";

const NEW_SECONDS = 15; // the most of a pause that a new sentence is given
const OVERLAP_SECONDS = 3; // what it is given where there is no pause

/** An empty sentence at `start`, in the voice of its neighbour. `ceiling` is where the next begins. */
export function emptySentence({ channel, speaker }, start, ceiling) {
  const end = ceiling - start > 0.3 ? Math.min(ceiling, start + NEW_SECONDS) : start + OVERLAP_SECONDS;
  return { start, end, text: "", channel, speaker, words: [] };
}

/** The part of a segment with its words from `first` to `last`. A translation cannot be divided. */
export function part(segment, first, last) {
  const words = segment.words.slice(first, last);
  if (words.length === segment.words.length) return segment;
  const offsets = bounds(segment);
  return {
    ...segment,
    id: first ? undefined : segment.id,
    start: first ? words[0].start : segment.start,
    end: last < segment.words.length ? words.at(-1).end : segment.end,
    text: segment.text.slice(offsets[first][0], offsets[last - 1][1]),
    translation: undefined,
    words: words.map(({ attached, ...word }, index) => (index && attached ? { ...word, attached } : word)),
  };
}

/** Two segments, of the words before `offset` and of the rest. One of them may be empty. */
export function split(segment, offset, [floor, ceiling]) {
  const { words } = segment;
  const count = bounds(segment).filter(([first]) => first < offset).length;
  if (count === words.length) return [segment, emptySentence(segment, (words.at(-1) ?? segment).end, ceiling)];
  if (count) return [part(segment, 0, count), part(segment, count, words.length)];
  const { start } = words[0];
  return [emptySentence(segment, Math.max(floor, start - NEW_SECONDS), start), segment];
}

/** One segment of two, and the offset at which the second begins in it. */
export function joined(first, second) {
  if (!first.words.length) return [second, 0];
  if (!second.words.length) return [first, first.text.length];
  const opening = first.text.trimEnd() + separator(first.words.at(-1), second.words[0]);
  const floor = first.words.at(-1).end; // the two may have overlapped
  const rest = second.words.map((word) => ({ ...word, start: Math.max(floor, word.start), end: Math.max(floor, word.end) }));
  const segment = {
    ...first,
    end: Math.max(first.end, second.end),
    text: opening + second.text.trimStart(),
    translation: first.translation && second.translation ? `${first.translation} ${second.translation}` : undefined,
    words: [...first.words, ...rest],
    needsAlignment: first.needsAlignment || second.needsAlignment,
  };
  return [segment, opening.length];
}
