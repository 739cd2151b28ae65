// What a text's letters say about it: its direction, and which languages it can be in.

import { UNDETERMINED } from "./transcript.js";

const RIGHT_TO_LEFT = /(?=\p{L})[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const SCRIPTS = { Hans: ["Han"], Hant: ["Han"], Jpan: ["Han", "Hira", "Kana"], Kore: ["Hang"] };

/** That of the matrix language, whichever word comes first. The rule is that of types/writing.py. */
export function direction(text) {
  if (!RIGHT_TO_LEFT.test(text)) return "ltr";
  const words = text.split(/\s+/).filter((word) => /\p{L}/u.test(word));
  return 3 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length >= words.length ? "rtl" : "ltr";
}

/** The first of `codes` whose script the text is in. The server's tagger has the last word. */
export function likelyLanguage(text, codes) {
  const [letter] = text.match(/\p{L}/u) ?? [];
  return codes.find((code) => code && code !== UNDETERMINED && (!letter || writes(code, letter))) ?? UNDETERMINED;
}

function writes(code, letter) {
  try {
    const { script } = new Intl.Locale(code).maximize();
    return (SCRIPTS[script] ?? [script]).some((name) => new RegExp(`\\p{scx=${name}}`, "u").test(letter));
  } catch { // a label such as "mixed"
    return false;
  }
}
