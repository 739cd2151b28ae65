// The speakers: their names, their shares of the languages, and who says which sentence.

import { onChange, onOpen, recording } from "../current.js";
import { $, arrange, element, throttled } from "../dom.js";
import { voiceOf, wordCounts } from "../model/transcript.js";
import { legend, shares } from "../view/overview.js";
import { returnFocus, selection } from "./caret.js";
import { change, replacing } from "./history.js";
import { oneLine } from "./sentences.js";

let items = new Map(); // by name

/** In the order in which they first speak. */
export const speakers = () => [...new Set(recording.segments.map(voiceOf))].filter(Boolean);

export function newSpeaker() {
  const taken = speakers();
  let number = taken.length + 1;
  while (taken.includes(`Speaker ${number}`)) number++;
  return `Speaker ${number}`;
}

function assign(speaker, isChosen) {
  change(recording.segments.flatMap((segment, index) =>
    (isChosen(segment, index) && voiceOf(segment) !== speaker ? [replacing(index, { ...segment, speaker })] : [])));
}

/** Give the selected sentences to a speaker. */
export function setSpeaker(speaker) {
  const selected = selection();
  if (selected) assign(speaker, (_, index) => selected.from.index <= index && index <= selected.to.index);
  returnFocus();
}

/** Another speaker's name merges the two. */
function rename(input) {
  const [old, name] = [input.defaultValue, oneLine(input.value).trim().replace(/\s+/g, " ")];
  input.value = name || old;
  if (!name || name === old || !recording.isOwned) return;
  if (!items.has(name)) items.set((input.defaultValue = name), items.get(old)); // so that it keeps the focus
  else if (input === document.activeElement) items.get(name).firstChild.focus();
  assign(name, (segment) => voiceOf(segment) === old);
}

function newItem(name) {
  const input = element("input", { value: name, dir: "auto", maxlength: 200, onchange: () => rename(input) });
  return element("li", {}, input, element("ul", { class: "row shares" }));
}

export function showSpeakers() {
  const groups = Map.groupBy(recording?.segments.filter(voiceOf) ?? [], voiceOf);
  const codes = groups.size ? legend() : [];
  items = new Map([...groups].map(([name, segments], index) => {
    const item = items.get(name)?.firstChild.defaultValue === name ? items.get(name) : newItem(name);
    const counts = wordCounts(segments);
    Object.assign(item.firstChild, { ariaLabel: `Name of speaker ${index + 1}`, readOnly: !recording.isOwned });
    item.lastChild.replaceChildren(...shares(codes.filter((code) => counts.has(code)), counts));
    return [name, item];
  }));
  arrange($("#speakers"), [...items.values()]);
}

onOpen(showSpeakers);
onChange(throttled(showSpeakers, 300));
