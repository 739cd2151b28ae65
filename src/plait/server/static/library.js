// The list of recordings, and opening and deleting one.

import { report, warn } from "./banner.js";
import { open, recording } from "./current.js";
import { $, button, clock, date, element } from "./dom.js";
import { restorePlace } from "./editor/place.js";
import * as player from "./player.js";
import { Recording, titleOf } from "./storage/recording.js";

export async function openStored(id) {
  const stored = await Recording.load(id);
  if (stored === recording) return;
  open(stored);
  if (!stored) return;
  restorePlace();
  if (!stored.job) player.prepare();
}

/** Resolves to whether this tab now owns the recording. */
export async function takeOver(wanted) {
  if (await wanted.own({ insist: true })) return true;
  warn(`Another tab is still working on ${wanted.title}. Stop that work there, or close that tab.`);
  return false;
}

async function remove(record) {
  if (!confirm(`Delete ${titleOf(record)} and its transcript from this browser?`)) return;
  const unwanted = await Recording.load(record.id);
  if (!unwanted) return;
  unwanted.use();
  if (await takeOver(unwanted)) await unwanted.remove();
  await unwanted.stopUsing();
  for (const other of Recording.loaded) other.retrySaving(); // there may be room now
}

function item(record) {
  const { id, created, isFinished, transcript } = record;
  const facts = [date(created), clock(transcript.duration), !isFinished && "unfinished"].filter(Boolean).join(" · ");
  return element("li", {},
    button(() => openStored(id).catch(report), { "aria-current": id === recording?.id },
      element("span", { dir: "auto" }, titleOf(record)), element("small", {}, facts)),
    button(() => remove(record).catch(report), { class: "close", "aria-label": `Delete ${titleOf(record)}` }));
}

$("#library").addEventListener("toggle", async ({ target }) => {
  $("#recordings").replaceChildren(...(target.open ? await Recording.records() : []).map(item));
});
