// Line icons on a grid of 24.

import { shape, write } from "./dom.js";

const RING = "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18z";
const EYE = "M2 12q4-7 10-7t10 7q-4 7-10 7T2 12z";
const PATHS = {
  clear: "M5 12.5l4.5 4.5L19 7.5",
  idle: `${EYE}M12 9.5a2.5 2.5 0 1 0 0 5a2.5 2.5 0 0 0 0-5z`,
  blind: `${EYE}M4 3.5l16 17`,
  advisory: `${RING}M12 11v5M12 8v.01`,
  warning: "M12 3.5L22 20H2zM12 10v4M12 17v.01",
  critical: "M8.3 3h7.4L21 8.3v7.4L15.7 21H8.3L3 15.7V8.3zM12 7.5V13M12 16.5v.01",
  ended: "M7 7h10v10H7z",
  lost: "M2 12h6M8 8v8M16 8v8M16 12h6M14 4l-4 16",
  camera: "M3 7h12v10H3zM15 11l6-3v8l-6-3",
  file: "M12 15V4M7.5 8.5L12 4l4.5 4.5M4 15v5h16v-5",
  left: "M14.5 6l-6 6 6 6",
  right: "M9.5 6l6 6-6 6",
  close: "M6 6l12 12M18 6L6 18",
};

export function icon(name) {
  const svg = shape("svg", { viewBox: "0 0 24 24", class: "icon", "aria-hidden": "true" });
  svg.append(shape("path", { d: PATHS[name] }));
  return svg;
}

/** Fills a node with an icon and a word. */
export function label(node, name, text = "") {
  if (node.dataset.shows !== name) node.replaceChildren(icon(name), document.createTextNode(""));
  node.dataset.shows = name;
  write(node.lastChild, text);
}
