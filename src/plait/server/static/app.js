// The page: what its buttons start, and which recording is open.

import { request } from "./api.js";
import { $, clock, element, showStatus, warn } from "./dom.js";
import { download } from "./downloads.js";
import { edit } from "./editor.js";
import { transcribe, translate } from "./jobs.js";
import { addTyped, chosenLanguages, chosenTarget, offerLanguages } from "./languages.js";
import { record } from "./live.js";
import { openMicrophone } from "./microphone.js";
import * as player from "./player.js";
import { Recording } from "./recording.js";
import * as store from "./store.js";
import * as view from "./view.js";

const UNUSABLE = ["invalid_audio", "too_large", "too_long"];
let current;
let running; // the AbortController of the job, of which there is one at a time
let limits;

function open(recording) {
  current = recording;
  localStorage.setItem("open", recording?.id ?? "");
  view.show(recording);
  edit(recording);
  loadAudio();
  showControls();
}

function loadAudio() {
  player.load(current?.pieces.length ? current.audio() : undefined, (seconds) => {
    if (seconds < current.transcript.duration + 0.1) return;
    current.transcript.duration = seconds;
    current.save();
    view.showOverview();
  });
}

function showControls() {
  const hadFocus = document.activeElement === $("#stop");
  $("#stop").hidden = !running;
  $("#record").disabled = $("#open").disabled = $("#choices").disabled = Boolean(running || !limits);
  $("#library").inert = Boolean(running);
  $("#resume").hidden = Boolean(running) || !(current?.transcript.partial && current.pieces.length);
  $("#translate").hidden = Boolean(running) || !(chosenTarget() && current?.transcript.segments.length);
  if (hadFocus && !running) $("#record").focus();
}

async function run(job) {
  if (running) return warn("Stop what is running first.");
  running = new AbortController();
  warn();
  showControls();
  try {
    await job(running.signal);
  } catch (error) {
    if (error.name !== "AbortError") warn(error.message);
  }
  running = undefined;
  showStatus();
  showControls();
  if (!current) return;
  view.refresh();
  await current.save();
}

async function recordNew(signal) {
  const microphone = await openMicrophone();
  if (signal.aborted) return microphone.stop();
  const stamp = new Date().toLocaleString("sv").replaceAll(":", "."); // 2027-01-31 14.05.09
  open(new Recording({ name: `Recording ${stamp}.wav`, languages: chosenLanguages(), rate: microphone.rate }));
  current.transcript.translated_to = chosenTarget() || undefined;
  current.save();
  $("#stop").focus();
  await record(current, microphone, signal).finally(loadAudio);
}

async function transcribeRest(signal) {
  await transcribe(current, signal);
  view.showPartial([]);
  if (chosenTarget()) await translate(current, chosenTarget(), signal);
}

async function openFiles(files, signal) {
  const [saved, sounds] = [true, false].map((isJson) => files.filter((f) => /\.json$/i.test(f.name) === isJson));
  const [sound] = sounds;
  if (saved.length > 1 || sounds.length > 1) throw new Error("Open one recording at a time.");
  if (/\.zip$/i.test(sound?.name)) throw new Error(`${sound.name}: unzip it, and open its JSON file and audio.`);
  if (sound?.size > limits.megabytes * 1e6) throw new Error(`${sound.name}: over the limit of ${limits.megabytes} MB.`);
  if (saved.length) return reopen(saved[0], sound);
  if (current && !current.rate && !current.pieces.length && sound.name === current.name) {
    await current.addAudio(sound);
    return loadAudio();
  }
  const before = current;
  open(new Recording({ name: sound.name, languages: chosenLanguages() }, [sound]));
  await Promise.all([store.saveAudio(current.id, 0, sound), current.save()]);
  await transcribeRest(signal).catch(async (error) => {
    if (UNUSABLE.includes(error.code)) {
      await store.remove(current.id);
      open(before);
    }
    throw error;
  });
}

/** Without its audio, a transcript gets that of the recording that it was saved from. */
async function reopen(file, sound) {
  const read = await request("page/export", { transcript: file, format: "json" });
  const transcript = { notices: [], ...(await read.json()) };
  const linked = JSON.parse(await file.text()).audio?.split("/").at(-1);
  const name = sound?.name ?? linked ?? file.name;
  const isSame = (old) => old.name === name && Math.abs(old.transcript.duration - transcript.duration) < 0.5;
  for (const { id } of sound ? [] : (await store.all()).filter(isSame)) {
    sound ??= (await Recording.load(id)).audio();
  }
  const recording = new Recording({ name, languages: transcript.languages, transcript });
  if (sound) await recording.addAudio(sound);
  else warn(linked ? `To hear this transcript, open ${linked} too.` : "To hear it, open it together with its audio.");
  open(recording);
}

async function showLibrary() {
  const recordings = (await store.all()).sort((one, other) => other.created - one.created);
  $("#recordings").replaceChildren(...recordings.map(({ id, name, transcript }) => {
    const onclick = async () => open(await Recording.load(id));
    const remove = async () => {
      if (!confirm(`Delete ${name} and its transcript from this browser?`)) return;
      await store.remove(id);
      if (current?.id === id) open(undefined);
    };
    const length = element("small", {}, clock(transcript.duration));
    return element("li", {},
      element("button", { "aria-current": id === current?.id, onclick }, name, length),
      element("button", { "aria-label": `Delete ${name}`, onclick: remove }, "×"));
  }));
}

function take(files) {
  if (files.length && limits && addTyped()) run((signal) => openFiles(files, signal));
}

$("#record").onclick = () => addTyped() && run(recordNew);
$("#stop").onclick = () => running.abort();
$("#resume").onclick = () => run(transcribeRest);
$("#translate").onclick = () => run((signal) => translate(current, chosenTarget(), signal));
$("#target").onchange = showControls;
$("#library").ontoggle = showLibrary;
$("#open").onclick = () => $("#files").click();
$("#files").onchange = ({ target }) => {
  take([...target.files]);
  target.value = "";
};
$("#downloads").onclick = ({ target }) => {
  const format = target.closest("button")?.dataset.format;
  if (!format) return;
  $("#downloads summary").focus();
  download(current, format).catch((error) => warn(error.message));
};
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") take([...event.dataTransfer.files]);
  });
}
store.onChangeElsewhere(async (id) => {
  if (id === current?.id && !running) open(await Recording.load(id));
});

open(await Recording.load(localStorage.getItem("open") ?? ""));
try {
  const settings = await (await request("page/settings")).json();
  offerLanguages(settings);
  limits = settings.limits;
  open(current && (await Recording.load(current.id))); // again, now that languages have names
} catch (error) {
  warn(error.message);
}
