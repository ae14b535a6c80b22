// Building the page. Text from outside goes in through `write` or `element`, and so always stays text.

// Escapes, and the marks that reorder a line on screen.
const CONTROL = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

export const find = (selector, within = document) => within.querySelector(selector);

export const findAll = (selector, within = document) => [...within.querySelectorAll(selector)];

export const fromTemplate = (id) => document.importNode(find(id).content.firstElementChild, true);

export function plain(text) {
  return String(text).replace(CONTROL, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Leaves an unchanged text alone, so that a selection lasts and a screen reader does not repeat it. */
export function write(node, text) {
  const shown = plain(text ?? "");
  if (node.textContent !== shown) node.textContent = shown;
}

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.map((child) => (child instanceof Node ? child : plain(child))));
  return node;
}

export function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

/** Puts a node at a point of the picture under it. */
export function place(node, [x, y]) {
  node.style.setProperty("--x", x);
  node.style.setProperty("--y", y);
  return node;
}

/** Shows how many cards a folded section holds, and hides an empty one. */
export function countFold(fold, count) {
  fold.hidden = !count;
  write(find(".count", fold), count);
}

let toastTimer;

export function toast(message) {
  write(find("#toast"), message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => write(find("#toast"), ""), 7000);
}
