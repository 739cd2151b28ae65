// Finding who speaks when.

import { events } from "../api.js";
import { warn } from "../banner.js";
import { change } from "../editor/history.js";
import { part } from "../model/sentences.js";
import { asFile, middle } from "../model/transcript.js";

/** The server's turns are applied by time, so that what was corrected meanwhile stays. */
export async function findSpeakers(recording, count, job) {
  job.show("Finding speakers");
  const fields = { ...recording.upload(), transcript: asFile(recording.transcript), speakers: count };
  for await (const { type, progress, turns, notices } of events("page/speakers", fields, job)) {
    if (type === "progress") job.show("Finding speakers", progress);
    if (type !== "done") continue;
    const segments = recording.segments.flatMap((segment) => bySpeaker(segment, turns));
    const all = { index: 0, count: recording.segments.length, segments };
    if (turns.length) change([all], { edited: recording, isCorrection: false });
    if (notices.length) warn(`${recording.title}: ${notices.join("; ")}`);
  }
}

function bySpeaker(segment, turns) {
  const near = turns.filter(({ channel, start, end }) =>
    (channel ?? undefined) === segment.channel && start <= segment.end && segment.start <= end);
  if (!near.length || !segment.words.length) return [segment];
  const speakers = segment.words.map((word) => (near.findLast(({ start }) => start <= middle(word)) ?? near[0]).speaker);
  const cuts = [...speakers.keys()].filter((index) => speakers[index] !== speakers[index - 1]);
  return cuts.map((first, i) => ({ ...part(segment, first, cuts[i + 1] ?? speakers.length), speaker: speakers[first] }));
}
