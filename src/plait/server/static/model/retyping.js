// From a segment's new text to its words, at once and with no server.
//
// Words that were not touched stay as they are. The others get estimated times and languages, which
// hold until the server has aligned and tagged them.

import { bounds, letters, rounded, separator, TYPED } from "./transcript.js";
import { likelyLanguage } from "./writing.js";

const WORD_SECONDS = 0.4; // what a new word takes from a pause
const UNSPACED = ["Han", "Hira", "Kana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"]
  .map((script) => `\\p{sc=${script}}`).join("") + "ーｰ〆";
const TOKEN = new RegExp(String.raw`[\p{Ps}\p{Pi}]*[${UNSPACED}]+[\p{M}\p{P}]*|[^\s${UNSPACED}]+`, "gu");
const WORD_EDGE = new RegExp(
  String.raw`(?<!\S)|(?!\S)|(?<=[${UNSPACED}]\p{P}*)(?![\p{M}\p{P}])|(?=[${UNSPACED}])(?!\p{M})`, "uy");

/** `room` is the time that the segment may grow into, and `languages` are the recording's. */
export function retyped(segment, text, room, languages) {
  const { words } = segment;
  const { first, last, from, to } = touched(segment, text);
  const tokens = [...text.slice(from, to).matchAll(TOKEN)].map(([token]) => ({ text: token }));
  const old = words.slice(first, last);
  const result = words.slice(0, first);
  let [token, word] = [0, 0];
  for (const [nextToken, nextWord] of [...commonSubsequence(tokens, old), [tokens.length, old.length]]) {
    const place = { before: result.at(-1), after: words[first + nextWord], segment, room, languages };
    result.push(...typedWords(tokens.slice(token, nextToken), old.slice(word, nextWord), place));
    if (tokens[nextToken]) result.push(respelled(old[nextWord], tokens[nextToken].text));
    [token, word] = [nextToken + 1, nextWord + 1];
  }
  const spaced = withSpacing({ text, words: [...result, ...words.slice(last)] });
  return {
    ...segment,
    text,
    words: spaced,
    start: Math.min(segment.start, spaced[0]?.start ?? Infinity),
    end: Math.max(segment.end, spaced.at(-1)?.end ?? 0),
    needsAlignment: spaced.some(({ isTyped }) => isTyped),
  };
}

/** The old words from `first` to `last` have become the new text from `from` to `to`. */
function touched(segment, text) {
  const { text: old, words, needsAlignment } = segment;
  const [most, growth] = [Math.min(old.length, text.length), text.length - old.length];
  let [prefix, suffix] = [0, 0];
  while (prefix < most && old[prefix] === text[prefix]) prefix++;
  while (prefix + suffix < most && old.at(-1 - suffix) === text.at(-1 - suffix)) suffix++;
  const offsets = bounds(segment);
  // A run of words that are still estimates shares its time anew.
  const isFixed = (index) => !(needsAlignment && words[index].isTyped);
  const first = 1 + offsets.findLastIndex(([, end], i) => end <= prefix && isEdge(text, end) && isFixed(i));
  const next = offsets.findIndex(([start], i) =>
    start >= old.length - suffix && isEdge(text, start + growth) && isFixed(i));
  const [last, to] = next < 0 ? [words.length, text.length] : [next, offsets[next][0] + growth];
  return { first, last, from: offsets[first - 1]?.[1] ?? 0, to };
}

function isEdge(text, offset) {
  WORD_EDGE.lastIndex = offset;
  return WORD_EDGE.test(text);
}

/** Pairs of indices of the tokens and the words that have the same letters. */
function commonSubsequence(tokens, words) {
  const keys = tokens.map(letters);
  const isSettled = (word) => !word.isTyped || word.isLabelled;
  const others = words.map((word) => (isSettled(word) && letters(word)) || undefined);
  const lengths = [...keys, 0].map(() => new Uint16Array(others.length + 1));
  for (let i = keys.length - 1; i >= 0; i--) {
    for (let j = others.length - 1; j >= 0; j--) {
      lengths[i][j] = keys[i] === others[j] ? lengths[i + 1][j + 1] + 1 : Math.max(lengths[i + 1][j], lengths[i][j + 1]);
    }
  }
  const pairs = [];
  for (let [i, j] = [0, 0]; i < keys.length && j < others.length;) {
    if (keys[i] === others[j]) pairs.push([i++, j++]);
    else if (lengths[i + 1][j] >= lengths[i][j + 1]) i++;
    else j++;
  }
  return pairs;
}

/** A word whose case or punctuation has changed is a person's, but it sounds the same. */
function respelled(word, text) {
  if (text === word.text) return word;
  const [[opening], [closing]] = [text.match(/^\p{P}*/u), text.match(/\p{P}*$/u)];
  const native = word.native && opening + word.native.replace(/^\p{P}+|\p{P}+$/gu, "") + closing;
  return { ...word, text, confidence: TYPED, parts: undefined, native };
}

/** As many words as they replace keep those words' times. Otherwise they share the time that is free. */
function typedWords(tokens, replaced, { before, after, segment, room, languages }) {
  const floor = before?.end ?? room[0];
  const ceiling = Math.max(floor, after?.start ?? room[1]);
  const earliest = replaced[0]?.start ?? before?.end ?? segment.start;
  const needed = Math.max((replaced.at(-1)?.end ?? earliest) - earliest, WORD_SECONDS * tokens.length);
  const end = Math.max(floor, Math.min(ceiling, earliest + needed));
  const start = Math.max(floor, end - needed);
  const time = (index) => rounded(start + ((end - start) * index) / tokens.length);
  return tokens.map(({ text }, index) => {
    const paired = tokens.length === replaced.length ? replaced[index] : undefined;
    const nearby = [paired ?? replaced[0], before, after].map((word) => word?.language);
    const language = likelyLanguage(text, [...nearby, ...languages]);
    const times = { start: paired?.start ?? time(index), end: paired?.end ?? time(index + 1) };
    return { text, ...times, language, confidence: TYPED, isTyped: true };
  });
}

/** A word is attached if the text has no space where the words alone would get one. */
function withSpacing(segment) {
  const offsets = bounds(segment);
  return segment.words.map((word, index, words) => {
    const { attached, ...loose } = word;
    const isAttached = index > 0 && offsets[index][0] === offsets[index - 1][1] && separator(words[index - 1], loose) !== "";
    if (isAttached === Boolean(attached)) return word;
    return isAttached ? { ...loose, attached: true } : loose;
  });
}
