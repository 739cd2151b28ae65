// Saving a recording's transcript and audio as files.

import { request } from "./api.js";
import { report } from "./banner.js";
import { recording } from "./current.js";
import { $, element } from "./dom.js";
import { asFile, startOf } from "./model/transcript.js";
import { remember } from "./storage/settings.js";

const WITH_SOUND = ["html", "corpus"];
const limits = [...document.querySelectorAll("#subtitle-limits input")];

async function download(format) {
  const { audioName, stem, record: { isFinished, lastWord } } = recording;
  const segments = recording.segments.toSorted((one, other) => startOf(one) - startOf(other));
  const file = recording.audio();
  // With `last_word`, a transcript that is reopened resumes after words that were deleted.
  const transcript = asFile({ ...recording.transcript, segments, last_word: isFinished ? undefined : lastWord }, audioName);
  if (format === "json") return offer(transcript, `${stem}.json`);
  if (!file && ["audio", "corpus"].includes(format)) throw new Error("This transcript has no audio.");
  if (format === "audio") return offer(file, audioName);
  const fields = { transcript, format, audio_name: audioName, ...(file && WITH_SOUND.includes(format) && { file }) };
  for (const { name, value } of limits) fields[name] = value;
  const response = await request(format === "corpus" ? "page/corpus" : "page/export", fields);
  offer(await response.blob(), stem + response.headers.get("File-Suffix"));
}

function offer(blob, name) {
  // Given a type, some browsers change the extension to match it.
  const href = URL.createObjectURL(new Blob([blob], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

limits.forEach(remember);
$("#downloads").addEventListener("click", ({ target }) => {
  const format = target.closest("button")?.dataset.format;
  if (format) download(format).catch(report);
});
