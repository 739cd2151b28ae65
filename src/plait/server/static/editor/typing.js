// Typing in a sentence. The browser does the editing, and this takes each result into the transcript.

import { recording } from "../current.js";
import { $, debounced } from "../dom.js";
import { wordAt } from "../model/transcript.js";
import * as player from "../player.js";
import { hold, indexOf } from "../view/rows.js";
import { isCollapsed, selection } from "./caret.js";
import { change, redo, replacing, undo, withText } from "./history.js";
import { joinAt, oneLine, replaceSelection, splitAtCaret } from "./sentences.js";

const SETTLE_MS = 500; // after the last key, when the words get their colours
const list = $("#segments");
const INSTEAD = { insertParagraph: splitAtCaret, insertLineBreak: splitAtCaret, historyUndo: undo, historyRedo: redo };
let isComposing = false;
let caret; // as it was before the input

const settleSoon = debounced(() => isComposing || hold(undefined), SETTLE_MS);

/** Deleting backwards at a sentence's start, or forwards at its end, joins two. */
function joinsAt(event, direction) {
  const selected = selection();
  if (!selected || !isCollapsed(selected) || !recording.isOwned) return;
  const { index, offset } = selected.from;
  if (offset !== (direction < 0 ? 0 : recording.segments[index].text.length)) return;
  event.preventDefault();
  joinAt(direction < 0 ? index : index + 1);
}

list.addEventListener("beforeinput", (event) => {
  caret = selection();
  if (event.inputType === "deleteContentBackward" && !isComposing) joinsAt(event, -1); // a phone sends no keys
  if (!INSTEAD[event.inputType]) return;
  event.preventDefault();
  INSTEAD[event.inputType]();
});

list.addEventListener("input", ({ target }) => {
  const index = indexOf(target);
  const text = oneLine(target.textContent).toWellFormed();
  if (index < 0 || text === recording.segments[index].text) return;
  hold(target);
  change([replacing(index, withText(index, text))], { kind: target, caret });
  settleSoon();
});

list.addEventListener("compositionstart", ({ target }) => {
  hold(target);
  isComposing = true;
});
for (const type of ["compositionend", "focusout"]) {
  list.addEventListener(type, () => {
    isComposing = false;
    settleSoon();
  });
}

list.addEventListener("keydown", (event) => {
  const direction = { Backspace: -1, Delete: 1 }[event.key];
  if (direction && !event.isComposing && !event.defaultPrevented) joinsAt(event, direction);
});

list.addEventListener("paste", (event) => {
  event.preventDefault();
  const text = oneLine(event.clipboardData.getData("text/plain")).replace(/ +/g, " ").toWellFormed();
  if (recording.isOwned && selection()) replaceSelection(text);
});

list.addEventListener("click", ({ target, detail }) => {
  const selected = selection();
  if (!target.closest(".word") || detail > 1 || !selected || !isCollapsed(selected)) return;
  const segment = recording.segments[selected.from.index];
  // The caret is at the edge of two words if they have no space between them, so the element decides.
  const spans = [...target.closest(".text").children];
  const isDrawn = spans.length === segment.words.length;
  const word = segment.words[isDrawn ? spans.indexOf(target.closest(".word")) : wordAt(segment, selected.from.offset)];
  if (word) player.playStretch(word);
});
