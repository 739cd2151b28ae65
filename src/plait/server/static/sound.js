// The sound that is played, and from which excerpts are cut for the server.
//
// A browser cannot be trusted with a user's file: it seeks by estimate in variable-bitrate audio,
// plays a codec that it lacks as silence, and may choose another track or timeline than plait.
// So this is a WAV file of the samples that the server transcribes.

import { request } from "./api.js";
import { loadPlayable, savePlayable } from "./storage/database.js";
import { wav } from "./wav.js";

const copies = new WeakMap(); // promises, by the user's file

export async function playable(recording, options) {
  if (recording.rate) return recording.audio();
  const [file] = recording.pieces;
  if (!file) throw new Error("This transcript has no audio.");
  if (!copies.has(file)) copies.set(file, copyOf(recording, options));
  return copies.get(file).catch((error) => {
    copies.delete(file); // so that the next call tries again
    throw error;
  });
}

async function copyOf(recording, options) {
  await recording.retrySaving(); // which removes the copy of any audio that was replaced
  const kept = await loadPlayable(recording.id).catch(() => {});
  if (kept) return kept;
  const response = await request("page/playable", recording.upload(), options);
  const copy = wav(await response.blob(), Number(response.headers.get("Sample-Rate")), recording.audioName);
  savePlayable(recording.id, copy).catch(() => {}); // with no room for it, it is made again next time
  return copy;
}
