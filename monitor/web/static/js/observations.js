// Frames and log events, as evidence or as a window.

import { element } from "./dom.js";
import { observedAt } from "./format.js";
import { frameUrl } from "./server.js";

export const line = (when, text) => element("li", "", element("span", "when", when), element("span", "text", text));

export const eventLine = (seen) => line(observedAt(seen), seen.location ? `${seen.location}: ${seen.text}` : seen.text);

function frame(seen, alert) {
  const picture = element("img");
  picture.loading = "lazy"; // The history may hold hundreds.
  picture.alt = `The frame at ${observedAt(seen)}`;
  picture.onerror = () => (picture.alt = "This frame can't be shown");
  picture.src = frameUrl(seen.frame, alert);
  return element("figure", "", picture, element("figcaption", "", observedAt(seen)));
}

/** `alert` is the id of the alert whose evidence these are, if any. */
export function observations(all, alert) {
  const frames = all.filter((seen) => seen.frame).map((seen) => frame(seen, alert));
  const lines = all.filter((seen) => !seen.frame).map(eventLine);
  return [element("div", "frames", ...frames), element("ol", "lines", ...lines)].filter((part) => part.firstChild);
}
