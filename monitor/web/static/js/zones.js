// A camera's zones: their list, the form that edits one, and teaching by example.

import { find, findAll, fromTemplate, write } from "./dom.js";
import { rectangle, startDrawing } from "./drawing.js";
import { act, post } from "./server.js";
import { can, state } from "./state.js";

const WORDS = ["name", "hazard", "reason", "advice", "severity", "when", "by"];
const BLANK = { corners: rectangle([0.35, 0.35], [0.65, 0.75]), severity: "warning", when: "heading", by: "auto", after: 0, guarded: ["person"] };

function edit(card, zone) {
  card.stopEditing?.();
  const stream = card.dataset.name;
  const form = fromTemplate("#zone-form");
  const fields = form.elements;
  const drawing = startDrawing(find(".stage", card), zone.corners);
  for (const name of [...WORDS, "after"]) fields[name].value = zone[name] ?? "";
  fields.objects.value = zone.guarded.join(", ");

  async function send(path, body) {
    try {
      await post(path, { stream, ...body });
      card.stopEditing();
      find(".add-zone", card).focus();
    } catch (error) {
      write(find(".error", form), `That did not work: ${error.message}.`);
    }
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    const changed = {
      ...Object.fromEntries(WORDS.map((name) => [name, fields[name].value])),
      objects: fields.objects.value.split(",").map((label) => label.trim()).filter(Boolean),
      after: Number(fields.after.value),
      ahead: zone.ahead,
      polygon: drawing.corners(),
    };
    // Without this, a new zone would silently take the place of one with the same name.
    const taken = !zone.name && state.streams.get(stream).zones.some(({ name }) => name === changed.name.trim());
    if (taken) write(find(".error", form), "There is already a zone with that name.");
    else send("/api/zones", { zone: changed, replaces: zone.name });
  };
  card.stopEditing = () => {
    drawing.close();
    form.remove();
    card.stopEditing = null;
  };
  find(".cancel", form).onclick = card.stopEditing;
  find(".corner", form).onclick = drawing.addCorner;
  Object.assign(find(".remove", form), { hidden: !zone.name, onclick: () => send("/api/zones/remove", { name: zone.name }) });
  find(".picture", card).after(form);
  fields.name.focus({ preventScroll: true });
}

function row(card, name) {
  const item = fromTemplate("#zone-row");
  const stream = card.dataset.name;
  item.dataset.name = name;
  write(find("strong", item), name);
  find(".edit", item).onclick = () => edit(card, state.streams.get(stream).zones.find((zone) => zone.name === name));
  for (const button of findAll("[data-lesson]", item)) {
    button.onclick = () => act("/api/zones/teach", { stream, name, lesson: button.dataset.lesson || null });
  }
  return item;
}

export function showZones(card, stream) {
  const section = find(".zones", card);
  section.hidden = !can("zoning") || !stream.frame || stream.ended;
  if (section.hidden) return card.stopEditing?.();
  find(".add-zone", card).onclick = () => edit(card, BLANK);
  const list = find("ul", section);
  const names = stream.zones.map(({ name }) => name);
  if (JSON.stringify(names) !== JSON.stringify([...list.children].map((item) => item.dataset.name))) {
    list.replaceChildren(...names.map((name) => row(card, name)));
  }
  stream.zones.forEach((zone, index) => {
    const item = list.children[index];
    for (const lesson of ["safe", "dangerous"]) write(find(`[data-lesson="${lesson}"] .count`, item), zone[lesson]);
    find('[data-lesson=""]', item).hidden = !zone.safe && !zone.dangerous;
    if (!zone.guarded.length && !(zone.safe && zone.dangerous)) find("details", item).open = true;
  });
}
