// What the user asks of a transcription: languages, keywords, speakers, scripts and a translation.

import { request } from "./api.js";
import { warn, withdraw } from "./banner.js";
import { $, button, element } from "./dom.js";
import { codeOf, knownLanguages, nameOf, styleOf } from "./languages.js";
import { remember, saveSetting, setting } from "./storage/settings.js";

const SPEAKER_COUNTS = 10;
const input = $("#add-language");
let chosen = JSON.parse(setting("languages") ?? "[]");
let lookup = Promise.resolve(); // the latest, of what was typed

/** `speech` has the request's fields for the recognizer. It rejects if what was typed is no language. */
export async function readChoices() {
  await lookup; // one that is under way puts its text back if it fails
  await lookUp(takeTyped());
  const speech = { languages: chosen.join(), keywords: $("#keywords").value };
  if ($("#scripts").value) speech.scripts = $("#scripts").value;
  if ($("#verbatim").checked) speech.verbatim = true;
  return { speech, languages: chosen.map(codeOf), speakers: $("#speaker-count").value, target: $("#target").value };
}

export function offerChoices({ targets, scripts, speakers }) {
  $("#known-languages").replaceChildren(...knownLanguages().map((code) => new Option(nameOf(code))));
  for (const code of knownLanguages()) {
    const target = targets.find((target) => target.code === code);
    const note = target?.google ? " (sends the text to Google)" : "";
    if (target) $("#target").append(new Option(nameOf(code) + note, code));
  }
  $("#scripts").append(...Object.entries(scripts).map(([name, tags]) => new Option(name, tags)));
  for (let count = 1; count <= SPEAKER_COUNTS; count++) $("#speaker-count").append(new Option(count));
  $("#speaker-count").value = speakers ?? "";
  for (const id of ["target", "speaker-count", "keywords", "scripts", "verbatim"]) remember($(`#${id}`));
  choose(chosen.filter((tag) => knownLanguages().includes(codeOf(tag))));
}

/** Of two tags for one language, the later has its way, unless it names no script. */
function choose(tags) {
  const byCode = new Map();
  for (const tag of tags) if (tag !== codeOf(tag) || !byCode.has(tag)) byCode.set(codeOf(tag), tag);
  chosen = [...byCode.values()];
  saveSetting("languages", JSON.stringify(chosen));
  input.placeholder = chosen.length ? "Add…" : "Detect, or type them here";
  $("#chosen").replaceChildren(...chosen.map((tag) => {
    const remove = () => {
      choose(chosen.filter((other) => other !== tag));
      input.focus();
    };
    const name = element("span", { class: styleOf(tag, chosen) }, nameOf(tag));
    return element("li", {}, button(remove, { "aria-label": `Remove ${nameOf(tag)}` }, name));
  }));
}

function takeTyped() {
  const typed = input.value;
  input.value = "";
  return typed;
}

/** Have the server read what was typed. Rejects with its reason if that is no language. */
async function lookUp(typed) {
  if (!typed.trim()) return;
  try {
    const response = await request(`page/languages?${new URLSearchParams({ languages: typed })}`);
    const tags = await response.json();
    choose([...chosen, ...tags]);
  } catch (error) {
    input.value = input.value ? `${typed}, ${input.value}` : typed;
    throw error;
  }
}

/** The field is free for the next name at once, and names are added in the order of typing. */
function submit() {
  const typed = takeTyped();
  withdraw(input);
  lookup = lookup.then(() => lookUp(typed)).catch((error) => warn(error.message, {}, input));
}

input.addEventListener("keydown", ({ key, isComposing }) => {
  if (key === "Enter" && !isComposing) submit();
});
input.addEventListener("input", ({ inputType }) => {
  const isPickFromList = !inputType || inputType === "insertReplacementText";
  if (isPickFromList) submit();
});
