// Teaching a zone by example: the buttons, the examples so far, and those that conflict.

import { element, find, findAll, write } from "./dom.js";
import { plural } from "./format.js";
import { icon } from "./icons.js";
import { act, request } from "./server.js";

function thumbnail(item, zone, { id, lesson, conflict }) {
  const picture = Object.assign(element("img"), { src: `/api/zones/examples/${id}?${new URLSearchParams(zone)}` });
  picture.alt = `A ${lesson} example${conflict ? ", which looks like the other kind" : ""}`;
  const remove = element("button", "", icon("close"));
  remove.ariaLabel = remove.title = "Remove this example";
  remove.onclick = () => act("/api/zones/examples/remove", { ...zone, example: id }).then(() => load(item, zone));
  const caption = element("span", "", conflict ? `${lesson}?` : lesson);
  return element("li", conflict ? "warm" : lesson === "safe" ? "calm" : "hot", picture, caption, remove);
}

async function load(item, zone) {
  const loading = (item.loading = request(`/api/zones/examples?${new URLSearchParams(zone)}`));
  const examples = await loading.catch(() => (item.dataset.shown = "")); // The next update tries again.
  if (item.loading !== loading || !examples) return;
  for (const lesson of ["safe", "dangerous"]) {
    write(find(`[data-lesson="${lesson}"] .count`, item), examples.filter((one) => one.lesson === lesson).length);
  }
  find(".examples", item).replaceChildren(...examples.map((example) => thumbnail(item, zone, example)));
  const conflicts = examples.filter(({ conflict }) => conflict).length;
  const words = `Conflict: ${plural(conflicts, "example")} ${conflicts > 1 ? "look" : "looks"} like the other kind.`;
  const advice = "An example marked “?” is not used. Remove it if it was a slip, or add more like it if it is right.";
  write(find(".conflict", item), conflicts ? `${words} ${advice}` : "");
  if (conflicts) find("details", item).open = true;
}

export function offerTeaching(item, stream, name) {
  for (const button of findAll("[data-lesson]", item)) {
    const lesson = button.dataset.lesson || null;
    const sure = () => lesson || confirm("Forget all of this zone's examples? That can't be undone.");
    button.onclick = () => sure() && act("/api/zones/teach", { stream, name, lesson });
  }
}

export function showExamples(item, stream, zone) {
  for (const button of findAll("[data-lesson]", item)) {
    button.disabled = button.dataset.lesson ? !stream.live : !zone.safe && !zone.dangerous;
  }
  // Conflicts are known only once the picture model has loaded, and then the zone has a likeness.
  const judged = stream.scene?.zones?.some(({ name, likeness }) => name === zone.name && likeness);
  const shown = [zone.safe, zone.dangerous, zone.corners, judged].join();
  if (item.dataset.shown === shown) return;
  item.dataset.shown = shown;
  if (!zone.guarded.length && !(zone.safe && zone.dangerous)) find("details", item).open = true;
  load(item, { stream: stream.name, name: zone.name });
}
