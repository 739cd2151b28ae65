// Where the user was in each recording: the player's position, the caret and the scrolling.

import { onLeave, recording } from "../current.js";
import { $, debounced } from "../dom.js";
import * as player from "../player.js";
import { saveSetting, setting } from "../storage/settings.js";
import { indexOf, rowOf } from "../view/rows.js";
import { mark, select, selection } from "./caret.js";

const INSET = 12; // pixels

/** The sentence that is right under the controls, or the first. */
function topIndex() {
  const { left, bottom } = $("#controls").getBoundingClientRect();
  return Math.max(0, ...document.elementsFromPoint(left + INSET, bottom + INSET).map(indexOf));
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
