// Choosing languages, and their names and looks.

import { $, element, warn } from "./dom.js";

const STYLES = 6;
const input = $("#add-language");
let known = new Map();
let chosen = JSON.parse(localStorage.getItem("languages") ?? "[]");

export const nameOf = (code) => known.get(code) ?? { mixed: "Mixed", und: "Unknown" }[code] ?? code;
export const knownLanguages = () => [...known.keys()];
export const chosenLanguages = () => [...chosen];
export const chosenTarget = () => $("#target").value;

/** The class that colours and underlines a language. `order` grows as new ones turn up. */
export function styleOf(code, order) {
  if (!order.includes(code)) order.push(code);
  return `l${order.indexOf(code) % STYLES}`;
}

export function offerLanguages({ languages, targets }) {
  known = new Map(Object.entries(languages).sort((one, other) => one[1].localeCompare(other[1])));
  $("#known-languages").replaceChildren(...[...known.values()].map((name) => new Option(name)));
  for (const code of known.keys()) {
    const target = targets.find((target) => target.code === code);
    const note = target?.google ? " (sends the text to Google)" : "";
    if (target) $("#target").append(new Option(nameOf(code) + note, code));
  }
  choose(chosen.filter((code) => known.has(code)));
}

function choose(codes) {
  chosen = [...new Set(codes)];
  localStorage.setItem("languages", JSON.stringify(chosen));
  input.placeholder = chosen.length ? "Add…" : "Detect, or type them here";
  $("#chosen").replaceChildren(...chosen.map((code) => {
    const onclick = () => {
      choose(chosen.filter((other) => other !== code));
      input.focus();
    };
    const name = element("span", { class: styleOf(code, chosen) }, nameOf(code));
    const label = `Remove ${nameOf(code)}`;
    return element("li", {}, element("button", { type: "button", "aria-label": label, onclick }, name));
  }));
}

function find(typed) {
  const begun = [...known].filter(([, name]) => name.toLowerCase().startsWith(typed));
  const named = begun.find(([, name]) => name.length === typed.length);
  return known.has(typed) ? typed : (named ?? (begun.length === 1 ? begun[0] : []))[0];
}

/** Take what has been typed. False if some of it is no language. */
export function addTyped() {
  const names = input.value.toLowerCase().split(/[,;，]/).map((name) => name.trim()).filter(Boolean);
  const unknown = names.filter((name) => !find(name));
  if (unknown.length < names.length) choose([...chosen, ...names.map(find).filter(Boolean)]);
  input.value = unknown.join(", ");
  if (names.length) warn(unknown.length ? `Pick a language from the list; “${unknown[0]}” is not in it.` : "");
  return !unknown.length;
}

input.onkeydown = ({ key }) => key === "Enter" && addTyped();
// A pick from the list, as opposed to typing.
input.oninput = ({ inputType }) => (!inputType || inputType === "insertReplacementText") && addTyped();
