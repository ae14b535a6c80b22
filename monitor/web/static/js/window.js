// The dialog that shows what was sent to the model, and what came back.

import { element, find, write } from "./dom.js";
import { capital, delay, percent, plural } from "./format.js";
import { describeMoment } from "./moments.js";
import { observations } from "./observations.js";
import { request } from "./server.js";
import { state } from "./state.js";

const HELD = { threshold: "under the threshold", silence: "silenced", repeat: "a repeat", budget: "over the budget" };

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

export async function openMoment(stream, moment) {
  shown = moment;
  const timeline = state.streams.get(stream)?.timeline ?? [];
  const neighbours = {
    ".older": timeline.findLast(({ id }) => id < moment.id),
    ".newer": timeline.find(({ id }) => id > moment.id),
  };
  for (const [selector, neighbour] of Object.entries(neighbours)) {
    Object.assign(find(selector, dialog), { disabled: !neighbour, onclick: () => openMoment(stream, neighbour) });
  }
  write(find("h2", dialog), stream);
  const body = find(".body", dialog);
  body.replaceChildren(element("p", "", describeMoment(moment)));
  if (moment.count > 1) body.append(note("This is the newest of them."));
  if (!dialog.open) dialog.showModal();
  if (!moment.window) return;
  const parts = await request(`/api/windows/${moment.window}`).then(describeWindow, (error) => [
    note(`${capital(error.message)}. Only an alert's evidence is stored.`),
  ]);
  if (shown === moment) body.append(...parts);
}

export function openAlertWindow({ stream, window, at, hazard }) {
  const moment = state.streams.get(stream)?.timeline.findLast((one) => one.window === window);
  return openMoment(stream, moment ?? { kind: "alert", window, at, note: hazard });
}

find(".close", dialog).onclick = () => dialog.close();
dialog.onclick = ({ target }) => target === dialog && dialog.close();
