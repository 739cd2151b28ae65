// The changes that are made to a recording's record.
//
// Each is applied twice: to this tab's copy, and to the stored record, which another tab may have
// changed. So it finds words by their values, and leaves alone whatever it does not name. Its
// arguments after the record must survive JSON.

import { indexOfWord, segmentWith, withWords } from "./transcript.js";

const TRANSLATION_FAILED = "translation_failed"; // a NoticeKind of transcript.py
const RECORD_VERSION = 2;
const middle = ({ start, end }) => (start + end) / 2;

/** Bring a record up to date. One with no version is of the first. */
export function upgrade(record) {
  if (record.version) return;
  const { transcript } = record;
  record.version = RECORD_VERSION;
  record.applied = {};
  record.isFinished = !transcript.partial;
  record.lastWord ??= transcript.segments.at(-1)?.words.at(-1);
  record.mayBeCorrected = transcript.segments.length > 0;
  // Its notices have no kinds. The server tells those from their messages; the page needs these two.
  transcript.partial ||= transcript.notices.some(({ message }) => message.startsWith("damaged"));
  for (const notice of transcript.notices) {
    if (notice.message.startsWith("not translated: ")) notice.kind = TRANSLATION_FAILED;
  }
}

/** Words recognised after the word `after`. If another tab has gone on from it too, only later ones. */
export function addSegment(record, segment, after, continues = false) {
  const isNext = record.lastWord?.end === after?.end;
  const words = segment.words.filter((word) => isNext || middle(word) >= (record.lastWord?.end ?? 0));
  if (!words.length) return;
  const { segments } = record.transcript;
  const last = continues && isNext && segments.at(-1);
  if (last) Object.assign(last, withWords({ ...last, translation: undefined }, [...last.words, ...words]));
  else segments.push(withWords(segment, words));
  record.lastWord = words.at(-1);
  record.transcript.duration = Math.max(record.transcript.duration, record.lastWord.end);
}

/** Add a notice, or replace the shorter one that it has grown from. */
export function addNotice({ transcript }, { start, end, message, kind }) {
  const others = transcript.notices.filter((old) => Math.abs(old.start - start) > 0.01 || old.message !== message);
  transcript.notices = [...others, { start, end, message, kind }];
}

export function setDuration({ transcript }, duration) {
  transcript.duration = duration;
}

export function finish(record, { partial = false }) {
  record.isFinished = true;
  record.transcript.partial = partial;
}

/** Put `added` in the place of the consecutive words `removed`, if they are still there. */
export function replaceWords(record, { channel }, removed, added) {
  const { segments } = record.transcript;
  const segment = segmentWith(segments, channel, removed[0]);
  if (!segment || removed.some((word) => indexOfWord(segment, word) < 0)) return;
  const words = segment.words.toSpliced(indexOfWord(segment, removed[0]), removed.length, ...added);
  if (words.length) Object.assign(segment, withWords(segment, words));
  else segments.splice(segments.indexOf(segment), 1);
  record.mayBeCorrected = true;
}

/** Undo the deletion of a word from `old`, which is its segment as that was before. */
export function restoreWord({ transcript: { segments } }, old, word) {
  const segment = segments.find(({ channel, start, end }) =>
    channel === old.channel && old.start <= start && end <= old.end);
  if (!segment) {
    segments.splice(segments.findLastIndex(({ start }) => start <= word.start) + 1, 0, withWords(old, [word]));
    return;
  }
  const isEarlier = (other) => indexOfWord(old, other) < 0
    ? other.start < word.start // a word that another tab has put there
    : indexOfWord(old, other) < indexOfWord(old, word);
  const words = segment.words.toSpliced(segment.words.findLastIndex(isEarlier) + 1, 0, word);
  Object.assign(segment, withWords(segment, words));
}

/** The translation of `source`, unless its words have changed since it was asked for. */
export function setTranslation({ transcript }, source, target, translation) {
  if (transcript.translated_to !== target) { // not before, so that a failure leaves the old ones
    for (const segment of transcript.segments) segment.translation = undefined;
    transcript.translated_to = target;
  }
  const segment = transcript.segments.find(({ channel, start, text }) =>
    channel === source.channel && start === source.start && text === source.text);
  if (segment) segment.translation = translation;
}

/** Give each run of segments that have no translation a notice, in place of earlier ones. */
export function noteUntranslated({ transcript }, message) {
  const { segments, translated_to } = transcript;
  const isMissing = (segment) => translated_to && segment && segment.translation === undefined;
  const notices = transcript.notices.filter(({ kind }) => kind !== TRANSLATION_FAILED);
  segments.forEach((segment, index) => {
    if (!isMissing(segment)) return;
    if (isMissing(segments[index - 1])) notices.at(-1).end = segment.end;
    else notices.push({ start: segment.start, end: segment.end, message, kind: TRANSLATION_FAILED });
  });
  transcript.notices = notices;
}
