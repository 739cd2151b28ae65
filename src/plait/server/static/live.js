// Recording from the microphone. The connection may come and go; the recording goes on.

import { liveSocket, ServerError } from "./api.js";
import { finish, setDuration, setTranslation } from "./changes.js";
import { $, showStatus } from "./dom.js";
import { Join } from "./join.js";
import * as player from "./player.js";
import { withWords } from "./transcript.js";
import * as view from "./view.js";

const RETRY_MS = 2000;
const FRAME_BYTES = 500_000;
const BEHIND = 5; // seconds of lag that are worth a word
const PASSING = ["idle", "too_many_streams"];

/** Resolves when `signal` has stopped the recording and the last words are final. */
export function record(recording, languages, microphone, signal) {
  return new Promise((resolve, reject) => new Take(recording, languages, microphone, signal, resolve, reject));
}

class Take {
  #unsaved = [];
  #untranslated = new Map(); // final segments, by their start as the server gives it
  #socket;
  #retry;
  #isReady = false;
  #isStopped = false;

  constructor(recording, languages, microphone, signal, resolve, reject) {
    Object.assign(this, { recording, languages, microphone, resolve, reject });
    signal.onabort = () => this.#stop();
    microphone.start((piece) => this.#hear(piece), () => this.#stop());
    showStatus("Listening", { isListening: true });
    this.#connect();
  }

  #hear(piece) {
    $("#level").value = Math.sqrt(Math.max(...piece) / 32767) || 0;
    if (this.#isReady) this.#socket.send(piece);
    if (this.#unsaved.push(piece) * piece.length < this.recording.rate) return;
    this.#store();
    view.showOverview();
  }

  #store() {
    if (!this.#unsaved.length) return;
    this.recording.addAudio(new Blob(this.#unsaved.splice(0)));
    player.extend();
  }

  #connect() {
    const { rate, transcript } = this.recording;
    const target = transcript.translated_to ?? "";
    const join = new Join(this.recording); // the server's clock starts anew with each connection
    this.#untranslated.clear();
    this.#socket = liveSocket({ sample_rate: rate, languages: this.languages, translate_to: target });
    this.#socket.onmessage = ({ data }) => this.#take(JSON.parse(data), join, target);
    this.#socket.onclose = () => {
      this.#isReady = false;
      if (this.#isStopped) return this.#fail();
      showStatus("No connection to the server. Still recording, and trying again", { isListening: true });
      this.#retry = setTimeout(() => this.#connect(), RETRY_MS);
    };
  }

  #take(event, join, target) {
    switch (event.type) {
      case "ready":
        return this.#catchUp(join.start);
      case "partial":
        join.isMidSentence = event.mid_sentence;
        view.showPartial(join.newWords(event.words));
        return this.#showLag(event.lag);
      case "error":
        return PASSING.includes(event.error.code) || this.#fail(new ServerError(event.error));
      case "final": {
        const words = join.addSegment(event);
        // The server's translation is of the whole segment, so it does not fit a part of one.
        if (target && words.length === event.words.length) this.#untranslated.set(event.start, withWords({}, words));
        break;
      }
      case "translation": {
        const source = this.#untranslated.get(event.start);
        if (this.#untranslated.delete(event.start)) this.recording.apply(setTranslation, source, target, event.text);
        break;
      }
      case "notice":
        join.addNotice(event);
        break;
      case "done":
        this.recording.apply(finish, event);
        this.#socket.onclose = null;
        this.resolve();
    }
    view.refresh();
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
    this.recording.apply(setDuration, this.recording.transcript.duration);
  }
}
