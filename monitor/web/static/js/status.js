// The banner that says, from across the room, how things stand.

import { element, find, plain, write } from "./dom.js";
import { plural, timeOfDay } from "./format.js";
import { label } from "./icons.js";
import { state } from "./state.js";

const COMPACT = new Intl.NumberFormat(undefined, { notation: "compact", maximumFractionDigits: 1 });
const MONEY = new Intl.NumberFormat(undefined, { minimumFractionDigits: 2, maximumFractionDigits: 4 });

function summarise() {
  if (state.lostAt) {
    const detail = `Since ${timeOfDay(state.lostAt)}. No warning can reach this page. It keeps trying.`;
    return ["lost", "No connection to the monitor", detail];
  }
  const { tone, headline, detail } = state.banner;
  const unshown = state.pulse.unshown && `${plural(state.pulse.unshown, "more stream")} not shown.`;
  const hint = headline === "Nothing is being watched" && !find("#inputs").hidden && "Add a source below.";
  return [tone, headline, [detail, unshown, hint].filter(Boolean).join(" ")];
}

export function showStatus() {
  const [tone, headline, detail] = summarise();
  document.body.classList.toggle("lost", tone === "lost");
  document.title = plain(`${headline} · Monitor`);
  find("#status").dataset.tone = tone;
  label(find("#status .emblem"), tone);
  write(find("#status .headline"), headline);
  write(find("#status .detail"), detail);
}

function figure(name, used, cap, format) {
  const value = element("dd", "", format.format(used));
  if (cap != null) {
    const meter = Object.assign(element("meter"), { max: cap, high: cap * 0.8, optimum: 0, value: used });
    meter.ariaLabel = `${name}, against the cap`;
    value.append(` of ${format.format(cap)}`, meter);
  }
  return element("div", "", element("dt", "", name), value);
}

export function showUsage(hour) {
  const { max_calls_per_hour: calls, max_spend_per_hour: spend } = state.setup.caps;
  const figures = [
    figure("Calls, last hour", hour.calls, calls, COMPACT),
    // The embedded model has no tokens, and without prices a spend of zero would be a guess.
    hour.input_tokens > 0 && figure("Tokens", hour.input_tokens + hour.output_tokens, null, COMPACT),
    (hour.cost > 0 || spend != null) && figure("Spend", hour.cost, spend, MONEY),
    hour.input_tokens > 0 && !hour.cost && spend == null && element("div", "", element("dt", "", "Spend"), element("dd", "", "no prices set")),
  ];
  find("#usage").replaceChildren(...figures.filter(Boolean));
}
