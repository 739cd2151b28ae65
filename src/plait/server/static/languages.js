// The names and looks of languages.

import { UNDETERMINED } from "./model/transcript.js";

const STYLES = 6;
const LABELS = { mixed: "Mixed", [UNDETERMINED]: "Unknown" };
const [LANGUAGES, SCRIPTS] = ["language", "script"].map((type) => new Intl.DisplayNames("en", { type }));
let names = new Map();

/** The server's languages, in the order of their names. */
export const knownLanguages = () => [...names.keys()];
export const codeOf = (tag) => tag.split("-")[0];

export function setNames(byCode) {
  names = new Map(Object.entries(byCode).sort((one, other) => one[1].localeCompare(other[1])));
}

/** The tag is a code, perhaps with a script, as in `hi-Latn`. */
export function nameOf(tag) {
  const [, code, script] = tag.match(/^(\w+)-([A-Z][a-z]{3})$/) ?? [];
  return script ? `${nameOf(code)} (${SCRIPTS.of(script)})` : (names.get(tag) ?? LABELS[tag] ?? browsersName(tag));
}

/** For a language that the server's model lacks, or while the server is away. */
function browsersName(code) {
  try {
    return LANGUAGES.of(code);
  } catch { // a label that is no code
    return code;
  }
}

/** The class that colours and underlines a language. */
export const styleOf = (code, colours) => (colours.includes(code) ? `l${colours.indexOf(code) % STYLES}` : "plain");
