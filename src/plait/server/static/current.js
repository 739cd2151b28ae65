// The recording that is on the screen.

import { Recording } from "./storage/recording.js";
import { saveSetting } from "./storage/settings.js";

const listeners = { leave: [], open: [], change: [] };
const notify = (type) => listeners[type].forEach((listener) => listener());

export let recording;

export const onLeave = (listener) => listeners.leave.push(listener);
export const onOpen = (listener) => listeners.open.push(listener);
/** The listener is called after the recording has changed, and after another was opened. */
export const onChange = (listener) => listeners.change.push(listener);

export function open(next) {
  if (next === recording) return;
  const before = recording;
  if (before) notify("leave");
  recording = next;
  next?.use();
  before?.stopUsing();
  saveSetting("open", next?.id ?? "");
  notify("open");
  notify("change");
}

Recording.onChange((changed) => {
  if (changed !== recording) return;
  if (changed.isDeleted) open(undefined);
  else notify("change");
});
