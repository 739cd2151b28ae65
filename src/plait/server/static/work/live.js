// Recording from the microphone. The connection may come and go; the recording goes on.

import { askForKey, liveSocket, request, ServerError } from "../api.js";
import { warn, withdraw } from "../banner.js";
import { recording as current } from "../current.js";
import { $ } from "../dom.js";
import { follow } from "../view/following.js";
import { showPartial } from "../view/rows.js";
import { Join } from "./join.js";
import { setTranslation } from "./translating.js";

const RETRY_MS = 2000;
const FRAME_BYTES = 500_000;
const BEHIND = 5; // seconds of lag that are worth a word
const LOUD = 0.3; // on the level meter; only speech is sure to get an answer
const NO_CONNECTION = "No connection to the server";
const PASSING = { idle: NO_CONNECTION, too_many_streams: "The server is full" };

/** Resolves when the job has been stopped and the last words are final. */
export function record(recording, choices, microphone, job) {
  return new Promise((resolve, reject) => new Take(recording, choices, microphone, job, resolve, reject));
}

class Take {
  #unsaved = [];
  #untranslated = new Map(); // final segments, by their start as the server gives it
  #listeners = new AbortController();
  #socket;
  #retry;
  #obstacle = NO_CONNECTION;
  #isReady = false;

  constructor(recording, choices, microphone, job, resolve, reject) {
    Object.assign(this, { recording, choices, microphone, job, resolve, reject });
    Object.assign(job, { isListening: true, stop: () => this.#stop() });
    addEventListener("beforeunload", () => this.#store(), { signal: this.#listeners.signal });
    microphone.start((piece) => this.#hear(piece), () => this.#unplugged());
    job.show("Listening");
    this.#connect();
  }

  #hear(piece) {
    const level = Math.sqrt(Math.max(...piece) / 32767) || 0;
    $("#level").value = level;
    if (this.#isReady) this.#socket.send(piece);
    if (this.#isReady && level > LOUD) this.job.heardAt ??= Date.now();
    if (this.#unsaved.push(piece) * piece.length >= this.recording.rate) this.#store();
  }

  #store() {
    if (this.#unsaved.length) this.recording.addAudio(new Blob(this.#unsaved.splice(0)));
  }

  #connect() {
    const join = new Join(this.recording); // the server's clock starts anew with each connection
    const { speech, target } = this.choices;
    this.#untranslated.clear();
    this.job.heardAt = Date.now();
    this.#socket = liveSocket({ ...speech, sample_rate: this.recording.rate, translate_to: target });
    this.#socket.onmessage = ({ data }) => this.#take(JSON.parse(data), join);
    this.#socket.onclose = () => this.#reconnect();
  }

  #reconnect() {
    [this.#isReady, this.job.heardAt] = [false, undefined];
    if (!this.job.isListening) return this.#fail();
    this.job.show(`${this.#obstacle}. Still recording, and trying again`);
    this.#retry = setTimeout(() => this.#connect(), RETRY_MS);
    // A browser shows its page nothing of a refused handshake, so a request finds out the reason.
    request("v1/models", undefined, { mayAskForKey: false }).catch(({ code, message }) => {
      if (code !== "invalid_api_key") return;
      this.#obstacle = "The server needs its API key";
      warn(message, { "Enter the key": askForKey }, this);
    });
  }

  #take(event, join) {
    this.job.heardAt = this.job.isListening ? undefined : Date.now();
    switch (event.type) {
      case "ready":
        return this.#catchUp(join.start);
      case "partial":
        join.isMidSentence = event.mid_sentence;
        this.#showPartial(join.newWords(event.words));
        return this.#showLag(event.lag);
      case "error":
        this.#obstacle = PASSING[event.error.code];
        return this.#obstacle || this.#fail(new ServerError(event.error));
      case "final": {
        const segment = join.addSegment(event);
        // The server's translation is of the whole segment, so it does not fit a part of one.
        return segment?.words.length === event.words.length && this.#untranslated.set(event.start, segment);
      }
      case "translation": {
        const source = this.#untranslated.get(event.start);
        return source && setTranslation(this.recording, source, this.choices.target, event.text);
      }
      case "notice":
        return join.addNotice(event);
      case "done":
        join.finish(event);
        this.#end();
        return this.resolve();
    }
  }

  #catchUp(offset) {
    this.#store();
    const missed = this.recording.pcm(offset);
    for (let start = 0; start < missed.size; start += FRAME_BYTES) {
      this.#socket.send(missed.slice(start, start + FRAME_BYTES));
    }
    [this.#isReady, this.#obstacle] = [true, NO_CONNECTION];
    withdraw(this);
    this.#showLag(0);
    if (!this.job.isListening) this.#socket.send(JSON.stringify({ type: "close" }));
  }

  #showPartial(words) {
    if (this.recording !== current) return;
    showPartial(words);
    follow();
  }

  #showLag(lag) {
    const behind = lag >= BEHIND ? `, ${Math.round(lag)} s behind. Nothing is dropped` : "";
    this.job.show((this.job.isListening ? "Listening" : "Finishing") + behind);
  }

  #unplugged() {
    warn("The microphone was disconnected. What it heard is kept.", { "Record again": () => $("#record").click() });
    this.#stop();
  }

  /** A second stop gives up waiting for the last words. */
  #stop() {
    if (!this.job.isListening) return this.#fail(new DOMException("The recording was stopped.", "AbortError"));
    this.#release();
    this.job.heardAt ??= Date.now();
    this.#showLag(0);
    if (this.#isReady) this.#socket.send(JSON.stringify({ type: "close" }));
    else if (this.#socket.readyState > WebSocket.OPEN) this.#fail();
  }

  #fail(error = new Error(`${this.#obstacle}. The recording and its text are kept: choose “Transcribe the rest” later.`)) {
    this.#release();
    this.#end();
    this.reject(error);
  }

  #release() {
    if (this.job.isListening) this.microphone.stop();
    this.job.isListening = false;
    clearTimeout(this.#retry);
    this.#store();
    this.recording.set({}); // which stores its final length
  }

  #end() {
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    this.#listeners.abort();
    this.#showPartial([]);
  }
}
