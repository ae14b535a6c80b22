// One card for each stream.

import { countFold, element, find, findAll, fromTemplate, plain, write } from "./dom.js";
import { showEntities } from "./entities.js";
import { duration, percent, plural } from "./format.js";
import { label } from "./icons.js";
import { showLessons } from "./lessons.js";
import { timeOf } from "./moments.js";
import { eventLine } from "./observations.js";
import { drawScene, showGuesses } from "./overlay.js";
import { act, frameUrl } from "./server.js";
import { can, now, silencesOf, standing, state, waited } from "./state.js";
import { enterStage } from "./stage.js";
import { showTimeline } from "./timeline.js";
import { showWatchFor } from "./watch-for.js";
import { refreshWindow } from "./window.js";
import { showZones } from "./zones.js";

const SLOW = 3; // Seconds of waiting for the model that are worth a word.
const STALE = 5; // Seconds, after which a picture no longer passes for live.
// A standing's tone, icon and word.
const BADGES = {
  clear: ["clear", "clear", "Clear"],
  hazard: ["warning", "warning", "Hazard"],
  blind: ["blind", "blind", "Blind"],
  missed: ["blind", "blind", "Missed input"],
  silenced: ["idle", "idle", "Silenced"],
  waiting: ["idle", "idle", "Waiting"],
  idle: ["idle", "idle", "Idle"],
  ended: ["idle", "ended", "Ended"],
  earlier: ["idle", "ended", "Not running"],
  unknown: ["idle", "lost", "Unknown"],
};

const cards = new Map();

function build(name) {
  const card = fromTemplate("#stream-card");
  card.dataset.name = name;
  write(find("h3", card), name);
  find(".picture img", card).alt = plain(`The newest frame of ${name}`);
  const silence = (seconds) => act("/api/silence", { stream: name, seconds });
  for (const button of findAll("[data-seconds]", card)) button.onclick = () => silence(+button.dataset.seconds);
  find(".dismiss", card).onclick = () => act("/api/dismiss", { stream: name });
  find(".to-stage", card).onclick = () => enterStage(card);
  const slider = find(".adjust input", card);
  const tune = async (threshold) => {
    if (!(await act("/api/threshold", { stream: name, threshold }))) showThreshold(card, state.streams.get(name));
  };
  slider.oninput = () => describeSlider(card, (100 - slider.value) / 100);
  slider.onchange = () => tune((100 - slider.value) / 100);
  find(".reset", card).onclick = () => tune(null);
  return card;
}

function describeSlider(card, threshold) {
  const words = threshold === null ? "as configured" : `alerts from ${percent(threshold)} confidence`;
  find(".adjust input", card).ariaValueText = words;
  write(find("output", card), words);
}

function showThreshold(card, stream) {
  const threshold = stream.threshold ?? state.setup.threshold;
  find(".adjust input", card).value = 100 - 100 * (threshold ?? 0.5);
  find(".reset", card).hidden = stream.threshold === null;
  describeSlider(card, threshold);
}

/** Loads one frame at a time, so that a slow link shows fewer frames rather than none. */
function showPicture(card) {
  const picture = find(".picture img", card);
  const stream = state.streams.get(card.dataset.name);
  const key = stream?.frame;
  find(".picture", card).hidden = !key;
  if (!key || !picture.complete || picture.dataset.key === key) return;
  picture.dataset.key = key;
  picture.onerror = () => showPicture(card);
  picture.onload = () => {
    find(".canvas", card).style.setProperty("--ratio", picture.naturalWidth / picture.naturalHeight);
    drawScene(card, stream);
    showPicture(card);
  };
  picture.src = frameUrl(key);
}

function showTail(card, { tail }, before) {
  find(".tail", card).hidden = !tail.length;
  if (JSON.stringify(tail) === JSON.stringify(before?.tail)) return;
  const lines = tail.map((seen) => Object.assign(eventLine(seen), { className: seen.cited ? "cited" : "" }));
  find(".tail ol", card).replaceChildren(...lines);
}

