// A stream's timeline: one button for each moment, and one tab stop for them all.

import { element, find, plain } from "./dom.js";
import { describeMoment, KINDS } from "./moments.js";
import { openMoment } from "./window.js";

function move(event) {
  const { target, currentTarget: strip } = event;
  const next = {
    ArrowLeft: target.previousSibling,
    ArrowRight: target.nextSibling,
    Home: strip.firstChild,
    End: strip.lastChild,
  }[event.key];
  if (!next) return;
  event.preventDefault();
  [target.tabIndex, next.tabIndex] = [-1, 0];
  next.focus();
}

export function showTimeline(strip, { name, timeline }) {
  const gone = new Map([...strip.children].map((button) => [button.moment.id, button]));
  for (const moment of timeline) {
    const button = gone.get(moment.id) ?? strip.appendChild(element("button", "moment"));
    gone.delete(moment.id);
    if (JSON.stringify(button.moment) === JSON.stringify(moment)) continue;
    button.moment = moment;
    button.dataset.kind = moment.kind;
    button.classList.toggle("long", moment.count > 1 || ["blind", "stopped"].includes(moment.kind));
    button.title = button.ariaLabel = plain(describeMoment(moment));
    button.onclick = () => openMoment(name, moment);
  }
  for (const button of gone.values()) button.remove();
  const stop = strip.contains(document.activeElement) ? document.activeElement : strip.lastChild;
  for (const button of strip.children) button.tabIndex = button === stop ? 0 : -1;
  strip.onkeydown = move;
}

for (const [kind, word] of Object.entries(KINDS)) {
  const sample = element("span", "moment");
  sample.dataset.kind = kind;
  find("#legend").append(element("li", "", sample, word));
}
