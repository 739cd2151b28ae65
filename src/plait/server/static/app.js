// The page: what its buttons start, and what it opens first. docs/architecture.md maps the modules.

import "./downloads.js";
import "./editor/commands.js";
import "./editor/crossing.js";
import "./editor/typing.js";
import "./menus.js";
import "./opening.js";
import "./work/realigning.js";
import { report, warn } from "./banner.js";
import { offerChoices, readChoices } from "./choices.js";
import { onChange, open, recording } from "./current.js";
import { $ } from "./dom.js";
import { showSpeakers } from "./editor/speakers.js";
import { setNames } from "./languages.js";
import { openStored, takeOver } from "./library.js";
import { openMicrophone } from "./microphone.js";
import { emptyTranscript } from "./model/transcript.js";
import { serverSettings } from "./server.js";
import { Recording } from "./storage/recording.js";
import { setting } from "./storage/settings.js";
import { showActivity } from "./view/activity.js";
import { showOverview } from "./view/overview.js";
import { findSpeakers } from "./work/diarizing.js";
import { record } from "./work/live.js";
import { startJob } from "./work/queue.js";
import { rewrite } from "./work/rewriting.js";
import { finishOff, transcribe } from "./work/transcribing.js";
import { translate } from "./work/translating.js";

let isReady = false; // the server has said what it offers
let isRecording = false;

function showControls() {
  $("#open").disabled = $("#choices").disabled = !isReady;
  $("#record").disabled = !isReady || isRecording;
  $("#elsewhere").hidden = !recording || recording.isOwned;
  for (const control of document.querySelectorAll(".edits")) control.inert = !recording?.isOwned;
  const isFree = isReady && recording?.isOwned && !recording.job;
  const [hasAudio, hasWords] = [recording?.pieces.length, recording?.segments.length];
  $("#resume").hidden = !(isFree && hasAudio && !recording.record.isFinished);
  $("#translate").hidden = !(isFree && hasWords && $("#target").value);
  $("#rewrite").hidden = !(isFree && hasWords && $("#scripts").value);
  $("#find-speakers").hidden = !(isFree && hasWords && hasAudio);
  showActivity();
}

async function recordNew() {
  const choices = await readChoices();
  const microphone = await openMicrophone();
  const stamp = new Date().toLocaleString("sv").replaceAll(":", "."); // 2027-01-31 14.05.09
  const transcript = { ...emptyTranscript(), translated_to: choices.target || undefined };
  const fields = { name: `Recording ${stamp}.wav`, languages: choices.languages, rate: microphone.rate, transcript };
  const created = await Recording.create(fields);
  created.use();
  open(created);
  const live = startJob(created, (job) => record(created, choices, microphone, job));
  $("#stop").focus();
  await live;
  // A sentence can lose its live translation to a reconnection.
  if (created.record.isFinished) startJob(created, (job) => finishOff(created, choices, job));
  created.stopUsing();
}

/** Have a button start `work(recording, choices, job)` on the recording that is open. */
function starts(selector, work, options) {
  $(selector).addEventListener("click", () => {
    const chosen = recording;
    warn();
    readChoices().then((choices) => {
      startJob(chosen, (job) => work(chosen, choices, job), options);
      $("#stop").focus({ preventScroll: true });
    }, report);
  });
}

starts("#resume", transcribe, { queued: true });
starts("#translate", translate);
starts("#rewrite", (chosen, { speech }, job) => rewrite(chosen, speech.scripts, job));
starts("#find-speakers", (chosen, { speakers }, job) => findSpeakers(chosen, speakers || "auto", job));
$("#record").addEventListener("click", async () => {
  warn();
  isRecording = true;
  showControls();
  await recordNew().catch(report);
  isRecording = false;
  showControls();
});
$("#choices").addEventListener("input", showControls);
$("#elsewhere button").addEventListener("click", () => takeOver(recording));
addEventListener("focus", () => recording?.own()); // its owner may have closed meanwhile
addEventListener("beforeunload", (event) => {
  if (Recording.loaded.some(({ job, hasFailedToSave }) => job || hasFailedToSave)) event.preventDefault();
});
onChange(showControls);
for (const panel of document.querySelectorAll("aside details")) panel.open &&= matchMedia("(min-width: 60rem)").matches;

await openStored(setting("open") ?? "").catch((error) => warn(`This browser cannot keep recordings (${error.name}).`));
const settings = await serverSettings;
setNames(settings.languages);
offerChoices(settings);
isReady = true;
showControls();
showOverview(); // again, now that languages have names
showSpeakers();
