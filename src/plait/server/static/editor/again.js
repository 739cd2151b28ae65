// Transcribing a stretch again, with other languages or keywords.

import { events } from "../api.js";
import { readChoices } from "../choices.js";
import { recording } from "../current.js";
import { $, clock } from "../dom.js";
import { part } from "../model/sentences.js";
import { later, middle, startOf, withWords } from "../model/transcript.js";
import * as player from "../player.js";
import { playable } from "../sound.js";
import { excerpt } from "../wav.js";
import { startJob } from "../work/queue.js";
import { isCollapsed, returnFocus, selectedWords, selection } from "./caret.js";
import { change } from "./history.js";

const MARGIN = 0.3; // seconds of the pauses on each side, as a word's edges are estimates
const RECOGNITION_NOTICES = ["undeclared_language", "untranscribed_speech", "low_confidence"];
const [dialog, form] = [$("#again"), $("#again form")];

const seconds = (text) => text.split(":").reduce((sum, piece) => 60 * sum + Number(piece), 0);
const written = (time) => clock(time + 0.005) + time.toFixed(2).slice(-3);

/** The selected words, or the caret's sentence, with some of the pauses beside them. */
function selectedStretch() {
  const selected = selection();
  if (!selected) return { start: player.position(), end: Math.min(player.position() + 30, recording.duration) };
  const segment = recording.segments[selected.from.index];
  const words = isCollapsed(selected)
    ? segment.words
    : selectedWords().flatMap(({ index, first, last }) => recording.segments[index].words.slice(first, last));
  if (!words.length) return segment;
  const all = recording.segments.flatMap((other) => other.words);
  const [before, after] = [all[all.indexOf(words[0]) - 1], all[all.indexOf(words.at(-1)) + 1]];
  const [{ start }, { end }] = [words[0], words.at(-1)];
  return {
    start: Math.min(start, Math.max(before?.end ?? 0, start - MARGIN)),
    end: Math.max(end, Math.min(after?.start ?? recording.duration, end + MARGIN)),
  };
}

export async function transcribeAgain() {
  const [edited, stretch] = [recording, selectedStretch()];
  const { speech } = await readChoices();
  const { from, to, languages, keywords } = form.elements;
  [from.value, to.value] = [stretch.start, stretch.end].map(written);
  [languages.value, keywords.value] = [speech.languages, speech.keywords];
  dialog.returnValue = "";
  dialog.showModal();
  languages.select();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  returnFocus();
  if (!dialog.returnValue) return;
  const [start, end] = [from, to].map(({ value }) => seconds(value));
  if (!(start < Math.min(end, edited.duration))) throw new Error("That stretch holds none of the recording.");
  const fields = { ...speech, languages: languages.value, keywords: keywords.value };
  await startJob(edited, (job) => recognise(edited, { start, end }, fields, job));
}

async function recognise(edited, stretch, fields, job) {
  job.show("Transcribing again");
  const before = textIn(edited, stretch);
  const file = await excerpt(await playable(edited), stretch.start, stretch.end);
  const [segments, notices] = [[], []];
  for await (const { type, ...event } of events("page/transcribe", { ...fields, file }, job)) {
    if (type === "final") segments.push(withWords({}, event.words.map((word) => placedIn(stretch, word))));
    if (type === "notice") notices.push(later(event, stretch.start));
  }
  if (!segments.length) throw new Error("No words were recognised in that stretch, so it stays as it was.");
  if (textIn(edited, stretch) !== before) throw new Error("That stretch was corrected meanwhile, so it stays as it is.");
  change([replacement(edited.segments, stretch, segments)], { edited });
  const isOutdated = (notice) => RECOGNITION_NOTICES.includes(notice.kind) && isIn(stretch, notice);
  const kept = edited.record.transcript.notices.filter((notice) => !isOutdated(notice));
  edited.set({}, { notices: [...kept, ...notices].sort((one, other) => one.start - other.start) });
}

/** The recognizer's last frame can end after the sound does. */
function placedIn(stretch, word) {
  const { start, end } = later(word, stretch.start);
  return { ...word, start: Math.min(start, stretch.end), end: Math.min(end, stretch.end) };
}

const isIn = ({ start, end }, timed) => start <= middle(timed) && middle(timed) <= end;

function textIn({ segments }, stretch) {
  return segments.flatMap(({ words }) => words.filter((word) => isIn(stretch, word)).map(({ text }) => text)).join("");
}

/** The splice that puts new segments in the place of a stretch's words, in the voices that were there. */
function replacement(segments, stretch, recognised) {
  const isTouched = (segment) => (segment.words.length ? segment.words : [segment]).some((timed) => isIn(stretch, timed));
  const first = segments.findIndex(isTouched);
  const index = first < 0 ? segments.findLastIndex((segment) => startOf(segment) < stretch.start) + 1 : first;
  const old = segments.slice(index, Math.max(index, segments.findLastIndex(isTouched) + 1));
  const rest = old.flatMap((segment) => {
    const { words } = segment;
    const [from, to] = [words.findIndex((word) => isIn(stretch, word)), words.findLastIndex((word) => isIn(stretch, word)) + 1];
    if (!isTouched(segment)) return [segment];
    return [from > 0 && part(segment, 0, from), to < words.length && part(segment, to, words.length)].filter(Boolean);
  });
  const added = recognised.map((segment) => {
    const { channel, speaker } = old.findLast(({ start }) => start <= middle(segment)) ?? old[0] ?? segments[index - 1] ?? {};
    return { ...segment, channel, speaker };
  });
  return { index, count: old.length, segments: [...rest, ...added].sort((one, other) => startOf(one) - startOf(other)) };
}
