// Playing the recording, or one word of it.

import { warn, withdraw } from "./banner.js";
import { onChange, onOpen, recording } from "./current.js";
import { $ } from "./dom.js";
import { playable } from "./sound.js";
import { remember } from "./storage/settings.js";

const MARGIN = 0.06; // seconds on each side of a word
const STEP = 3; // seconds
const audio = document.body.appendChild(new Audio());
const listeners = { move: [], seek: [] };
const notify = (type) => listeners[type].forEach((listener) => listener());
let pieces; // those that `preparation` is for
let preparation; // a promise of whether the recording can be played
let stretch; // what is being played, unless that is all the rest

export const position = () => audio.currentTime;
export const isPlaying = () => !audio.paused;
/** Whether it is playing more than a word or two. */
export const isRunning = () => !audio.paused && (!stretch || stretch.until - stretch.from > STEP);
export const onMove = (listener) => listeners.move.push(listener);
/** The listener is called when the user has asked for another place, or for playing on. */
export const onSeek = (listener) => listeners.seek.push(listener);
export const onLength = (listener) => audio.addEventListener("loadedmetadata", () => listener(audio.duration));

/** The sound is fetched by this, or else when it is first played. */
export function prepare() {
  if (!recording?.pieces.length) return false;
  if (preparation && pieces === recording.pieces) return preparation;
  pieces = recording.pieces;
  $("#preparing").hidden = false;
  const started = playable(recording).then(
    (blob) => {
      if (started !== preparation) return false;
      withdraw(audio);
      setSource(blob, position());
      return true;
    },
    (error) => {
      if (started !== preparation) return false;
      preparation = undefined;
      const wayOn = error.code === "invalid_audio" && recording.isOwned
        ? { "Choose other audio": () => $("#audio-file").click() }
        : { "Try again": prepare };
      warn(`The sound cannot be played. ${error.message}`, wayOn, audio);
      return false;
    },
  ).finally(() => {
    if (!preparation || started === preparation) $("#preparing").hidden = true;
  });
  return (preparation = started);
}

export function moveTo(time) {
  [audio.currentTime, stretch] = [Math.max(0, time), undefined];
  notify("move");
}

function seek(time) {
  moveTo(Math.min(time, recording.duration));
  notify("seek");
}

async function start(from, until) {
  moveTo(from); // also where there is no sound, as a sentence is added at this place
  if (!(await prepare())) return;
  moveTo(from);
  stretch = until && { from, until };
  audio.play().catch(() => {}); // cut off by the next click, or reported as an error event
}

export async function play(from) {
  await start(from);
  notify("seek");
}

/** While it is playing on, it goes on from there. */
export function playStretch({ start: from, end }) {
  start(from - MARGIN, isPlaying() && !stretch ? undefined : end + MARGIN);
}

export function toggle() {
  if (isRunning()) audio.pause();
  else play(audio.ended ? 0 : (stretch?.from ?? position()));
}

export const skip = (direction) => seek(position() + direction * STEP);

export function changeSpeed(direction) {
  const speeds = $("#speed");
  speeds.selectedIndex = Math.max(0, Math.min(speeds.length - 1, speeds.selectedIndex + direction));
  speeds.dispatchEvent(new Event("input"));
}

function setSpeed() {
  audio.playbackRate = audio.defaultPlaybackRate = Number($("#speed").value);
}

function setSource(blob, time) {
  URL.revokeObjectURL(audio.src);
  if (blob) audio.src = URL.createObjectURL(blob);
  else audio.removeAttribute("src");
  audio.load();
  moveTo(time);
}

function tick() {
  if (stretch && position() >= stretch.until) {
    audio.pause();
    moveTo(stretch.from); // so that playing on starts with this word
  }
  $("#play").setAttribute("aria-label", isRunning() ? "Pause" : "Play");
  notify("move");
}

onOpen(() => {
  preparation = undefined;
  setSource(undefined, 0);
  $("#preparing").hidden = true;
});
onChange(() => {
  $("#play").disabled = !recording?.pieces.length;
});
audio.addEventListener("play", function everyFrame() {
  tick();
  if (!audio.paused) requestAnimationFrame(everyFrame);
});
for (const type of ["timeupdate", "pause", "emptied"]) audio.addEventListener(type, tick);
audio.addEventListener("error", () => warn("This browser cannot play the audio."));
$("#speed").addEventListener("input", setSpeed);
$("#position").addEventListener("input", ({ target }) => seek(target.valueAsNumber));
$("#position").addEventListener("keydown", (event) => {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!direction || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  skip(direction);
});
remember($("#speed"));
setSpeed();
