// What the monitor makes of a frame, drawn over it: zones, things, their courses, and the rising guesses.

import { element, find, place, shape, write } from "./dom.js";
import { capital, percent } from "./format.js";
import { state } from "./state.js";

const MOVING = 0.03; // Of the picture in a second.
const AHEAD = 2; // Seconds of a course that is heading for no zone.
const LOOKS = { safe: "looks safe", dangerous: "looks dangerous", neither: "looks like neither" };

export const outline = (corners, className) => shape("polygon", { points: corners.join(" "), class: className });

const tag = (text, point, className) => place(element("span", `tag ${className}`, text), point);

function heat(confidence, stream) {
  const threshold = stream.threshold ?? state.setup.threshold ?? 0.5;
  return confidence >= threshold ? "hot" : confidence >= threshold / 2 ? "warm" : "calm";
}

function describeFact(fact, live, blind) {
  if (!live && !fact?.cause) return blind ? "not watched" : "no live picture";
  if (!fact) return "starting";
  if (fact.cause) return `not watched: ${fact.cause}`;
  if (fact.arrives_in > 0) return `in ${fact.arrives_in.toFixed(1)} s`;
  return [fact.occupied && "occupied", LOOKS[fact.likeness]].filter(Boolean).join(", ") || "clear";
}

/** `stream` is as it was when this frame was its newest, so that boxes and picture belong together. */
export function drawScene(card, stream) {
  const { tracks = [], zones: facts = [] } = stream.scene ?? {};
  const { zones = [], live } = state.streams.get(stream.name) ?? {};
  const [shapes, tags] = [[], []];
  for (const { name, corners } of zones) {
    const fact = facts.find((one) => one.name === name);
    const tone = live && !fact?.cause ? heat(fact?.confidence ?? 0, stream) : "unwatched";
    const [xs, ys] = [0, 1].map((axis) => corners.map((corner) => corner[axis]));
    shapes.push(outline(corners, `zone ${tone}`));
    tags.push(tag(name, [Math.min(...xs), Math.min(...ys)], tone));
    const middle = [xs, ys].map((along) => (Math.min(...along) + Math.max(...along)) / 2);
    if (fact?.arrives_in > 0) tags.push(tag(`${fact.arrives_in.toFixed(1)} s`, middle, `countdown ${tone}`));
  }
  const guarded = new Set(zones.flatMap((zone) => zone.guarded));
  for (const { id, label, box, point, velocity } of tracks) {
    const moving = Math.hypot(...velocity) > MOVING;
    if (guarded.size ? !guarded.has(label) : !moving) continue; // The furniture, and the detector's mistakes.
    const [left, top, right, bottom] = box;
    shapes.push(shape("rect", { x: left, y: top, width: right - left, height: bottom - top, class: "track" }));
    tags.push(tag(label, [left, top], "thing"));
    const seconds = facts.find(({ track }) => track === id)?.arrives_in || AHEAD;
    const end = point.map((start, axis) => start + velocity[axis] * seconds);
    if (moving) shapes.push(shape("polyline", { points: [point, end].join(" "), class: "course" }));
  }
  find(".scene", card).replaceChildren(...shapes);
  find(".tags", card).replaceChildren(...tags);
}

/** One bar for each zone, and one for the model's likeliest hazard, however unsure it is. */
export function showGuesses(list, stream) {
  const live = stream.live && !state.lostAt;
  const guesses = (stream.ended ? [] : stream.zones).map(({ name }) => {
    const fact = stream.scene?.zones?.find((one) => one.name === name);
    return { words: `${capital(name)}: ${describeFact(fact, live, stream.blind)}`, confidence: (live && fact?.confidence) || 0 };
  });
  const { guess } = stream;
  if (guess && live && !stream.blind) guesses.push({ words: `Best guess: ${guess.hazard}`, ...guess });
  list.hidden = !guesses.length;
  while (list.children.length > guesses.length) list.lastChild.remove();
  guesses.forEach(({ words, confidence }, index) => {
    const row = list.children[index] ?? list.appendChild(element("li", "", ...["span", "progress", "span"].map((name) => element(name))));
    const [text, bar, figure] = row.children;
    row.className = heat(confidence, stream);
    write(text, words);
    Object.assign(bar, { value: confidence, ariaLabel: "Confidence" });
    write(figure, percent(confidence));
  });
}
