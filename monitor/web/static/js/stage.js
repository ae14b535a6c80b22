// The stage view: one camera, large enough for a room to read, with its warning and what the model last said.

import { element, find, fromTemplate, write } from "./dom.js";
import { duration, timeOfDay } from "./format.js";
import { act } from "./server.js";
import { chooseSound } from "./sound.js";
import { can, now, standing, state, waited } from "./state.js";

const FRESH = 6; // Seconds for which a warning stays large, even if its hazard is over.
const GRAVEST_LAST = ["advisory", "warning", "critical"];
// A standing's tone and words, for when there is no warning to show.
const CALM = {
  clear: ["clear", "No hazard seen"],
  hazard: ["warning", "A hazard at the last look"],
  blind: ["blind", "Can't look"],
  missed: ["blind", "Some input was never assessed"],
  silenced: ["idle", "Alerts are held back"],
  waiting: ["idle", "Waiting for the model"],
  idle: ["idle", "Waiting"],
  unknown: ["blind", "No connection to the monitor"],
};

let calmAt = 0; // When the stream last showed no hazard. An alert from before that is over.

const staged = () => find(".stream.staged");
const alertsOf = (name) => [...state.alerts.values()].filter(({ stream }) => stream === name);

function leave() {
  const card = staged();
  if (!card) return;
  card.classList.remove("staged");
  find(".verdict", card).replaceChildren();
  find(".to-stage", card).focus();
}

export function enterStage(card) {
  const stream = card.dataset.name;
  card.stopEditing?.();
  card.classList.add("staged");
  find(".verdict", card).replaceChildren(...fromTemplate("#verdict").children);
  find(".leave", card).onclick = leave;
  find(".look-now", card).onclick = () => act("/api/look", { stream });
  find(".acknowledge", card).onclick = () => {
    act("/api/alerts/mark", { ids: alertsOf(stream).filter(({ open }) => open).map(({ id }) => id), mark: "acknowledged" });
  };
  showStage();
  find(".look-now", card).focus({ preventScroll: true });
  scrollTo(0, 0);
  chooseSound("speak");
}

function showWarning(card, stream) {
  const open = alertsOf(stream.name).filter((alert) => alert.open);
  const newest = open.at(-1);
  // Of those that came together, the gravest.
  const worst = open.filter(({ at }) => newest.at - at < FRESH).sort((one, other) => GRAVEST_LAST.indexOf(one.severity) - GRAVEST_LAST.indexOf(other.severity)).at(-1);
  if (standing(stream) !== "hazard") calmAt = now();
  const goesOn = standing(stream) === "hazard" && calmAt < newest?.at + FRESH / 2;
  const current = newest && !state.lostAt && (goesOn || now() - newest.at < FRESH);
  const [tone, words] = current ? [worst.severity, worst.hazard] : (CALM[standing(stream)] ?? ["idle", "Not watching"]);
  find(".warning", card).dataset.tone = tone;
  write(find(".warning strong", card), words);
  const found = standing(stream) === "hazard" && ["alert", "suppressed", "ongoing"].includes(stream.last_look?.kind);
  write(find(".warning p", card), current ? worst.advice : (stream.blind ?? (found ? stream.last_look.note : "")));
  write(find(".earlier", card), newest && !current ? `Last warning, at ${timeOfDay(worst.at)}: ${worst.hazard}` : "");
  find(".acknowledge", card).hidden = !newest;
}

function showSaid(card, stream) {
  const { said } = stream;
  const when = said ? `The model said, ${duration(now() - said.at)} ago` : "The model has not answered yet";
  write(find(".said span", card), when + (waited(stream) > 0 ? " · looking…" : ""));
  write(find(".said p", card), said?.text);
  find(".said ul", card).replaceChildren(...(said?.notes ?? []).map((note) => element("li", "", note)));
  Object.assign(find(".look-now", card), { hidden: !can("tell"), disabled: stream.ended || Boolean(state.lostAt) });
}

export function showStage() {
  const card = staged();
  if (!card) return;
  const stream = state.streams.get(card.dataset.name);
  showWarning(card, stream);
  showSaid(card, stream);
}

addEventListener("keydown", ({ key }) => key === "Escape" && leave());
