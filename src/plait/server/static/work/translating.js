// Translating a recording's sentences.

import { events } from "../api.js";
import { warn } from "../banner.js";
import { asFile, TRANSLATION_FAILED } from "../model/transcript.js";

export async function translate(recording, { target, speech }, job, segments = recording.segments) {
  const sources = segments.filter(({ words }) => words.length);
  if (!sources.length) return;
  const transcript = asFile({ ...recording.transcript, segments: sources });
  const fields = { ...recording.upload(), transcript, translate_to: target, scripts: speech.scripts ?? "" };
  let failure;
  let usedSound = false;
  let cause = "the translation was interrupted";
  job.show("Translating");
  try {
    for await (const event of events("page/translate", fields, job)) {
      if (event.type === "failure") failure ??= event.message;
      if (event.type !== "translation") continue;
      usedSound ||= event.sound;
      job.progress = event.index / sources.length;
      setTranslation(recording, sources[event.index], target, event.text);
    }
    cause = "it was corrected during the translation";
  } finally {
    if (recording.isOwned) noteUntranslated(recording, failure ?? `not translated: ${cause}`);
  }
  const problems = [];
  if (failure) problems.push(`Some of it is ${failure}.`);
  if (usedSound && recording.record.mayBeCorrected) {
    problems.push("Whisper translates from the sound, so it cannot use corrections to sentences that are not in English.");
  }
  if (problems.length) warn(problems.join(" "));
}

/** The translation of `source`, unless its words have changed since it was asked for. */
export function setTranslation(recording, source, target, translation) {
  if (recording.transcript.translated_to !== target) { // not before, so that a failure leaves the old ones
    const segments = recording.segments.map((segment) => ({ ...segment, translation: undefined }));
    const transcript = { ...recording.record.transcript, translated_to: target };
    recording.splice([{ index: 0, count: segments.length, segments }], { transcript });
  }
  const index = recording.segments.findIndex(({ id, text }) => id === source.id && text === source.text);
  if (index >= 0) recording.splice([{ index, count: 1, segments: [{ ...recording.segments[index], translation }] }]);
}

/** Give each run of segments that have no translation a notice, in place of earlier ones. */
function noteUntranslated(recording, message) {
  const { segments, translated_to, notices: old } = recording.transcript;
  const isMissing = (segment) => translated_to && segment?.words.length && segment.translation === undefined;
  const notices = old.filter(({ kind }) => kind !== TRANSLATION_FAILED);
  segments.forEach((segment, index) => {
    if (!isMissing(segment)) return;
    if (isMissing(segments[index - 1])) notices.at(-1).end = segment.end;
    else notices.push({ start: segment.start, end: segment.end, message, kind: TRANSLATION_FAILED });
  });
  recording.set({}, { notices });
}
