// The user's changes to the transcript, and undoing them.
//
// The browser's own undo knows one element, so it could not undo a join or a replacement in all.
// A step is a list of splices. Their indices stay right, since all else only adds at the end or
// puts one segment in the place of another.

import { onChange, recording } from "../current.js";
import { $ } from "../dom.js";
import { retyped } from "../model/retyping.js";
import { roomAround } from "../model/transcript.js";
import { select, selection } from "./caret.js";

const PAUSE_MS = 1000; // in typing, which ends a step
const histories = new WeakMap();

function historyOf(edited) {
  if (!histories.has(edited)) histories.set(edited, { undo: [], redo: [] });
  return histories.get(edited);
}

/**
 * Changes of one `kind` that follow each other quickly are one step. `caret` is where undoing goes.
 * `isCorrection` is false for a model's work.
 */
export function change(splices, { edited = recording, kind, caret, isCorrection = true } = {}) {
  if (!splices.length) return;
  if (edited === recording) caret ??= selection();
  const history = historyOf(edited);
  const previous = history.undo.at(-1);
  const goesOn = kind && previous?.kind === kind && Date.now() - previous.time < PAUSE_MS;
  const step = goesOn ? previous : { kind, caret };
  if (!goesOn) history.undo.push(step);
  history.redo = [];
  const inverses = edited.splice(asCorrected(splices), isCorrection ? { mayBeCorrected: true } : {});
  step.splices ??= inverses;
  step.time = Date.now();
  if (caret) queueMicrotask(() => (step.caretAfter = selection())); // once the caller has moved it
}

/** The splice that puts `segments` in the place of one. */
export const replacing = (index, ...segments) => ({ index, count: 1, segments });

/** The segment at `index`, with another text. */
export function withText(index, text) {
  const { segments, transcript, record } = recording;
  return retyped(segments[index], text, roomAround(transcript, index), record.colours);
}

export const undo = () => travel("undo", "redo");
export const redo = () => travel("redo", "undo");

/** Live speech is not added to a sentence that is marked so, as undoing would take it away again. */
function asCorrected(splices) {
  return splices.map((splice) => ({ ...splice, segments: splice.segments.map((s) => ({ ...s, isCorrected: true })) }));
}

/** A translation that was made since a sentence was typed in is no part of that step. */
function keepingTranslation(splice) {
  const [restored] = splice.segments;
  const present = splice.count === 1 && splice.segments.length === 1 && recording.segments[splice.index];
  return present && present.id === restored.id ? replacing(splice.index, { ...restored, translation: present.translation }) : splice;
}

function travel(from, to) {
  const history = historyOf(recording);
  const step = history[from].pop();
  if (!step) return;
  const opposite = { caret: step.caretAfter, caretAfter: step.caret };
  history[to].push(opposite);
  opposite.splices = recording.splice(asCorrected(step.splices.map(keepingTranslation)));
  if (step.caret) select(step.caret.from, step.caret.to);
}

onChange(() => {
  if (!recording) return;
  if (!recording.isOwned) histories.delete(recording); // another tab's changes move the indices
  for (const name of ["undo", "redo"]) $(`[data-command=${name}]`).disabled = !historyOf(recording)[name].length;
});
