// Runs on the audio thread, and hands over the microphone's samples as 16-bit pieces.

const PIECE = 1024;

registerProcessor("capture", class extends AudioWorkletProcessor {
  samples = [];

  process([[channel = []]]) {
    for (const sample of channel) this.samples.push(Math.max(-1, Math.min(1, sample)) * 32767);
    if (this.samples.length >= PIECE) this.port.postMessage(Int16Array.from(this.samples.splice(0)));
    return true;
  }
});
