// Joins the server's messages to the parts of the page.

import { showAlert, showAlerts, sortAlerts } from "./alerts.js";
import { countFold, find, findAll, write } from "./dom.js";
import { timeOfDay } from "./format.js";
import { showGuide } from "./guide.js";
import { icon } from "./icons.js";
import { offerInputs } from "./inputs.js";
import { line } from "./observations.js";
import { follow } from "./server.js";
import { announce } from "./sound.js";
import { showStage } from "./stage.js";
import { now, state } from "./state.js";
import { showStatus, showUsage } from "./status.js";
import { refreshStreams, showStream, showStreams } from "./streams.js";

let greeted = false; // What was there before the page opened is not announced.

function announceAlert(alert) {
  if (!greeted || !alert.open || state.alerts.get(alert.id)?.at === alert.at) return;
  announce(`${alert.hazard}. ${alert.advice}`, alert.severity);
}

function announceBlindness(stream) {
  if (greeted && stream.blind && !state.streams.get(stream.name)?.blind) {
    announce(`The monitor is blind on ${stream.name}.`, "blind");
  }
}

const handlers = {
  setup(setup) {
    state.setup = setup;
    write(find("#model"), setup.model);
    offerInputs();
  },
  snapshot(snapshot) {
    state.skew = snapshot.now - Date.now() / 1000;
    state.lostAt = null;
    state.banner = snapshot.banner;
    snapshot.alerts.filter(({ id }) => !state.alerts.has(id)).forEach(announceAlert);
    snapshot.streams.forEach(announceBlindness);
    showStreams(snapshot.streams);
    showAlerts(snapshot.alerts);
    handlers.problems(snapshot.problems);
    greeted = true;
  },
  banner(banner) {
    state.banner = banner;
  },
  stream(stream) {
    announceBlindness(stream);
    showStream(stream);
  },
  alert(alert) {
    announceAlert(alert);
    showAlert(alert);
  },
  problems({ count, newest }) {
    countFold(find("#problems"), count);
    const lines = newest.map(({ at, source, message }) => line(timeOfDay(at), `${source}: ${message}`));
    find("#problems ul").replaceChildren(...lines.reverse());
  },
  pulse(pulse) {
    state.pulse = pulse;
    state.banner = pulse.banner;
    for (const alert of state.alerts.values()) alert.open &&= pulse.open.includes(alert.id);
    state.skew = pulse.now - Date.now() / 1000;
    showUsage(pulse.hour);
    refreshStreams();
    sortAlerts();
  },
};

function hear(kind, body) {
  handlers[kind](body);
  if (!greeted) return;
  showStatus();
  showGuide();
  showStage();
}

function lose() {
  if (state.lostAt) return;
  state.lostAt = now();
  refreshStreams();
  showStatus();
  showStage();
  announce("This page has lost the monitor.", "blind");
}

for (const button of findAll("[data-icon]")) button.prepend(icon(button.dataset.icon));
follow(hear, lose);
