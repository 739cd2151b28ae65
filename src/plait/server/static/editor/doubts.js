// What needs checking: the notices, and the words of low confidence.

import { onChange, onOpen, recording } from "../current.js";
import { $, button, clock, element } from "../dom.js";
import { bounds, isDoubtful, wordAt } from "../model/transcript.js";
import * as player from "../player.js";
import { select, selection } from "./caret.js";
import { addSentence } from "./sentences.js";

const CONTEXT = 0.8; // seconds that are played on each side of a doubtful word
const UNTRANSCRIBED = "untranscribed_speech";
let shown; // the notices in the list
let visited; // the last doubt that was gone to, and the selection that it left

/** A notice is at the first word that it covers, or else at the end of the one before it. */
function placeOf(notice) {
  const { segments } = recording;
  const isCovered = ({ start, end }) => end > notice.start && start < notice.end;
  const index = segments.findIndex((segment) => isCovered(segment) && segment.words.some(isCovered));
  if (index >= 0) return { index, offset: bounds(segments[index])[segments[index].words.findIndex(isCovered)][0] };
  const before = segments.findLastIndex(({ start }) => start <= notice.start);
  return { index: Math.max(0, before), offset: segments[before]?.text.length ?? 0 };
}

function doubts() {
  const words = recording.segments.flatMap((segment, index) => (segment.words.some(isDoubtful) ? bounds(segment) : [])
    .map(([first, last], i) => ({ word: segment.words[i], from: { index, offset: first }, to: { index, offset: last } }))
    .filter(({ word }) => isDoubtful(word))
    .map((doubt) => ({ ...doubt, time: doubt.word.start })));
  // Just before a doubtful word with which it starts, so that both are visited.
  const notices = recording.record.transcript.notices.map((notice) => ({ notice, time: notice.start - 0.0005 }));
  return [...notices, ...words].sort((one, other) => one.time - other.time);
}

function visit({ notice, word, from = placeOf(notice), to = from, time }) {
  select(from, to);
  visited = { time, selection: JSON.stringify(selection()) };
  $("#doubt").textContent = notice ? described(notice) : "";
  player.playStretch(notice ?? { start: word.start - CONTEXT, end: word.end + CONTEXT });
}

function caretTime() {
  const selected = selection();
  if (visited && visited.selection === JSON.stringify(selected)) return visited.time;
  if (!selected) return -1;
  const segment = recording.segments[selected.from.index];
  return (segment.words[wordAt(segment, selected.from.offset)] ?? segment).start - 0.0001;
}

/** Go to the next doubt, or with a `step` of -1 to the one before. It wraps around. */
export function nextDoubt(step) {
  const [all, now] = [doubts(), caretTime()];
  if (!all.length) $("#doubt").textContent = "Nothing is left in doubt.";
  else if (step > 0) visit(all.find(({ time }) => time > now) ?? all[0]);
  else visit(all.findLast(({ time }) => time < now) ?? all.at(-1));
}

const described = ({ start, end, message }) => `${clock(start)}–${clock(end)}: ${message}`;

const clearMessage = () => $("#doubt").replaceChildren();

function dismiss(notice) {
  clearMessage();
  recording.set({}, { notices: recording.record.transcript.notices.filter((other) => other !== notice) });
  $("[data-command=nextDoubt]").focus();
}

function showNotices() {
  const { notices = [] } = recording?.record.transcript ?? {};
  if (notices === shown) return;
  shown = notices;
  $("#notice-panel").hidden = !notices.length;
  $("#notice-count").textContent = notices.length;
  $("#notices").replaceChildren(...notices.map((notice) => element("li", {},
    button(() => visit({ notice, time: notice.start - 0.0005 }), { class: "link" }, described(notice)),
    notice.kind === UNTRANSCRIBED ? button(() => addSentence(notice.start), { class: "edits" }, "Type it") : "",
    button(() => dismiss(notice), { class: "edits close", "aria-label": `Dismiss the notice at ${clock(notice.start)}` }))));
}

onChange(showNotices);
onOpen(clearMessage);
$("#segments").addEventListener("input", clearMessage);
