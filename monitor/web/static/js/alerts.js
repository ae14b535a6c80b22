// Alerts: the open ones, and those that are past.

import { countFold, find, findAll, fromTemplate, toast, write } from "./dom.js";
import { capital, delay, percent, plural, timeOfDay } from "./format.js";
import { label } from "./icons.js";
import { observations } from "./observations.js";
import { act } from "./server.js";
import { can, state } from "./state.js";
import { openAlertWindow } from "./window.js";

const MAX_CARDS = 200;
const SILENCE = 600; // Seconds.
const SETTLE = 700; // Milliseconds.
const GRAVEST_FIRST = ["critical", "warning", "advisory"];
const MARKS = { acknowledged: "Acknowledged", false_alarm: "Marked as a false alarm" };

const cards = new Map();

let settling;

/** Cards are about to move, and the second tap of a double tap must not land on another. */
function holdStill() {
  find("main").classList.add("settling");
  clearTimeout(settling);
  settling = setTimeout(() => find("main").classList.remove("settling"), SETTLE);
}

async function mark(ids, value, more = {}) {
  holdStill();
  await act("/api/alerts/mark", { ids, mark: value || null, ...more });
  holdStill();
}

async function silence({ stream, hazard }) {
  if (await act("/api/silence", { stream, hazard, seconds: SILENCE })) {
    toast(`This hazard is silenced on ${stream} for 10 minutes. Others still alert.`);
  }
}

function build(alert) {
  const card = fromTemplate("#alert-card");
  card.dataset.tone = alert.severity;
  label(find(".badge", card), alert.severity, capital(alert.severity));
  write(find("h3", card), alert.hazard);
  for (const part of ["reason", "advice"]) {
    find(`.${part}`, card).hidden = !alert[part];
    write(find(`.${part} dd`, card), alert[part]);
  }
  find(".evidence", card).append(...observations(alert.evidence, alert.id));
  const late = alert.delay < 0.005 ? "" : ` · ${delay(alert.delay)} after capture`;
  write(find(".facts span", card), `${percent(alert.confidence)} confidence${late}`);
  for (const button of findAll("[data-mark]", card)) button.onclick = () => mark([alert.id], button.dataset.mark);
  find(".silence", card).onclick = () => silence(alert);
  Object.assign(find(".inspect", card), { hidden: !alert.window, onclick: () => openAlertWindow(alert) });
  return card;
}

function remove(id) {
  cards.get(id)?.remove();
  cards.delete(id);
  state.alerts.delete(id);
}

function add(alert) {
  if (state.alerts.get(alert.id)?.at !== alert.at) {
    remove(alert.id);
    cards.set(alert.id, build(alert));
  }
  state.alerts.set(alert.id, alert);
  if (cards.size <= MAX_CARDS) return;
  // The same one gives way as on the server: the oldest that is dealt with, or else the oldest of the least grave.
  const claim = ({ open, severity }) => (open ? -GRAVEST_FIRST.indexOf(severity) : -Infinity);
  remove([...state.alerts.values()].slice(0, -1).reduce((least, one) => (claim(one) < claim(least) ? one : least)).id);
}

/** `today` counts because an alert's time gains its date at midnight. */
function update(card, alert, today) {
  const open = alert.open;
  const silenceable = open && can("tell") && state.streams.get(alert.stream)?.ended === false;
  const look = [open, silenceable, alert.mark, today].join();
  if (card.dataset.look === look) return;
  card.dataset.look = look;
  card.classList.toggle("open", open);
  write(find(".where", card), `${alert.stream} · ${timeOfDay(alert.at)}`);
  write(find(".marked", card), MARKS[alert.mark] ?? (open ? "" : "Nobody answered this"));
  for (const button of findAll("[data-mark]", card)) button.hidden = !button.dataset.mark === !alert.mark;
  find(".silence", card).hidden = !silenceable;
}

/** Puts each card in its list: the gravest open one on top, then the newest. To move one would take its focus. */
export function sortAlerts() {
  const [open, past] = [find("#open-alerts"), find("#history .grid")];
  const [older, today] = [new Map(), new Date().getDate()];
  const gravity = (alert) => (alert.open ? -GRAVEST_FIRST.indexOf(alert.severity) : 0);
  for (const alert of [...state.alerts.values()].sort((one, other) => gravity(one) - gravity(other))) {
    const [card, list] = [cards.get(alert.id), alert.open ? open : past];
    if (card.parentNode !== list) {
      const focused = card.contains(document.activeElement);
      list.insertBefore(card, older.get(list) ?? null);
      if (focused) find("#alerts-title").focus({ preventScroll: true });
    }
    older.set(list, card);
    update(card, alert, today);
  }
  const unshown = state.pulse.unshown_alerts;
  find("#unshown-alerts").hidden = !unshown;
  write(find("#unshown-alerts"), unshown && `${plural(unshown, "more open alert")} that this page has no room for.`);
  find("#no-alerts").hidden = open.children.length > 0 || unshown > 0;
  find("#acknowledge-all").hidden = open.children.length < 2 && !unshown;
  countFold(find("#history"), past.children.length);
}

export function showAlert(alert) {
  add(alert);
  sortAlerts();
}

export function showAlerts(alerts) {
  [...cards.keys()].forEach(remove);
  alerts.forEach(add);
  sortAlerts();
}

find("#acknowledge-all").onclick = () => {
  mark([...state.alerts.values()].filter(({ open }) => open).map(({ id }) => id), "acknowledged", { unshown: true });
};
