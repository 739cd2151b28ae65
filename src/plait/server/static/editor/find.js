// Find and replace.

import { onChange, recording } from "../current.js";
import { $, counted, debounced, setText } from "../dom.js";
import { reveal } from "../view/following.js";
import { pointAt } from "../view/offsets.js";
import { rowOf, textOf } from "../view/rows.js";
import { mark, returnFocus, selection } from "./caret.js";
import { change, replacing, withText } from "./history.js";
import { oneLine } from "./sentences.js";

const MAX_HIGHLIGHTS = 1000;
// Han and its like have no spaces, so any letter of theirs can end a word.
const IN_WORD = String.raw`[[\p{L}\p{M}\p{N}]--[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}]]`;
const form = $("#find");

const isBefore = (one, other) => (one.index - other.index || one.offset - other.offset) < 0;

function pattern() {
  const forms = ["NFC", "NFD"].map((name) => $("#needle").value.normalize(name).replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  const source = $("#whole-words").checked ? `(?<!${IN_WORD})(?:${forms.join("|")})(?!${IN_WORD})` : forms.join("|");
  return new RegExp(source, $("#match-case").checked ? "gv" : "giv");
}

function matches() {
  if (form.hidden || !recording || !$("#needle").value) return [];
  const wanted = pattern();
  return recording.segments.flatMap(({ text }, index) => [...text.matchAll(wanted)].map((match) =>
    ({ from: { index, offset: match.index }, to: { index, offset: match.index + match[0].length } })));
}

/** The index of the match that is selected, or -1. */
function selectedIndex(all) {
  const selected = JSON.stringify(selection());
  return all.findIndex((match) => JSON.stringify(match) === selected);
}

function highlight(name, shown) {
  CSS.highlights?.set(name, new Highlight(...shown.map(({ from, to }) => {
    const text = textOf(recording.segments[from.index]);
    const [[startContainer, startOffset], [endContainer, endOffset]] = [from, to].map(({ offset }) => pointAt(text, offset));
    return new StaticRange({ startContainer, startOffset, endContainer, endOffset });
  })));
}

function show() {
  const all = matches();
  const index = selectedIndex(all);
  const first = Math.max(0, index - MAX_HIGHLIGHTS / 2);
  highlight("match", all.slice(first, first + MAX_HIGHLIGHTS));
  highlight("selected-match", all.slice(index, index + 1));
  const count = index < 0 ? counted(all.length, "match", "matches") : `${index + 1} of ${all.length}`;
  setText($("#matches"), $("#needle").value ? count : "");
}

/** `step` is 1 for the next match, -1 for the one before, and 0 for the first from the caret on. */
function go(step) {
  setText($("#replaced"), "");
  const all = matches();
  const caret = selection()?.from ?? { index: 0, offset: 0 };
  const passed = all.filter(({ from }) => isBefore(from, caret)).length;
  const match = all.at((passed + (step > 0 && selectedIndex(all) < 0 ? 0 : step)) % all.length);
  if (match) {
    mark(match.from, match.to);
    reveal(rowOf(recording.segments[match.from.index]));
  }
  show();
}

function replace(chosen) {
  const replacement = oneLine($("#replacement").value);
  const texts = new Map();
  for (const { from, to } of chosen.toReversed()) {
    const text = texts.get(from.index) ?? recording.segments[from.index].text;
    texts.set(from.index, text.slice(0, from.offset) + replacement + text.slice(to.offset));
  }
  change([...texts].map(([index, text]) => replacing(index, withText(index, text))));
}

function replaceSelected() {
  const all = matches();
  const match = all[selectedIndex(all)];
  if (match && recording.isOwned) {
    replace([match]);
    mark({ ...match.from, offset: match.from.offset + $("#replacement").value.length });
  }
  go(0);
}

function replaceAll() {
  const all = matches();
  replace(all);
  show();
  setText($("#replaced"), `${all.length} replaced`);
}

export function openFind() {
  const { from, to } = selection() ?? {};
  const selected = from && from.index === to.index && recording.segments[from.index].text.slice(from.offset, to.offset);
  if (selected) $("#needle").value = selected;
  form.hidden = false;
  $("#needle").focus();
  $("#needle").select();
  show();
}

function close() {
  form.hidden = true;
  show();
  $("[data-command=find]").focus();
  returnFocus();
}

// Later than a sentence is redrawn after typing, which leaves a highlight without its nodes.
onChange(debounced(show, 600));
for (const control of ["#needle", "#match-case", "#whole-words"]) $(control).addEventListener("input", () => go(0));
form.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const onEnter = { needle: () => go(event.shiftKey ? -1 : 1), replacement: replaceSelected }[event.target.id];
  const action = { Escape: close, Enter: onEnter }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});
const actions = { previous: () => go(-1), next: () => go(1), replace: replaceSelected, "replace-all": replaceAll, "close-find": close };
for (const [id, action] of Object.entries(actions)) $(`#${id}`).addEventListener("click", action);
