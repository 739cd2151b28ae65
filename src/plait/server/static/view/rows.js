// Showing the transcript, with a row for each sentence.
//
// A row's text is an element that the browser edits. The spans in it only decorate: its text and
// the offsets in that are all that is read back.

import { onChange, onOpen, recording } from "../current.js";
import { $, clock, element, setText } from "../dom.js";
import { styleOf } from "../languages.js";
import { bounds, isDoubtful, startOf, voiceOf, withWords } from "../model/transcript.js";
import { direction } from "../model/writing.js";
import * as player from "../player.js";
import { arrangeRows } from "./blocks.js";
import { keepingSelection } from "./offsets.js";

const list = $("#segments");
let shown = []; // the parts of each row, in order
let rows = new Map(); // the same, by segment's id
let held; // the text that is being typed in
let isEditable;
let playing; // the word's element

export const rowOf = (segment) => rows.get(segment?.id)?.row;
export const textOf = (segment) => rows.get(segment?.id)?.text;
export const playingWord = () => playing;

/** The index of the segment whose row holds a node, or -1. */
export function indexOf(node) {
  const row = (node instanceof Element ? node : node?.parentElement)?.closest("#segments .segment");
  return row && recording ? recording.record.order.indexOf(Number(row.dataset.id)) : -1;
}

/** Leave a text as the browser has it, until this is called with another or with none. */
export function hold(text) {
  if (held === text) return;
  held = text;
  refresh();
}

/** A selection cannot leave an element that is editable, so they all stop being that for one. */
export function setEditable(wanted) {
  if (isEditable === (wanted && recording.isOwned)) return;
  isEditable = !isEditable;
  for (const { text } of rows.values()) text.contentEditable = isEditable && "plaintext-only";
}

export function showPartial(words) {
  $("#partial").hidden = !words.length;
  if (!words.length) return;
  const segment = withWords({}, words);
  $("#partial time").textContent = clock(segment.start);
  drawWords($("#partial p"), segment, words[0].language);
  for (const span of $("#partial p").children) span.classList.remove("word", "doubtful"); // they may yet change
}

function refresh() {
  const segments = recording?.segments ?? [];
  if (recording && list.dataset.owned !== String(recording.isOwned)) {
    list.dataset.owned = recording.isOwned;
    setEditable(true);
  }
  const wanted = segments.map((segment, index) => drawn(segment, segments[index - 1]));
  if (wanted.length !== shown.length || wanted.some((parts, index) => parts !== shown[index])) {
    [shown, rows] = [wanted, new Map(wanted.map((parts) => [parts.id, parts]))];
    arrangeRows(list, wanted.map(({ row }) => row));
  }
  list.classList.toggle("translated", Boolean(recording?.record.transcript.translated_to));
}

function newRow(id) {
  const time = element("button", { class: "time", type: "button", tabindex: -1 });
  const voice = element("b", { class: "voice", dir: "auto" });
  const contenteditable = isEditable && "plaintext-only";
  const text = element("p", { class: "text", role: "textbox", tabindex: -1, spellcheck: false, contenteditable });
  const translation = element("p", { class: "translation" });
  const row = element("div", { class: "segment", "data-id": id }, voice, time, text, translation);
  return { id, row, time, voice, text, translation };
}

/** Only what has changed is drawn again, so that the caret and any composition stay. */
function drawn(segment, previous) {
  const parts = rows.get(segment.id) ?? newRow(segment.id);
  if (parts.segment === segment && parts.previous === previous) return parts;
  const { row, time, voice, text, translation } = parts;
  const start = clock(startOf(segment));
  setText(time, start);
  time.ariaLabel = `Play from ${start}`;
  text.ariaLabel = [voiceOf(segment) ?? "Sentence", "at", start].join(" ");
  setText(voice, (voiceOf(segment) !== (previous && voiceOf(previous)) && voiceOf(segment)) || "");
  setText(translation, segment.translation ?? "");
  if (segment.translation) {
    Object.assign(translation, { lang: recording.record.transcript.translated_to ?? "", dir: direction(segment.translation) });
  }
  row.classList.toggle("empty", !segment.text);
  if (text === held && text.textContent === segment.text) return Object.assign(parts, { segment: undefined });
  const language = previous?.words.at(-1)?.language;
  if (parts.segment?.words !== segment.words || parts.language !== language) {
    keepingSelection(text, () => drawWords(text, segment, language));
  }
  return Object.assign(parts, { segment, previous, language });
}

/** `language` is that of the word before, as a switch is marked with the new language's code. */
function drawWords(node, segment, language) {
  let offset = 0;
  const children = bounds(segment).flatMap(([first, last], index) => {
    const word = segment.words[index];
    const span = document.createElement("span");
    span.className = `word ${styleOf(word.language, recording.record.colours)}${isDoubtful(word) ? " doubtful" : ""}`;
    span.lang = word.native ? `${word.language}-Latn` : word.language;
    span.textContent = word.text;
    if (word.language !== language) span.dataset.switch = word.language;
    const space = segment.text.slice(offset, first);
    [offset, language] = [last, word.language];
    return [space, span];
  });
  node.replaceChildren(...[...children, segment.text.slice(offset)].filter(Boolean));
  node.dir = direction(segment.text);
}

/** In a pause it is the word before. */
function showPlaying() {
  const now = player.position();
  const segment = player.isPlaying() ? recording?.segments.findLast((segment) => startOf(segment) <= now) : undefined;
  const word = textOf(segment)?.children[segment.words.findLastIndex(({ start }) => start <= now)];
  if (word === playing) return;
  playing?.classList.remove("playing");
  (playing = word)?.classList.add("playing");
}

onOpen(() => {
  [shown, rows, held, isEditable] = [[], new Map(), undefined, Boolean(recording?.isOwned)];
  list.replaceChildren();
  showPartial([]);
});
onChange(refresh);
player.onMove(showPlaying);
list.addEventListener("click", ({ target }) => {
  if (target.matches(".time")) player.play(startOf(recording.segments[indexOf(target)]));
});
