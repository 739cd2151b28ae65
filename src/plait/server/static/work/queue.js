// Jobs: what the server does for a recording. Each recording has one at a time.

import { report } from "../banner.js";

// A job is tried again after these errors, so it must be able to go on from what it has done.
const PASSING = {
  lost: { status: "No connection to the server. Trying again", milliseconds: 2000 },
  queue_full: { status: "The server is full. Trying again", milliseconds: 5000 },
};
let lastInLine = Promise.resolve();

class Job {
  #controller = new AbortController();
  #recording;
  signal = this.#controller.signal;
  status = "Waiting for the files before it";
  progress;
  heardAt; // when the server last answered, while an answer is due
  isListening = false;

  constructor(recording) {
    this.#recording = recording;
  }

  /** Live work replaces this, as it has words to wait for after the microphone has stopped. */
  stop = () => this.#controller.abort();

  show(status, progress) {
    Object.assign(this, { status, progress });
    this.#recording.notify();
  }

  /** Rejects as soon as the job is stopped. */
  until(promise) {
    return new Promise((resolve, reject) => {
      this.signal.throwIfAborted();
      this.signal.addEventListener("abort", () => reject(this.signal.reason));
      promise.then(resolve, reject);
    });
  }
}

/** Resolves when the job has ended. Whole files are `queued`, and take their turns. */
export async function startJob(recording, work, { queued = false, onError = report } = {}) {
  if (recording.job) return report(new Error("Wait for the work on this recording, or stop it."));
  const job = (recording.job = new Job(recording));
  recording.use();
  recording.notify();
  const turn = queued ? lastInLine : Promise.resolve();
  const ended = job.until(turn).then(() => persevere(job, work)).catch(onError);
  if (queued) lastInLine = Promise.allSettled([turn, ended]);
  await ended;
  recording.job = undefined;
  recording.notify();
  await recording.stopUsing();
}

async function persevere(job, work) {
  while (true) {
    try {
      job.heardAt = Date.now();
      return await job.until(work(job));
    } catch (error) {
      const passing = PASSING[error.code];
      if (!passing) throw error;
      job.heardAt = undefined;
      job.show(passing.status);
      await job.until(new Promise((resolve) => setTimeout(resolve, passing.milliseconds)));
    }
  }
}
