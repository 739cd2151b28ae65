// The stored form of a recording, and the migration from earlier ones.
//
// A record holds all but the segments and the audio, so that a keystroke writes little:
// - `name` is the audio file's, and `title` is what the user has called the recording.
// - `rate`: audio from the microphone has one, and is kept as raw pieces. A file is one piece.
// - `languages` were declared. `colours` has every language so far, in the order of their colours.
// - `order` has the segments' ids, and `nextId` is for the next new one.
// - `lastWord` is the last that was recognised, as it was before any correction.
// - `isFinished`: nothing is left to transcribe. With damaged audio the transcript is still partial.
// - `mayBeCorrected` is false only while the words are known to be the recognizer's.
// - `revision` counts the changes.

import { languagesOf, TRANSLATION_FAILED } from "../model/transcript.js";

/** A record and its segments, from fields that hold a whole transcript. */
export function toStored({ transcript: { segments: plain, ...transcript }, ...fields }) {
  const segments = plain.map((segment, id) => ({ ...segment, id }));
  const record = {
    isFinished: !transcript.partial,
    mayBeCorrected: segments.length > 0,
    ...fields,
    transcript,
    lastWord: fields.lastWord ?? segments.at(-1)?.words.at(-1),
    colours: languagesOf(segments, fields.languages),
    order: segments.map(({ id }) => id),
    nextId: segments.length,
    revision: 0,
  };
  return { record, segments };
}

/** Version 1 of the database kept each transcript whole, and its notices had no kinds. */
export function fromVersion1(old) {
  const stored = toStored(old);
  const { transcript } = stored.record;
  // The server tells the kinds from the messages. The page needs only these two.
  transcript.partial ||= transcript.notices.some(({ message }) => message.startsWith("damaged"));
  for (const notice of transcript.notices) {
    if (notice.message.startsWith("not translated: ")) notice.kind = TRANSLATION_FAILED;
  }
  return stored;
}
