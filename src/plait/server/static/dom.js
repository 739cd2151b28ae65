// Small helpers for the page. Text only ever enters it as text nodes and attribute values.
//
// Listeners are added with `addEventListener`. A handler such as `onkeydown` that returns false
// cancels its event, which a short arrow function does by accident.

export const $ = (selector) => document.querySelector(selector);

const SVG_TAGS = ["path", "rect"];

export function element(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice("on".length), value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export const button = (onclick, attributes, ...children) =>
  element("button", { type: "button", onclick, ...attributes }, ...children);

/** Writing the same text again would clear a selection in it, and be announced once more. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Make `nodes` the children, and leave in place those that are already, so that they keep the focus. */
export function arrange(parent, nodes) {
  const kept = new Set(nodes);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const node of nodes) {
    if (node === next) next = node.nextElementSibling;
    else parent.insertBefore(node, next);
  }
}

export function clock(seconds) {
  const [hours, minutes, whole] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const padded = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${padded(minutes)}:${padded(whole)}` : `${minutes}:${padded(whole)}`;
}

export const date = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

/** A function that calls `action` once `milliseconds` have passed since its last call. */
export function debounced(action, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}

/** A function that calls `action` after `milliseconds`, once for all calls in between. */
export function throttled(action, milliseconds) {
  let timer;
  return () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      action();
    }, milliseconds);
  };
}
