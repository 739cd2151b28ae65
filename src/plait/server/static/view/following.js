// Keeping the word that plays, or the newest live speech, in view, unless the user has scrolled away.

import { onChange, onOpen, recording } from "../current.js";
import { $ } from "../dom.js";
import { startOf } from "../model/transcript.js";
import * as player from "../player.js";
import { playingWord, rowOf } from "./rows.js";

const TYPING_MS = 3000; // after a key, for which the caret has the view
let isFollowing = true;
let typedAt = 0;
let scrolledTo; // by this module, which tells its own scrolling from the user's

function target() {
  if (player.isRunning()) return playingWord()?.isConnected ? playingWord() : undefined;
  return recording?.job?.isListening ? $("#end") : undefined;
}

function isInView(node) {
  const { top, bottom } = node.getBoundingClientRect();
  return top >= $("#controls").getBoundingClientRect().bottom && bottom <= innerHeight + 1;
}

export function reveal(node) {
  if (!node || isInView(node)) return;
  node.scrollIntoView({ block: "center" });
  scrolledTo = scrollY;
}

export function follow() {
  const node = target();
  isFollowing ||= Boolean(node) && isInView(node);
  if (isFollowing && Date.now() - typedAt > TYPING_MS) reveal(node);
  $("#follow").hidden = isFollowing || !node;
}

function resume() {
  [isFollowing, typedAt] = [true, 0];
  follow();
}

addEventListener("scroll", () => {
  const node = target();
  if (!node || scrollY === scrolledTo) return;
  isFollowing = isInView(node);
  $("#follow").hidden = isFollowing;
});

new ResizeObserver(([{ target: controls }]) => {
  document.documentElement.style.setProperty("--controls", `${controls.offsetHeight}px`);
}).observe($("#controls"));
onOpen(resume);
onChange(follow);
player.onMove(follow);
player.onSeek(() => {
  const isTyping = Date.now() - typedAt < TYPING_MS;
  isFollowing = true;
  if (!isTyping) reveal(rowOf(recording.segments.findLast((segment) => startOf(segment) <= player.position())));
});
$("#segments").addEventListener("input", () => {
  typedAt = Date.now();
});
$("#follow").addEventListener("click", resume);
