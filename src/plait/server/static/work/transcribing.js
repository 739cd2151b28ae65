// Transcribing a recording's audio, and then the steps that need the whole transcript.

import { events } from "../api.js";
import { recording as current } from "../current.js";
import * as player from "../player.js";
import { findSpeakers } from "./diarizing.js";
import { Join } from "./join.js";
import { translate } from "./translating.js";

/** Goes on after what has been transcribed, and leaves its corrections as they are. */
export async function transcribe(recording, choices, job) {
  if (!recording.record.isFinished) await recognise(recording, choices.speech, job);
  await finishOff(recording, choices, job);
}

/** Speakers come first, as they cut the sentences that are translated. */
export async function finishOff(recording, choices, job) {
  const { speakers, target } = choices;
  if (speakers && recording.segments.some(({ speaker }) => !speaker)) await findSpeakers(recording, speakers, job);
  const isTranslated = ({ translation }) => translation !== undefined && recording.transcript.translated_to === target;
  if (target) await translate(recording, choices, job, recording.segments.filter((segment) => !isTranslated(segment)));
}

async function recognise(recording, speech, job) {
  const join = new Join(recording);
  job.show("Sending the audio");
  for await (const event of events("page/transcribe", { ...recording.upload(join.start), ...speech }, job)) {
    switch (event.type) {
      case "started":
        if (!recording.rate) recording.set({}, { duration: join.start + event.duration });
        if (recording === current) player.prepare();
        job.show("Transcribing", join.end / recording.duration);
        break;
      case "final":
        job.progress = (join.start + event.end) / recording.duration;
        join.addSegment(event);
        break;
      case "notice":
        join.addNotice(event);
        break;
      case "done":
        join.finish(event);
    }
  }
}
