// What the server is doing: for the recording on the screen, and for the others.

import { open, recording } from "../current.js";
import { $, arrange, button, clock, element, setText } from "../dom.js";
import { Recording } from "../storage/recording.js";

const QUIET_SECONDS = 15; // with no word from the server, after which that is said
const items = new WeakMap(); // by job

function statusOf({ status, heardAt }) {
  const quiet = heardAt ? (Date.now() - heardAt) / 1000 : 0;
  if (quiet < QUIET_SECONDS) return status;
  // In steps, as a screen reader announces each change.
  const seconds = quiet - (quiet % QUIET_SECONDS);
  return `${status}. No answer from the server for ${clock(seconds)}: it is busy, or has hung. Stop keeps what is done`;
}

function itemOf(other) {
  const { job } = other;
  if (!items.has(job)) {
    items.set(job, element("li", { class: "row" },
      button(() => open(other), { class: "link" }),
      element("span", { class: "hint" }),
      button(() => job.stop(), { "aria-label": `Stop work on ${other.title}` }, "Stop")));
  }
  const [name, status] = items.get(job).children;
  setText(name, other.title);
  setText(status, statusOf(job) + (job.progress ? `, ${Math.round(100 * job.progress)}%` : ""));
  return items.get(job);
}

export function showActivity() {
  const job = recording?.job;
  if (!job && document.activeElement === $("#stop")) $("#play").focus({ preventScroll: true });
  $("#activity").hidden = !job;
  setText($("#status"), job ? statusOf(job) : "");
  $("#level").hidden = !job?.isListening;
  $("#progress").hidden = Boolean(job?.isListening);
  if (Number.isFinite(job?.progress)) $("#progress").value = job.progress;
  else $("#progress").removeAttribute("value");
  arrange($("#queue"), Recording.loaded.filter((other) => other.job && other !== recording).map(itemOf));
}

Recording.onChange(showActivity);
setInterval(showActivity, 1000);
$("#stop").addEventListener("click", () => recording.job?.stop());
