// Recording from the microphone. The connection may come and go; the recording goes on.

import { liveSocket, ServerError } from "./api.js";
import { $, showStatus } from "./dom.js";
import { addNotice, later, laterSegment } from "./transcript.js";
import * as view from "./view.js";

const RETRY_MS = 2000;
const FRAME_BYTES = 500_000;
const BEHIND = 5; // seconds of lag that are worth a word
const PASSING = ["idle", "too_many_streams"];

/** Resolves when `signal` has stopped the recording and the last words are final. */
export function record(recording, microphone, signal) {
  return new Promise((resolve, reject) => new Take(recording, microphone, signal, resolve, reject));
}

class Take {
  #unsaved = [];
  #socket;
  #retry;
  #isReady = false;
  #isStopped = false;

  constructor(recording, microphone, signal, resolve, reject) {
    Object.assign(this, { recording, microphone, resolve, reject });
    signal.onabort = () => this.#stop();
    microphone.start((piece) => this.#hear(piece), () => this.#stop());
    showStatus("Listening", { isListening: true });
    this.#connect();
  }

  #hear(piece) {
    const { transcript, rate } = this.recording;
    transcript.duration += piece.length / rate;
    $("#level").value = Math.sqrt(Math.max(...piece) / 32767) || 0;
    if (this.#isReady) this.#socket.send(piece);
    if (this.#unsaved.push(piece) * piece.length < rate) return;
    this.#store();
    view.showOverview();
  }

  #store() {
    if (this.#unsaved.length) this.recording.addAudio(new Blob(this.#unsaved.splice(0)));
  }

  #connect() {
    const { rate, languages, transcript, reached } = this.recording;
    const target = transcript.translated_to ?? "";
    this.#socket = liveSocket({ sample_rate: rate, languages, translate_to: target });
    // The server's clock starts anew with each connection, where the final words had got to.
    this.#socket.onmessage = ({ data }) => this.#take(JSON.parse(data), reached);
    this.#socket.onclose = () => {
      this.#isReady = false;
      if (this.#isStopped) return this.#fail();
      showStatus("No connection to the server. Still recording, and trying again", { isListening: true });
      this.#retry = setTimeout(() => this.#connect(), RETRY_MS);
    };
  }

  #take(event, offset) {
    const { transcript } = this.recording;
    switch (event.type) {
      case "ready":
        return this.#catchUp(offset);
      case "partial":
        view.showPartial(event.words.map((word) => later(word, offset)));
        return this.#showLag(event.lag);
      case "error":
        return PASSING.includes(event.error.code) || this.#fail(new ServerError(event.error));
      case "final":
        transcript.segments.push(laterSegment(event, offset));
        break;
      case "translation": {
        const { start, end } = later(event, offset);
        const segment = transcript.segments.findLast((s) => s.start < end && start < s.end);
        if (segment) segment.translation = event.text;
        break;
      }
      case "notice":
        addNotice(transcript, later(event, offset));
        break;
      case "done":
        transcript.partial = false;
        this.#socket.onclose = null;
        this.resolve();
    }
    view.refresh();
    this.recording.save();
  }

  #catchUp(offset) {
    this.#store();
    const missed = this.recording.pcm(offset);
    for (let start = 0; start < missed.size; start += FRAME_BYTES) {
      this.#socket.send(missed.slice(start, start + FRAME_BYTES));
    }
    this.#isReady = true;
    this.#showLag(0);
    if (this.#isStopped) this.#socket.send(JSON.stringify({ type: "close" }));
  }

  #showLag(lag) {
    const behind = lag >= BEHIND ? `, ${Math.round(lag)} s behind. Nothing is dropped` : "";
    showStatus((this.#isStopped ? "Finishing" : "Listening") + behind, { isListening: !this.#isStopped });
  }

  #stop() {
    if (this.#isStopped) return;
    this.#release();
    this.#showLag(0);
    if (this.#isReady) this.#socket.send(JSON.stringify({ type: "close" }));
    else if (this.#socket.readyState > WebSocket.OPEN) this.#fail();
  }

  #fail(error = new Error("The connection to the server is lost. The recording and its text are kept.")) {
    this.#release();
    this.#socket.onclose = null;
    this.#socket.close();
    this.reject(error);
  }

  #release() {
    if (!this.#isStopped) this.microphone.stop();
    this.#isStopped = true;
    clearTimeout(this.#retry);
    this.#store();
  }
}
