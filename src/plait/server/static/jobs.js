// Work that the server does on a whole recording.

import { events } from "./api.js";
import { finish, noteUntranslated, setDuration, setTranslation } from "./changes.js";
import { showStatus, warn } from "./dom.js";
import { Join } from "./join.js";
import * as player from "./player.js";
import { asFile } from "./transcript.js";
import * as view from "./view.js";

/** Goes on after what has been transcribed, and leaves its corrections as they are. */
export async function transcribe(recording, languages, signal) {
  const join = new Join(recording);
  showStatus("Transcribing");
  for await (const event of events("page/transcribe", { ...recording.upload(join.start), languages }, signal)) {
    switch (event.type) {
      case "started":
        if (!recording.rate) recording.apply(setDuration, join.start + event.duration);
        player.prepare();
        break;
      case "final":
        join.addSegment(event);
        showStatus("Transcribing", { progress: (join.start + event.end) / recording.transcript.duration });
        break;
      case "notice":
        join.addNotice(event);
        break;
      case "done":
        recording.apply(finish, event);
    }
    view.refresh();
  }
}

export async function translate(recording, target, signal, segments = recording.transcript.segments) {
  const sources = segments.map(({ channel, start, text }) => ({ channel, start, text }));
  const transcript = asFile({ ...recording.transcript, segments });
  const fields = { ...recording.upload(), transcript, translate_to: target };
  let failure;
  let usedSound = false;
  let cause = "the translation was interrupted";
  showStatus("Translating");
  try {
    for await (const event of events("page/translate", fields, signal)) {
      if (event.type === "failure") failure ??= event.message;
      if (event.type !== "translation") continue;
      usedSound ||= event.sound;
      recording.apply(setTranslation, sources[event.index], target, event.text);
      showStatus("Translating", { progress: event.index / sources.length });
      view.refresh();
    }
    cause = "it was corrected during the translation";
  } finally {
    recording.apply(noteUntranslated, failure ?? `not translated: ${cause}`);
  }
  const problems = [];
  if (failure) problems.push(`Some of it is ${failure}.`);
  if (usedSound && recording.mayBeCorrected) {
    problems.push("Whisper translates from the sound, so it cannot use corrections to sentences that are not in English.");
  }
  if (problems.length) warn(problems.join(" "));
}
