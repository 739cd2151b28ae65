// The microphone.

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
  source.connect(capture); // at once: its port holds the pieces until `start`
  return {
    rate: context.sampleRate,
    start(onPiece, onUnplugged) {
      capture.port.onmessage = ({ data }) => onPiece(data);
      stream.getTracks()[0].onended = onUnplugged;
    },
    stop() {
      capture.port.onmessage = null;
      for (const track of stream.getTracks()) track.stop();
      context.close();
    },
  };
}
