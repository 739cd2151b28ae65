// Saving a recording's transcript and audio as files.

import { request } from "./api.js";
import { element } from "./dom.js";
import { asFile } from "./transcript.js";

export async function download(recording, format) {
  const { name, stem } = recording;
  const transcript = asFile(recording.transcript, name);
  const file = recording.audio();
  if (format === "json") return offer(transcript, `${stem}.json`);
  if (!file && ["audio", "corpus"].includes(format)) throw new Error("This transcript has no audio.");
  if (format === "audio") return offer(file, name);
  const [path, fields, extension] = format === "corpus"
    ? ["page/corpus", { transcript, file }, "zip"]
    : ["page/export", { transcript, format }, format.replace("textgrid", "TextGrid")];
  offer(await (await request(path, fields)).blob(), `${stem}.${extension}`);
}

function offer(blob, name) {
  // Given a type, some browsers change the extension to match it.
  const href = URL.createObjectURL(new Blob([blob], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
