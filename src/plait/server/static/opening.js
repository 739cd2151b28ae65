// Opening the user's files: audio to transcribe, and transcripts to go on with.

import { request } from "./api.js";
import { report, warn } from "./banner.js";
import { readChoices } from "./choices.js";
import { onOpen, open, recording } from "./current.js";
import { $, clock } from "./dom.js";
import { openStored } from "./library.js";
import * as player from "./player.js";
import { serverSettings } from "./server.js";
import * as database from "./storage/database.js";
import { audioNameOf, Recording } from "./storage/recording.js";
import { startJob } from "./work/queue.js";
import { transcribe } from "./work/transcribing.js";

const UNUSABLE = ["invalid_audio", "too_large", "too_long"];
const SAME_LENGTH = 1; // seconds by which two decodings of one file may differ
let unchecked; // the recording whose audio has not been compared with its transcript yet

const stemOf = (name) => name.replace(/\.\w+$/, "");

/** A transcript takes its audio from among the files. The other audio files are transcribed in turn. */
async function openFiles(files) {
  const { limits } = await serverSettings;
  const { true: saved = [], false: sounds = [] } = Object.groupBy(files, ({ name }) => /\.json$/i.test(name));
  for (const { name, size } of sounds) {
    if (/\.zip$/i.test(name)) throw new Error(`${name}: unzip it, and open its JSON file and audio.`);
    if (size > limits.megabytes * 1e6) throw new Error(`${name}: over the limit of ${limits.megabytes} MB.`);
  }
  const isAwaited = recording?.isOwned && !recording.rate && !recording.pieces.length;
  if (isAwaited && files.length === 1 && sounds[0]?.name === recording.audioName) return attach(sounds[0]);
  const isPair = saved.length === 1 && sounds.length === 1;
  for (const file of saved) {
    const contents = await read(file);
    const index = sounds.findIndex(({ name }) => isPair || name === contents.linked || stemOf(name) === stemOf(file.name));
    await reopen(file, contents, index < 0 ? undefined : sounds.splice(index, 1)[0]);
  }
  if (sounds.length) await transcribeFiles(sounds, await readChoices());
}

async function transcribeFiles(files, choices) {
  const before = recording?.id ?? "";
  for (const file of files) {
    const created = await Recording.create({ name: file.name, languages: choices.languages }, [file]);
    if (file === files[0]) open(created);
    const onError = async (error) => {
      if (UNUSABLE.includes(error.code) && !created.segments.length) {
        const wasShown = created === recording;
        await created.remove();
        if (wasShown) await openStored(before);
      }
      report(error);
    };
    startJob(created, (job) => transcribe(created, choices, job), { queued: true, onError });
  }
}

/** The server checks the file, and gives it back in today's form. */
async function read(file) {
  const response = await request("page/export", { transcript: file, format: "json" });
  const { text, ...transcript } = { notices: [], ...(await response.json()) };
  const { audio, last_word: last } = JSON.parse(await file.text());
  const lastWord = typeof last?.text === "string" && Number.isFinite(last.end) ? last : undefined;
  return { transcript, lastWord, linked: audio?.split("/").at(-1) };
}

/** Without its audio, a transcript gets that of the recording that it was saved from. */
async function reopen(file, { transcript, lastWord, linked }, sound) {
  const name = sound?.name ?? linked ?? file.name;
  const isSame = (old) => audioNameOf(old) === name && Math.abs(old.transcript.duration - transcript.duration) < 0.5;
  let [rate, pieces] = [undefined, sound ? [sound] : []];
  for (const { id } of sound ? [] : (await Recording.records()).filter(isSame)) {
    const stored = await database.load(id);
    if (stored?.pieces.length) [rate, pieces] = [stored.record.rate, stored.pieces];
  }
  open(await Recording.create({ name, rate, languages: transcript.languages, transcript, lastWord }, pieces));
  if (pieces.length) return checkAudio();
  warn(`To hear this transcript, open ${linked ?? "its audio"} too.`, { "Choose the audio": chooseAudio });
}

const chooseAudio = () => $("#audio-file").click();

function attach(file) {
  warn();
  recording.replaceAudio(file);
  checkAudio();
}

function checkAudio() {
  unchecked = recording;
  player.prepare();
}

onOpen(() => {
  unchecked = undefined;
});
player.onLength((length) => {
  if (!unchecked) return;
  const { audioName, transcript: { duration, partial } } = unchecked;
  unchecked = undefined;
  if (length > duration - SAME_LENGTH && (partial || length < duration + SAME_LENGTH)) return;
  warn(`${audioName} lasts ${clock(length)} and the transcript ${clock(duration)}, so it may be the wrong audio.`,
    { "Choose other audio": chooseAudio });
});

function take(files) {
  warn();
  if (files.length) openFiles(files).catch(report);
}

$("#open").addEventListener("click", () => $("#files").click());
for (const [input, action] of [["#files", take], ["#audio-file", ([file]) => attach(file)]]) {
  $(input).addEventListener("change", ({ target }) => {
    action([...target.files]);
    target.value = "";
  });
}
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") take([...event.dataTransfer.files]);
  });
}
