// Switching a transcript to another script, such as Latin letters for Hindi.

import { request } from "../api.js";
import { change, replacing } from "../editor/history.js";
import { asFile, withWords } from "../model/transcript.js";

/** A sentence that was corrected meanwhile stays as it is. */
export async function rewrite(recording, scripts, job) {
  job.show("Changing the script");
  const sources = recording.segments.filter(({ words }) => words.length);
  const response = await request("page/scripts", { transcript: asFile(recording.transcript), scripts }, job);
  const { segments } = await response.json();
  const rewritten = new Map(sources.map((source, index) => [source, segments[index].words]));
  change(recording.segments.flatMap((segment, index) => {
    const written = rewritten.has(segment) && withWords(segment, rewritten.get(segment));
    return written && written.text !== segment.text ? [replacing(index, { ...segment, ...written })] : [];
  }), { edited: recording, isCorrection: false });
}
