// Having the server time and tag what was typed. Until it has, the words keep their estimates.

import { askForKey, request } from "../api.js";
import { warn } from "../banner.js";
import { onChange, recording } from "../current.js";
import { $, counted, debounced, setText } from "../dom.js";
import { asFile, bounds, emptyTranscript, wordAt } from "../model/transcript.js";
import { playable } from "../sound.js";
import { excerpt } from "../wav.js";

const PAUSE_MS = 800; // in typing, before the server is asked
const RETRY_MS = 3000;
const PATIENCE_MS = 60_000;
const MARGIN = 1; // seconds of sound on each side of a sentence
const OBSTACLES = {
  lost: "there is no connection to the server",
  queue_full: "the server is full",
  invalid_api_key: "the server needs its API key",
  TimeoutError: "the server is not answering",
};
let isWorking = false;
let obstacle;

const waiting = () => (recording?.isOwned ? recording.segments.filter(({ needsAlignment }) => needsAlignment) : []);

async function work() {
  const [edited, [segment]] = [recording, waiting()];
  if (isWorking || !segment) return;
  isWorking = true;
  let words = segment.words;
  try {
    [words, obstacle] = [await aligned(edited, segment), undefined];
  } catch (error) {
    obstacle = OBSTACLES[error.code] ?? OBSTACLES[error.name];
    if (!obstacle) warn(`A correction is kept with estimated times. ${error.message}`);
  }
  isWorking = false;
  const index = edited.segments.findIndex((other) => other.words === segment.words);
  if (!obstacle && index >= 0 && edited.isOwned) {
    edited.splice([{ index, count: 1, segments: [{ ...edited.segments[index], words, needsAlignment: false }] }]);
  }
  show();
  if (obstacle) setTimeout(work, RETRY_MS);
  else if (index >= 0) work();
  else workSoon();
}

const workSoon = debounced(work, PAUSE_MS);

/** Typed words are left out of those that the server is given, so that it aligns them all anew. */
async function aligned(edited, segment) {
  const { text, start, end } = segment;
  const options = { signal: AbortSignal.timeout(PATIENCE_MS), mayAskForKey: false };
  const words = segment.words.filter(({ isTyped }) => !isTyped);
  const transcript = asFile({ ...emptyTranscript(), segments: [{ words }] });
  const fields = { text, start, end, transcript, languages: edited.record.colours.join() };
  const sound = await playable(edited, { mayAskForKey: false }).catch((error) => {
    if (OBSTACLES[error.code]) throw error; // with no audio at all, the words are still tagged
  });
  if (sound) {
    fields.audio_start = Math.max(0, start - MARGIN);
    fields.file = await excerpt(sound, fields.audio_start, end + MARGIN);
  }
  const result = { text, words: await (await request("page/realign", fields, options)).json() };
  const offsets = bounds(result);
  if (!offsets.length || offsets.some(([first]) => first < 0)) return segment.words;
  return result.words.map((word, index) => {
    const { isTyped, isLabelled, language } = segment.words[wordAt(segment, offsets[index][0])];
    return isLabelled ? { ...word, isTyped, isLabelled, language, parts: undefined } : { ...word, isTyped };
  });
}

function show() {
  const count = waiting().length;
  $("#aligning").hidden = !(count && obstacle);
  $("#segments").dataset.unaligned = count;
  $("#aligning button").hidden = obstacle !== OBSTACLES.invalid_api_key;
  setText($("#aligning span"), `${counted(count, "corrected sentence is", "corrected sentences are")} kept `
    + `with estimated times and languages, as ${obstacle}.`);
}

onChange(() => {
  show();
  workSoon();
});
$("#aligning button").addEventListener("click", askForKey);
