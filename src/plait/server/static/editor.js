// Hearing and correcting words, by pointer or keyboard.

import { $, element } from "./dom.js";
import { knownLanguages, nameOf } from "./languages.js";
import * as player from "./player.js";
import { corrected, withWords } from "./transcript.js";
import * as view from "./view.js";

const list = $("#segments");
const allWords = () => [...list.querySelectorAll(".word")];
let recording;
let selected; // { segment, word }
let history = [];

export function edit(edited) {
  [recording, selected, history] = [edited, undefined, []];
  $("#editor").hidden = $("#undo").hidden = true;
}

function select(node, { focus = true } = {}) {
  if (!node) return;
  for (const old of list.querySelectorAll(".selected, [tabindex='0']")) {
    old.classList.remove("selected");
    old.tabIndex = -1;
  }
  node.classList.add("selected");
  node.tabIndex = 0;
  selected = view.placeOf(node);
  const options = (codes) => codes.map((code) => new Option(nameOf(code), code));
  const others = knownLanguages().filter((code) => !recording.order.includes(code));
  $("#word-language").replaceChildren(
    ...options(recording.order), element("optgroup", { label: "Others" }, ...options(others)));
  $("#word-language").value = selected.word.language;
  $("#word").value = selected.word.text;
  $("#editor").hidden = false;
  if (focus) node.focus();
}

const nodeOf = (word) => allWords().find((node) => view.placeOf(node).word === word);

/** Take what is in the editor. Leaving a word keeps what was typed for it. */
function commit({ text = $("#word").value, language = $("#word-language").value } = {}) {
  if (!selected) return;
  const { segment, word } = selected;
  const replacement = corrected(word, text.trim(), language);
  if (replacement[0] === word) return;
  const { segments } = recording.transcript;
  const rank = allWords().indexOf(nodeOf(word));
  history.push({ segment, words: segment.words, index: segments.indexOf(segment), word });
  const words = segment.words.flatMap((other) => (other === word ? replacement : [other]));
  if (words.length) Object.assign(segment, withWords(segment, words));
  else segments.splice(segments.indexOf(segment), 1);
  changed();
  select(allWords()[rank] ?? allWords().at(-1), { focus: false });
}

function undo() {
  if (!history.length) return;
  const { segment, words, index, word } = history.pop();
  const { segments } = recording.transcript;
  if (!segments.includes(segment)) segments.splice(index, 0, segment);
  Object.assign(segment, withWords(segment, words));
  changed();
  select(nodeOf(word));
}

function changed() {
  selected = undefined;
  $("#editor").hidden = !recording.transcript.segments.length;
  $("#undo").hidden = !history.length;
  view.refresh();
  recording.save();
}

function commitAndReturn(change) {
  commit(change);
  select(nodeOf(selected?.word));
}

function close() {
  const node = nodeOf(selected?.word);
  node?.classList.remove("selected");
  node?.focus();
  selected = undefined;
  $("#editor").hidden = true;
}

function neighbour(node, key) {
  const words = allWords();
  const forward = node.parentNode.matches(":dir(rtl)") ? -1 : 1;
  const row = node.closest(".segment");
  return {
    ArrowRight: words[words.indexOf(node) + forward],
    ArrowLeft: words[words.indexOf(node) - forward],
    ArrowDown: row.nextElementSibling?.querySelector(".word"),
    ArrowUp: row.previousElementSibling?.querySelector(".word"),
    Home: words[0],
    End: words.at(-1),
  }[key];
}

list.onclick = ({ target }) => {
  const word = view.placeOf(target)?.word;
  if (!word) return;
  commit(); // which may redraw the row
  select(nodeOf(word));
  player.playWord(word);
};
// Focus stays in the editor until the click has ended, so that the row is not redrawn under it.
list.onmousedown = (event) => document.activeElement === $("#word") && event.preventDefault();

list.onkeydown = (event) => {
  const { key, target } = event;
  if (!view.placeOf(target) || event.altKey) return;
  if (event.ctrlKey || event.metaKey) return key === "z" && undo();
  const language = /^[1-9]$/.test(key) && recording.order[key - 1];
  const action = language ? () => commitAndReturn({ language }) : {
    " ": () => (event.shiftKey ? player.play(selected.word.start) : player.playWord(selected.word)),
    Enter: () => $("#word").select(),
    Delete: () => commitAndReturn({ text: "" }),
    Escape: close,
  }[key];
  const next = neighbour(target, key);
  if (!action && !next) return;
  event.preventDefault();
  select(next ?? target);
  action?.();
};

$("#editor").onsubmit = (event) => {
  event.preventDefault();
  commitAndReturn();
};
$("#editor").onkeydown = ({ key, isComposing }) => {
  if (key !== "Escape" || isComposing) return;
  $("#word").value = selected.word.text;
  close();
};
$("#word").onchange = () => $("#word").value.trim() && commit();
$("#word-language").onchange = () => commit();
$("#hear").onclick = () => player.playWord(selected.word);
$("#remove").onclick = () => commitAndReturn({ text: "" });
$("#dismiss").onclick = close;
$("#undo").onclick = undo;
