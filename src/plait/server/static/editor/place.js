// Where the user was in each recording: the player's position, the caret and the scrolling.

import { onLeave, recording } from "../current.js";
import { $, debounced } from "../dom.js";
import * as player from "../player.js";
import { saveSetting, setting } from "../storage/settings.js";
import { rowOf } from "../view/rows.js";
import { mark, select, selection } from "./caret.js";

/** The first sentence that is in view. Rows are in order, so a binary search finds it. */
function topIndex() {
  const edge = $("#controls").getBoundingClientRect().bottom;
  let [low, high] = [0, recording.segments.length - 1];
  while (low < high) {
    const index = (low + high) >> 1;
    if (rowOf(recording.segments[index]).getBoundingClientRect().bottom <= edge + 8) low = index + 1;
    else high = index;
  }
  return low;
}

function savePlace() {
  if (!recording || recording.isDeleted) return;
  const hasFocus = $("#segments").contains(document.activeElement);
  const place = { time: player.position(), top: topIndex(), caret: selection()?.from, hasFocus };
  saveSetting(`place ${recording.id}`, JSON.stringify(place));
}

export function restorePlace() {
  const { time = 0, top, caret, hasFocus } = JSON.parse(setting(`place ${recording.id}`)) ?? {};
  player.moveTo(time);
  if (caret) mark(caret);
  if (caret && hasFocus) select(caret, caret, { preventScroll: true });
  if (top) rowOf(recording.segments[top])?.scrollIntoView();
}

history.scrollRestoration = "manual";
onLeave(savePlace);
addEventListener("pagehide", savePlace);
for (const type of ["visibilitychange", "selectionchange", "scroll"]) document.addEventListener(type, debounced(savePlace, 1000));
