// The microphone, and the WAV files that are made of what it heard.

export async function openMicrophone() {
  if (!navigator.mediaDevices) {
    throw new Error("A browser allows the microphone only on localhost, or over HTTPS.");
  }
  // What cleans up a call for the ear costs a recogniser words.
  const audio = { channelCount: 1, echoCancellation: false, noiseSuppression: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(`The microphone cannot be opened: ${error.message}`);
  });
  let context = new AudioContext({ sampleRate: 16000 });
  let source;
  try {
    source = context.createMediaStreamSource(stream);
  } catch { // a browser that does not resample microphones
    context.close();
    context = new AudioContext();
    source = context.createMediaStreamSource(stream);
  }
  await context.audioWorklet.addModule(new URL("capture.js", import.meta.url));
  const options = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };
  const capture = new AudioWorkletNode(context, "capture", options);
  return {
    rate: context.sampleRate,
    start(onPiece, onUnplugged) {
      capture.port.onmessage = ({ data }) => onPiece(data);
      stream.getTracks()[0].onended = onUnplugged;
      source.connect(capture);
    },
    stop() {
      capture.port.onmessage = null;
      for (const track of stream.getTracks()) track.stop();
      context.close();
    },
  };
}

/** `pcm` is a blob of 16-bit mono samples. */
export function wav(pcm, rate, name) {
  const [u16, u32] = [Uint16Array, Uint32Array].map((kind) => (...values) => kind.from(values));
  const format = [u32(16), u16(1, 1), u32(rate, 2 * rate), u16(2, 16)];
  const parts = ["RIFF", u32(36 + pcm.size), "WAVEfmt ", ...format, "data", u32(pcm.size), pcm];
  return new File(parts, name, { type: "audio/wav" });
}
