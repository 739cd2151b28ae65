// Work that the server does on a whole recording.

import { events } from "./api.js";
import { showStatus } from "./dom.js";
import { addNotice, asFile, later, laterSegment } from "./transcript.js";
import * as view from "./view.js";

/** Goes on after the segments that are there, which may hold corrections. */
export async function transcribe(recording, signal) {
  const { transcript, languages, reached } = recording;
  const offset = recording.rate ? reached : 0; // only our own recordings can be cut here
  const fields = { file: recording.audio(offset), languages, stream: true };
  showStatus("Transcribing");
  for await (const event of events("v1/audio/transcriptions", fields, signal)) {
    if (event.segment) {
      const segment = laterSegment(event.segment, offset);
      const words = segment.words.filter((word) => (word.start + word.end) / 2 >= reached);
      if (words.length) transcript.segments.push(laterSegment({ words }, 0));
      transcript.duration = Math.max(transcript.duration, segment.end);
      showStatus("Transcribing", { progress: segment.end / transcript.duration });
    } else {
      Object.assign(transcript, { duration: offset + event.duration, partial: false });
      for (const notice of event.notices ?? []) addNotice(transcript, later(notice, offset));
    }
    view.refresh();
    recording.save();
  }
}

export async function translate(recording, target, signal) {
  const { transcript } = recording;
  const asked = [...transcript.segments];
  const fields = { transcript: asFile(transcript), translate_to: target };
  if (recording.audio()) fields.file = recording.audio();
  let failure;
  showStatus("Translating");
  for await (const event of events("page/translate", fields, signal)) {
    failure ??= event.failure;
    if (event.failure) continue;
    if (transcript.translated_to !== target) { // not before, so that a failure leaves the old one
      for (const segment of transcript.segments) segment.translation = undefined;
      transcript.translated_to = target;
    }
    asked[event.index].translation = event.text;
    showStatus("Translating", { progress: event.index / asked.length });
    view.refresh();
    recording.save();
  }
  if (failure) throw new Error(`Some of it is ${failure}`);
  transcript.notices = transcript.notices.filter(({ message }) => !message.startsWith("not translated"));
}
