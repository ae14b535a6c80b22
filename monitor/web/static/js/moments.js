// Words for the moments of a timeline.

import { duration, plural, timeOfDay } from "./format.js";

export const KINDS = {
  clear: "Clear",
  doubtful: "Under the threshold",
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
  const length = window ? count > 1 && plural(count, "window") : until ? `for ${duration(until - at)}` : "ever since";
  return `${timeOf(moment)} · ${KINDS[kind]}${length ? `, ${length}` : ""}${note ? `: ${note}` : ""}`;
}
