// Words for the moments of a timeline.

import { duration, plural, timeOfDay } from "./format.js";

export const KINDS = {
  clear: "Clear",
  doubtful: "Under the threshold",
  ongoing: "Hazard going on",
  suppressed: "Suppressed",
  alert: "Alert",
  asked: "Asked",
  unassessed: "Unassessed",
  blind: "Blind",
  stopped: "Not running",
};

export const timeOf = ({ when, at }) => when ?? timeOfDay(at);

export function describeMoment(moment) {
  const { kind, at, until, window, note, count } = moment;
  let length = count > 1 && plural(count, window ? "window" : "time");
  if (kind === "blind" || kind === "stopped") length = until ? `for ${duration(until - at)}` : "ever since";
  return `${timeOf(moment)} · ${KINDS[kind]}${length ? `, ${length}` : ""}${note ? `: ${note}` : ""}`;
}
