// The dialog that explains a moment: what was sent to the model and what came back, or an alert and its evidence.

import { element, find, write } from "./dom.js";
import { capital, delay, percent, plural } from "./format.js";
import { describeMoment } from "./moments.js";
import { observations } from "./observations.js";
import { request } from "./server.js";
import { state } from "./state.js";

const HELD = {
  threshold: "under the threshold",
  silence: "silenced",
  repeat: "a repeat",
  budget: "over the budget",
  unconfirmed: "not yet seen twice",
  taught: "a line that was marked as a false alarm",
};

const dialog = find("#window");
let shown = null;

const heading = (text) => element("h3", "", text);
const note = (text) => element("p", "quiet", text);

function finding({ hazard, severity, confidence }, suppressed) {
  const held = suppressed.find((one) => one.hazard.hazard === hazard);
  const outcome = held ? `suppressed: ${HELD[held.why]}` : "alerted";
  const facts = `${capital(severity)}, ${percent(confidence)} confidence, ${outcome}`;
  return element("div", "", element("p", "", hazard), note(facts));
}

function describeWindow({ query, assessment, suppressed }) {
  const parts = [
    heading(`Window ${query.number}: ${plural(query.window.length, "observation")}, ${query.fresh.length} new`),
    element("div", "evidence", ...observations(query.window)),
  ];
  if (!assessment) return [...parts, note("The model has not answered yet.")];
  const { hazards, cause, usage, latency, exchanges } = assessment;
  const tokens = usage.input_tokens ? `, ${usage.input_tokens} tokens in and ${usage.output_tokens} out` : "";
  return [
    ...parts,
    heading("Assessment"),
    ...hazards.map((hazard) => finding(hazard, suppressed)),
    ...(hazards.length ? [] : [element("p", "", cause === null ? "Clear." : `Unassessed: ${cause}`)]),
    note(`${delay(latency)}, ${plural(usage.calls, "call")}${tokens}`),
    ...exchanges.flatMap(({ sent, received }) => [
      heading("Sent"),
      element("pre", "sent", sent),
      heading("Came back"),
      element("pre", "received", received),
    ]),
  ];
}

function describeAlert({ id, hazard, severity, confidence, reason, advice, evidence }) {
  return [
    heading(`${capital(severity)} alert, ${percent(confidence)} confidence`),
    ...[hazard, reason, advice].filter(Boolean).map((text) => element("p", "", text)),
    element("div", "evidence", ...observations(evidence, id)),
  ];
}

/** A folded moment stands for `count` windows, or alerts, in a row. `back` counts from the newest of them. */
export async function openMoment(stream, moment, { back = 0, alert = null } = {}) {
  const showing = (shown = { stream, moment, back, alert });
  const timeline = state.streams.get(stream)?.timeline ?? [];
  const [older, newer] = [timeline.findLast(({ id }) => id < moment.id), timeline.find(({ id }) => id > moment.id)];
  const neighbours = {
    ".older": back + 1 < moment.count ? [moment, back + 1] : older && [older, 0],
    ".newer": back > 0 ? [moment, back - 1] : newer && [newer, newer.count - 1],
  };
  for (const [selector, next] of Object.entries(neighbours)) {
    const onclick = () => openMoment(stream, next[0], { back: next[1] });
    Object.assign(find(selector, dialog), { disabled: !next, onclick });
  }
  write(find("h2", dialog), stream);
  const body = find(".body", dialog);
  body.replaceChildren(element("p", "", describeMoment(moment)));
  if (moment.count > 1) body.append(note(`This is number ${moment.count - back} of them.`));
  if (!dialog.open) dialog.showModal();
  const window = moment.window?.replace(/\d+$/, (number) => number - back);
  const place = new URLSearchParams({ stream, back, ...(window && { window }) });
  const told = alert && !back ? [alert] : moment.alerts ? await request(`/api/moments/${moment.id}?${place}`).catch(() => []) : [];
  const gone = (error) => [note(`${capital(error.message)}. Only an alert's evidence is stored.`), ...told.flatMap(describeAlert)];
  const parts = window ? await request(`/api/windows/${window}`).then(describeWindow, gone) : told.flatMap(describeAlert);
  if (shown === showing) body.append(...parts);
}

/** Shows the answer when it comes, and the way on to a newer window. */
export function refreshWindow({ name, timeline }) {
  if (!dialog.open || shown.stream !== name) return;
  const moment = timeline.find(({ id, window }) => id === shown.moment.id && window === shown.moment.window);
  const overtaken = find(".newer", dialog).disabled && timeline.at(-1)?.id > shown.moment.id;
  if (moment && (overtaken || describeMoment(moment) !== describeMoment(shown.moment))) openMoment(name, moment, shown);
}

export function openAlertWindow(alert) {
  const { stream, window, at, hazard } = alert;
  const moment = state.streams.get(stream)?.timeline.findLast((one) => one.window === window);
  return openMoment(stream, moment ?? { kind: "alert", window, at, note: hazard }, { alert });
}

find(".close", dialog).onclick = () => dialog.close();
dialog.onclick = ({ target }) => target === dialog && dialog.close();