function describeLook(stream) {
  const { last_look: look } = stream;
  const words = [];
  if (waited(stream) > SLOW) words.push(`Waiting ${duration(waited(stream))} for the model`);
  else if (look && look.kind !== "unassessed") {
    words.push(now() - look.until < SLOW ? "Looked just now" : `Looked ${duration(now() - look.until)} ago`);
  }
  return words.filter(Boolean).join(" · ");
}

function showSilences(list, stream) {
  const silences = silencesOf(stream);
  list.hidden = !silences.length;
  while (list.children.length > silences.length) list.lastChild.remove();
  silences.forEach(({ hazard, until }, place) => {
    const row = list.children[place] ?? list.appendChild(element("li", "", element("span"), element("button", "", "Lift")));
    write(row.firstChild, `Silenced for ${duration(until - now())}: ${hazard ?? "every alert"}`);
    row.lastChild.hidden = !can("tell");
    row.lastChild.onclick = () => act("/api/silence", { stream: stream.name, hazard, seconds: 0, only: true });
  });
}

/** The parts that change with time alone. */
function refresh(card, stream) {
  const [tone, icon, word] = BADGES[standing(stream)];
  card.dataset.tone = tone;
  label(find(".badge", card), icon, word);
  const stale = now() - stream.frame_at > Math.max(STALE, 3 / state.setup.video.fps);
  find(".picture", card).classList.toggle("old", stream.ended || stale || Boolean(state.lostAt));
  write(find(".look", card), describeLook(stream));
  showGuesses(find(".guesses", card), stream);
  showEntities(find(".entities", card), stream);
  showLessons(find(".lessons", card), stream.lessons);
  showSilences(find(".silenced", card), stream);
}

function remove(name) {
  cards.get(name)?.remove();
  cards.delete(name);
  state.streams.delete(name);
}

function update(stream) {
  const before = state.streams.get(stream.name);
  state.streams.set(stream.name, stream);
  if (!before) cards.set(stream.name, build(stream.name));
  const card = cards.get(stream.name);
  const list = find(stream.state === "earlier" ? "#earlier .grid" : "#streams");
  if (card.parentNode !== list) list.append(card);
  const causes = [
    stream.blind && `Can't look: ${stream.blind}`,
    stream.missed && `${plural(stream.missed, "input")} never assessed: ${stream.missed_cause}`,
  ].filter(Boolean);
  find(".cause", card).hidden = !causes.length;
  write(find(".cause", card), causes.join("\n"));
  find(".dismiss", card).hidden = !stream.dismissable || !can("tell");
  find(".adjust", card).hidden = stream.ended || !can("tell");
  write(find(".from", card), stream.timeline.length ? `From ${timeOf(stream.timeline[0])}` : "");
  if (stream.threshold !== before?.threshold) showThreshold(card, stream);
  showPicture(card);
  if (stream.frame === before?.frame || !stream.live) drawScene(card, stream);
  find(".to-stage", card).hidden = !stream.frame || stream.ended;
  showWatchFor(find(".watch-for", card), stream, before);
  showZones(card, stream);
  showTail(card, stream, before);
  showTimeline(find(".timeline", card), stream);
  refreshWindow(stream);
  refresh(card, stream);
}

function count() {
  find("#no-streams").hidden = find("#streams").children.length > 0;
  find("#legend").hidden = !find("#no-streams").hidden;
  countFold(find("#earlier"), find("#earlier .grid").children.length);
}

export function showStream(stream) {
  if (stream.state === "gone") remove(stream.name);
  else update(stream);
  count();
}

/** A browser's camera is back only with its next frame, a moment after the page. */
function removeUnlessBack(name) {
  const last = state.streams.get(name);
  setTimeout(() => last && state.streams.get(name) === last && showStream({ name, state: "gone" }), 5000);
}

/** Cards stay through a reconnection, and with them whatever the person has typed or drawn. */
export function showStreams(streams) {
  for (const [name, card] of cards) {
    if (streams.some((stream) => stream.name === name)) find(".timeline", card).replaceChildren();
    else if (card.stopEditing) removeUnlessBack(name);
    else remove(name);
  }
  streams.toSorted((one, other) => one.name.localeCompare(other.name)).forEach(update);
  count();
}

export function refreshStreams() {
  for (const [name, card] of cards) refresh(card, state.streams.get(name));
}
