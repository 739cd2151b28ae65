// Transcripts, in the shape of plait's JSON.
//
// While it is being edited a segment has more: its `text` is as it was typed, it may have no words,
// and `needsAlignment` says that the server has yet to time and tag those that are `isTyped`.
// A word `isLabelled` if a person has set its language.

export const TRANSLATION_FAILED = "translation_failed"; // a NoticeKind of transcript.py
export const UNDETERMINED = "und";
export const TYPED = 1; // the confidence of a word that a person wrote
const DOUBTFUL_BELOW = 0.5; // as in formats/paragraphs.py

const TIGHT = String.raw`[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}ーｰ〆\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f]`;
const ENDS_TIGHT = new RegExp(String.raw`${TIGHT}\p{P}*$`, "u");
const STARTS_TIGHT = new RegExp(String.raw`^\p{P}*${TIGHT}`, "u");

export const emptyTranscript = () => ({ version: 1, duration: 0, partial: true, notices: [], segments: [] });
export const rounded = (seconds) => Math.round(seconds * 1000) / 1000;
export const middle = ({ start, end }) => (start + end) / 2;
export const letters = ({ text }) => text.toLowerCase().replace(/[^\p{L}\p{M}\p{N}]/gu, "");
export const isDoubtful = ({ confidence }) => confidence < DOUBTFUL_BELOW;
export const startOf = (segment) => (segment.words[0] ?? segment).start;
export const voiceOf = ({ speaker, channel }) => speaker ?? (channel && `Channel ${channel}`);

/** A space, but none beside Han or kana or before an attached word, as in transcript.py. */
export function separator({ text: before }, { text: after, attached }) {
  if (attached) return "";
  return ENDS_TIGHT.test(before) || (STARTS_TIGHT.test(after) && !/[.,;:?!]$/.test(before)) ? "" : " ";
}

const joined = (words) => words.map((word, i) => (i ? separator(words[i - 1], word) : "") + word.text).join("");

/** A segment of these words, with the fields that follow from them. */
export function withWords({ channel, speaker, translation }, words) {
  const text = joined(words);
  return { start: words[0].start, end: words.at(-1).end, text, channel, speaker, translation, words };
}

export const later = (timed, seconds) =>
  ({ ...timed, start: rounded(timed.start + seconds), end: rounded(timed.end + seconds) });

/** Where each word is in the segment's text, as [first, last) offsets. */
export function bounds({ text, words }) {
  let last = 0;
  return words.map((word) => {
    const first = text.indexOf(word.text, last);
    return [first, (last = first + word.text.length)];
  });
}

/** The index of the word at an offset, or else of the one before it, or else of the first. */
export const wordAt = (segment, offset) => Math.max(0, bounds(segment).findLastIndex(([first]) => first <= offset));

/** How far a segment at `index` can grow before it meets a neighbour. */
export function roomAround({ segments, duration }, index) {
  const { start, end } = segments[index];
  const [before, after] = [segments[index - 1], segments[index + 1]];
  const floor = before ? (before.words.at(-1)?.end ?? before.start) : 0;
  return [Math.min(start, floor), Math.max(end, after ? startOf(after) : duration)];
}

/** `known`, and then the other languages of the words, in the order in which they turn up. */
export function languagesOf(segments, known = []) {
  const codes = new Set(known);
  for (const { words } of segments) for (const { language } of words) codes.add(language);
  codes.delete(UNDETERMINED);
  return [...codes];
}

/** The number of words in each language. */
export function wordCounts(segments) {
  const counts = new Map();
  for (const { words } of segments) {
    for (const { language } of words) counts.set(language, (counts.get(language) ?? 0) + 1);
  }
  return counts;
}

/** Runs of words in one language, none longer than a segment. */
export function spans(segments) {
  const runs = [];
  for (const { words } of segments) {
    words.forEach(({ start, end, language }, index) => {
      if (language === words[index - 1]?.language) runs.at(-1).end = end;
      else runs.push({ start, end, language });
    });
  }
  return runs;
}

const plainWord = ({ isTyped, isLabelled, ...word }) => word;

/** Made here and not by the server, so that it can be saved when the server is gone. */
export function asFile({ segments: edited, partial, ...rest }, audio) {
  const segments = edited.filter(({ words }) => words.length).map((s) => withWords(s, s.words.map(plainWord)));
  const commonest = [...wordCounts(segments)].sort((one, other) => other[1] - one[1]);
  const languages = commonest.map(([code]) => code).filter((code) => code !== "mixed");
  const text = segments.map((segment) => segment.text).join(" ");
  const document = { ...rest, languages, partial: partial || undefined, audio, text, segments };
  return new File([JSON.stringify(document, null, 2), "\n"], "transcript.json");
}
