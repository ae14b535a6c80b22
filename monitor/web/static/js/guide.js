// The camera demo's guide: from the camera to a spoken warning, with three things to stage at a desk.

import { element, find, findAll, write } from "./dom.js";
import { cameraStream } from "./inputs.js";
import { act } from "./server.js";
import { chooseSound } from "./sound.js";
import { now, state } from "./state.js";

const STAGINGS = [
  {
    title: "Lean towards a hot hob",
    how: "Sit clear of the box. Then lean or slide towards it, taking about two seconds. The warning comes before you get there.",
    zone: {
      name: "hob",
      rectangle: [0.84, 0.3, 1, 1],
      by: "body",
      hazard: "You are heading for the hot hob",
      reason: "A sleeve or a hand on it would burn.",
      advice: "Stop, and lean back.",
    },
  },
  {
    title: "Push a cup to the desk's edge",
    how: "Hold an empty cup where the camera sees it, until it has a frame around it. Then move it steadily towards the box.",
    zone: {
      name: "desk's edge",
      rectangle: [0, 0.3, 0.2, 1],
      objects: ["cup", "bottle"],
      hazard: "The cup is heading for the desk's edge",
      reason: "It would fall, and a hot drink scalds.",
      advice: "Move it back.",
    },
  },
  {
    title: "Teach it a stair gate",
    how: "A book is the gate. Hold it in the box and press “This is safe” five times. Take it away and press “This is dangerous” five times. Then try both.",
    zone: {
      name: "gate",
      rectangle: [0.02, 0.2, 0.3, 0.75],
      objects: [],
      hazard: "The stair gate is open",
      reason: "A child could reach the stairs.",
      advice: "Close the gate.",
    },
  },
];

const guide = find("#guide");
let stagedAt = now();

async function stage({ zone }) {
  const stream = cameraStream();
  stagedAt = now();
  for (const { name } of state.streams.get(stream).zones) {
    if (name !== zone.name && STAGINGS.some((other) => other.zone.name === name)) await act("/api/zones/remove", { stream, name });
  }
  await act("/api/zones", { stream, zone });
  const card = findAll(".stream").find(({ dataset }) => dataset.name === stream);
  find(".picture", card).scrollIntoView({ block: "nearest", behavior: "smooth" });
}

export function showGuide() {
  guide.hidden = !state.setup.guide;
  if (guide.hidden) return;
  const zones = state.streams.get(cameraStream())?.zones;
  const staged = STAGINGS.find(({ zone }) => zones?.some(({ name }) => name === zone.name));
  const warned = staged && [...state.alerts.values()].some(({ rule, at }) => rule === `zone:${staged.zone.name}` && at > stagedAt);
  STAGINGS.forEach((staging, index) => {
    Object.assign(find(".row", guide).children[index], { disabled: !zones, ariaPressed: staging === staged });
  });
  const { takes_words: chat, model } = state.setup;
  const where = chat ? `The pictures are sent to ${model} all the time that the camera is on.` : "The pictures go no further than the monitor.";
  let step = `Press “Use this camera”, and turn up the sound. ${where}`;
  if (zones) step = staged?.how ?? "Choose something to stage. It draws a box on the picture, and nothing is really dangerous.";
  if (zones && !staged && chat) step += " Or tell the model what to look out for, under the picture, and open the stage view.";
  write(find(".step", guide), step);
  find(".warned", guide).hidden = !warned;
}

for (const staging of STAGINGS) {
  find(".row", guide).append(Object.assign(element("button", "", staging.title), { onclick: () => stage(staging) }));
}
find("#camera").addEventListener("click", () => state.setup.guide && !cameraStream() && chooseSound("speak"));
