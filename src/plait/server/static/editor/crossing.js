// Moving the caret, and stretching a selection, from one sentence into the next.
//
// Each sentence is an editable element of its own, at whose edges the browser stops.

import { recording } from "../current.js";
import { $ } from "../dom.js";
import { pointAt } from "../view/offsets.js";
import { setEditable, textOf } from "../view/rows.js";
import { isCollapsed, placeOf, select, selection } from "./caret.js";
import { replaceSelection } from "./sentences.js";

const list = $("#segments");
let dragged; // the text in which a drag began

const isAcross = (selected) => selected && selected.from.index !== selected.to.index;
const endOf = (index) => ({ index, offset: recording.segments[index].text.length });
const focusPlace = () => placeOf(getSelection().focusNode, getSelection().focusOffset);

function boxAt({ index, offset }) {
  const [range, text] = [new Range(), textOf(recording.segments[index])];
  range.setStart(...pointAt(text, offset));
  return [...range.getClientRects()].at(-1) ?? text.getBoundingClientRect();
}

/** The place in the nearest line of another sentence that is above or below `box`. */
function placeInLine(index, step, box) {
  const text = textOf(recording.segments[index]);
  text.scrollIntoView({ block: "nearest" });
  const edge = step > 0 ? { index, offset: 0 } : endOf(index);
  const { top, height } = boxAt(edge);
  const point = document.caretPositionFromPoint(box.left, top + height / 2);
  return point && text.contains(point.offsetNode) ? placeOf(point.offsetNode, point.offset) : edge;
}

/** Where a key takes the caret, if that is out of its sentence. */
function destination({ key, ctrlKey, metaKey, target }, place) {
  const last = recording.segments.length - 1;
  if (ctrlKey || metaKey) return { Home: { index: 0, offset: 0 }, End: endOf(last) }[key];
  const forward = target.dir === "rtl" ? -1 : 1;
  const step = { ArrowUp: -1, ArrowDown: 1, ArrowLeft: -forward, ArrowRight: forward }[key];
  if (!step || !recording.segments[place.index + step]) return undefined;
  const edge = step < 0 ? { index: place.index, offset: 0 } : endOf(place.index);
  if (key === "ArrowUp" || key === "ArrowDown") {
    const box = boxAt(place);
    const isInEdgeLine = Math.abs(box.top - boxAt(edge).top) < box.height / 2;
    return isInEdgeLine || !recording.isOwned ? placeInLine(place.index + step, step, box) : undefined;
  }
  if (place.offset !== edge.offset) return undefined;
  return step < 0 ? endOf(place.index - 1) : { index: place.index + 1, offset: 0 };
}

function extendTo(place) {
  const { anchorNode, anchorOffset } = getSelection();
  const text = textOf(recording.segments[place.index]);
  setEditable(false);
  text.scrollIntoView({ block: "nearest" });
  getSelection().setBaseAndExtent(anchorNode, anchorOffset, ...pointAt(text, place.offset));
}

/** A key, while the sentences are not editable because the selection has left one. */
function keyWhileAcross(event, selected) {
  const { key, shiftKey, ctrlKey, metaKey } = event;
  if (ctrlKey || metaKey || (shiftKey && key.startsWith("Arrow"))) return;
  if (key.startsWith("Arrow")) {
    event.preventDefault();
    return select(key === "ArrowUp" || key === "ArrowLeft" ? selected.from : selected.to);
  }
  const isDeletion = key === "Backspace" || key === "Delete";
  if (!isDeletion && [...key].length > 1 && key !== "Process") return;
  if (!isAcross(selected)) return select(selected.from, selected.to); // and the browser goes on with the key
  if (isDeletion) event.preventDefault();
  replaceSelection("");
}

list.addEventListener("keydown", (event) => {
  const [selected, place] = [selection(), focusPlace()];
  if (event.isComposing || event.altKey || !selected || !place) return;
  if (recording.isOwned && !event.target.isContentEditable) keyWhileAcross(event, selected);
  if (event.defaultPrevented || !(event.shiftKey || isCollapsed(selected))) return;
  const next = destination(event, place);
  if (!next) return;
  event.preventDefault();
  if (event.shiftKey) extendTo(next);
  else select(next);
}, { capture: true });

list.addEventListener("pointerdown", ({ target, shiftKey, button }) => {
  if (button) return;
  dragged = target.closest(".text");
  setEditable(!shiftKey || dragged === document.activeElement);
});
list.addEventListener("pointerover", ({ target, buttons }) => {
  const text = target.closest(".text");
  if (buttons === 1 && dragged && text && text !== dragged) setEditable(false);
});
addEventListener("pointerup", () => {
  dragged = undefined;
});

// Only the sentences are copied, without their times and translations.
for (const type of ["copy", "cut"]) {
  list.addEventListener(type, (event) => {
    const selected = selection();
    if (!isAcross(selected)) return;
    const { from, to } = selected;
    const lines = recording.segments.slice(from.index, to.index + 1).map(({ text }) => text);
    lines.push(lines.pop().slice(0, to.offset));
    lines.unshift(lines.shift().slice(from.offset));
    event.preventDefault();
    event.clipboardData.setData("text/plain", lines.join("\n"));
    if (type === "cut" && recording.isOwned) replaceSelection("");
  });
}
