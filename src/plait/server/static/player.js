// Playing the recording, or one word of it.

import { request } from "./api.js";
import { $, warn } from "./dom.js";

const MARGIN = 0.06; // seconds on each side of a word
const STEP = 5;
const audio = document.body.appendChild(new Audio());
const listeners = [];
let stopAt = Infinity;

export const position = () => audio.currentTime;
export const isPlaying = () => !audio.paused;
export const onMove = (listener) => listeners.push(listener);

export function load(file, onDuration) {
  setSource(file);
  audio.onloadedmetadata = () => Number.isFinite(audio.duration) && onDuration?.(audio.duration);
  audio.onerror = async () => {
    const source = audio.src;
    audio.onerror = () => warn("This browser cannot play the audio.");
    const converted = await request("page/playable", { file }).then((r) => r.blob(), () => undefined);
    if (audio.src === source) setSource(converted);
  };
}

export function play(from = audio.currentTime, until = Infinity) {
  if (!audio.src) return;
  [audio.currentTime, stopAt] = [Math.max(0, from), until];
  audio.play().catch(() => {}); // cut off by the next click, or reported by `onerror`
}

export const playWord = ({ start, end }) => play(start - MARGIN, end + MARGIN);

function setSource(blob) {
  URL.revokeObjectURL(audio.src);
  if (blob) audio.src = URL.createObjectURL(blob);
  else audio.removeAttribute("src");
  audio.load();
  $("#play").disabled = $("#hear").disabled = !blob;
}

function follow() {
  if (audio.currentTime >= stopAt) audio.pause();
  $("#play").setAttribute("aria-label", audio.paused ? "Play" : "Pause");
  for (const listener of listeners) listener();
}

audio.onplay = function everyFrame() {
  follow();
  if (!audio.paused) requestAnimationFrame(everyFrame);
};
audio.ontimeupdate = audio.onpause = audio.onemptied = follow;
$("#play").onclick = () => (audio.paused ? play(audio.ended ? 0 : undefined) : audio.pause());
$("#position").oninput = ({ target }) => {
  [audio.currentTime, stopAt] = [target.valueAsNumber, Infinity];
};
$("#position").onkeydown = (event) => {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!direction) return;
  event.preventDefault();
  [audio.currentTime, stopAt] = [audio.currentTime + direction * STEP, Infinity];
};
