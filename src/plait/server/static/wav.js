// WAV files of 16-bit mono samples.

const HEADER_BYTES = 44;

/** `pcm` is a blob of the samples. */
export function wav(pcm, rate, name) {
  const [u16, u32] = [Uint16Array, Uint32Array].map((kind) => (...values) => kind.from(values));
  const format = [u32(16), u16(1, 1), u32(rate, 2 * rate), u16(2, 16)];
  const parts = ["RIFF", u32(36 + pcm.size), "WAVEfmt ", ...format, "data", u32(pcm.size), pcm];
  return new File(parts, name, { type: "audio/wav" });
}

/** From `start` to `end` seconds of a file that `wav` made. */
export async function excerpt(file, start, end) {
  const rate = new DataView(await file.slice(0, HEADER_BYTES).arrayBuffer()).getUint32(24, true);
  const [first, last] = [start, end].map((time) => HEADER_BYTES + 2 * Math.round(time * rate));
  return wav(file.slice(first, last), rate, "excerpt.wav");
}
