// The selection in the transcript, as places: a segment's `index` and an `offset` in its text.

import { onChange, onOpen, recording } from "../current.js";
import { $ } from "../dom.js";
import { bounds, wordAt } from "../model/transcript.js";
import { offsetOf, pointAt } from "../view/offsets.js";
import { indexOf, setEditable, textOf } from "../view/rows.js";

const list = $("#segments");
let last; // the selection as it was when the focus was last in the transcript
let tabStop;

/** `{ from, to }`, in order. It is remembered while a button or a field has the focus. */
export function selection() {
  const { segments = [] } = recording ?? {};
  if (list.contains(document.activeElement) && getSelection().rangeCount) {
    const range = getSelection().getRangeAt(0);
    const from = placeOf(range.startContainer, range.startOffset);
    const to = placeOf(range.endContainer, range.endOffset);
    if (from && to) last = { from, to };
  }
  if (!last || !segments.length) return undefined;
  const clamped = ({ index, offset }) => {
    index = Math.min(index, segments.length - 1);
    return { index, offset: Math.min(offset, segments[index].text.length) };
  };
  return { from: clamped(last.from), to: clamped(last.to) };
}

export function placeOf(node, offset) {
  const index = indexOf(node);
  return index < 0 ? undefined : { index, offset: offsetOf(textOf(recording.segments[index]), node, offset) };
}

export const isCollapsed = ({ from, to }) => from.index === to.index && from.offset === to.offset;

/** Remember a selection, and leave the focus where it is. */
export function mark(from, to = from) {
  last = { from, to };
  moveTabStop();
}

export function select(from, to = from, { preventScroll = false } = {}) {
  const [first, second] = [from, to].map(({ index }) => textOf(recording.segments[index]));
  if (!first || !second) return;
  setEditable(first === second);
  if (!preventScroll) first.scrollIntoView({ block: "nearest" });
  first.focus({ preventScroll: true });
  getSelection().setBaseAndExtent(...pointAt(first, from.offset), ...pointAt(second, to.offset));
  mark(from, to);
}

/** Give the focus back to the text, as after a button was used. */
export function returnFocus() {
  const { from, to } = selection() ?? {};
  if (from) select(from, to, { preventScroll: true });
}

/** For each selected segment its `index`, and its words from `first` to `last`. A caret selects one word. */
export function selectedWords() {
  const selected = selection();
  if (!selected) return [];
  const { from, to } = selected;
  return recording.segments.slice(from.index, to.index + 1).map((segment, step) => {
    const index = from.index + step;
    if (isCollapsed(selected)) return { index, first: wordAt(segment, from.offset), last: wordAt(segment, from.offset) + 1 };
    const [start, end] = [index === from.index ? from.offset : 0, index === to.index ? to.offset : Infinity];
    const offsets = bounds(segment);
    return { index, first: offsets.filter(([, b]) => b <= start).length, last: offsets.filter(([a]) => a < end).length };
  });
}

/** The whole transcript is one stop for the Tab key. */
function moveTabStop() {
  const text = textOf(recording?.segments[last?.from.index] ?? recording?.segments[0]);
  if (text === tabStop) return;
  if (tabStop) tabStop.tabIndex = -1;
  if ((tabStop = text)) text.tabIndex = 0;
}

onOpen(() => {
  last = undefined;
});
onChange(moveTabStop);
document.addEventListener("selectionchange", () => {
  selection();
  moveTabStop();
});
// A click on a button comes before the report of the last change of the selection.
addEventListener("pointerdown", selection, { capture: true });
list.addEventListener("keydown", selection, { capture: true });
