// The one place where problems are reported, each with its way on.

import { $, button } from "./dom.js";

let topic;

/** `actions` has a function by each button's label. `about` lets `withdraw` find the message. */
export function warn(message = "", actions = {}, about = undefined) {
  topic = about;
  $("#alert").hidden = !message;
  $("#alert p").textContent = message;
  $("#alert .row").replaceChildren(...Object.entries(actions).map(([label, action]) => button(() => {
    warn();
    action();
  }, {}, label)));
}

export function withdraw(about) {
  if (topic === about) warn();
}

export function report(error) {
  if (error.name !== "AbortError") warn(error.message);
}

$("#dismiss").addEventListener("click", () => warn());
