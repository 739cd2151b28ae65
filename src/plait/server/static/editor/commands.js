// The editor's commands, and the keys, buttons and menus that give them.

import { report } from "../banner.js";
import { recording } from "../current.js";
import { $, button, element } from "../dom.js";
import { knownLanguages, nameOf, styleOf } from "../languages.js";
import { wordAt } from "../model/transcript.js";
import * as player from "../player.js";
import { legend } from "../view/overview.js";
import { transcribeAgain } from "./again.js";
import { selection } from "./caret.js";
import { nextDoubt } from "./doubts.js";
import { openFind } from "./find.js";
import { redo, undo } from "./history.js";
import { addSentence, approve, joinAt, setLanguage, splitAtCaret } from "./sentences.js";
import { newSpeaker, setSpeaker, speakers } from "./speakers.js";

const ANYWHERE = {
  play: player.toggle,
  back: () => player.skip(-1),
  forward: () => player.skip(1),
  slower: () => player.changeSpeed(-1),
  faster: () => player.changeSpeed(1),
  playFromCaret,
  find: openFind,
  nextDoubt: () => nextDoubt(1),
  previousDoubt: () => nextDoubt(-1),
};
// These change the transcript, so they need the tab that owns it. A text field keeps their keys.
const EDITS = {
  undo,
  redo,
  split: splitAtCaret,
  join: () => selection() && joinAt(selection().from.index),
  add: () => addSentence(),
  approve,
  again: transcribeAgain,
};
// Those for playing are oTranscribe's. Ctrl+Space, which other editors use, switches input methods.
const KEYS = {
  Escape: "play",
  F1: "back",
  F2: "forward",
  F3: "slower",
  F4: "faster",
  F8: "nextDoubt",
  "Shift+F8": "previousDoubt",
  F9: "approve",
  "Ctrl+Enter": "playFromCaret",
  "Alt+Enter": "add",
  "Ctrl+H": "find",
  "Ctrl+Z": "undo",
  "Ctrl+Shift+Z": "redo",
  "Ctrl+Y": "redo",
};

function playFromCaret() {
  const { index, offset } = selection()?.from ?? {};
  const segment = recording.segments[index];
  if (segment) player.play((segment.words[wordAt(segment, offset)] ?? segment).start);
}

function run(name) {
  const command = ANYWHERE[name] ?? (recording.isOwned ? EDITS[name] : undefined);
  command?.()?.catch?.(report);
}

/** Digits go by the key's position, and so do letters on a keyboard that has no Latin ones. */
function chordOf({ key, code, ctrlKey, metaKey, altKey, shiftKey }) {
  const [, digit, letter] = code.match(/^Digit(\d)$|^Key(\w)$/) ?? [];
  const name = digit ?? (/^[a-z]$/i.test(key) ? key.toUpperCase() : (letter ?? key));
  const command = metaKey && (name === "Z" || name === "Enter" ? "Ctrl" : "Meta"); // a Mac has its own uses for the rest
  return [ctrlKey ? "Ctrl" : command, altKey && "Alt", shiftKey && "Shift", name].filter(Boolean).join("+");
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (!recording || !event.code || event.isComposing || event.defaultPrevented || target.closest("dialog")) return;
  const chord = chordOf(event);
  const [, shift, digit] = chord.match(/^Ctrl\+(Shift\+)?([1-9])$/) ?? [];
  if (digit && target.closest("#segments") && recording.isOwned) {
    event.preventDefault();
    if (shift) setSpeaker(speakers()[digit - 1] ?? newSpeaker());
    else if (legend()[digit - 1]) setLanguage(legend()[digit - 1]);
  } else if (KEYS[chord] && !(KEYS[chord] in EDITS && target.matches("input:not([type=range])"))) {
    event.preventDefault();
    run(KEYS[chord]);
  }
});

$("#recording").addEventListener("click", ({ target }) => {
  const name = target.closest("[data-command]")?.dataset.command;
  if (name) run(name);
});

// The player's buttons leave the caret where it is.
$("#recording").addEventListener("mousedown", (event) => {
  if (event.target.matches("#transport button, .time")) event.preventDefault();
});

/** Fill a menu as it opens. */
function offer(menu, makeItems) {
  menu.firstElementChild.addEventListener("click", () => menu.lastElementChild.replaceChildren(...makeItems()));
}

const shortcut = (keys, index) => (index < 9 ? element("small", {}, `${keys}+${index + 1}`) : "");

offer($("#language-menu"), () => {
  const codes = legend();
  const item = (code, index) => button(() => setLanguage(code), {},
    element("span", { class: styleOf(code, recording.record.colours) }, nameOf(code)),
    codes.includes(code) ? shortcut("Ctrl", index) : "");
  return [...codes.map(item), element("hr"), ...knownLanguages().filter((code) => !codes.includes(code)).map(item)];
});
offer($("#speaker-menu"), () => [
  ...speakers().map((name, index) => button(() => setSpeaker(name), {}, name, shortcut("Ctrl+Shift", index))),
  button(() => setSpeaker(newSpeaker()), {}, "A new speaker"),
]);
