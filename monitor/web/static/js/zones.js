// A camera's zones and privacy masks: their lists, and the forms that draw them.

import { element, find, fromTemplate, write } from "./dom.js";
import { rectangle, startDrawing } from "./drawing.js";
import { offerTeaching, showExamples } from "./examples.js";
import { act, post } from "./server.js";
import { can, state } from "./state.js";

const WORDS = ["name", "hazard", "reason", "advice", "severity", "when", "by"];
const BLANK = { corners: rectangle([0.35, 0.35], [0.65, 0.75]), severity: "warning", when: "heading", by: "auto", after: 0, guarded: ["person"] };

/** Opens a form under the picture, with an outline to shape. `send` closes it, or shows why it can't. */
function openForm(card, template, corners) {
  card.stopEditing?.();
  const form = fromTemplate(template);
  const drawing = startDrawing(find(".canvas", card), corners);

  async function send(path, body) {
    try {
      await post(path, { stream: card.dataset.name, ...body });
      if (!form.isConnected) return; // The person has opened another form meanwhile.
      card.stopEditing();
      find(".add-zone", card).focus({ preventScroll: true });
    } catch ({ message }) {
      // A refusal begins with the field's key, and the person knows the field by its label.
      const labelled = (key) => form.elements[key]?.labels?.[0].firstChild.textContent;
      write(find(".error", form), `That did not work: ${message.replace(/^\w+/, (key) => (labelled(key) ? `“${labelled(key)}”` : key))}.`);
    }
  }

  card.stopEditing = () => {
    drawing.close();
    form.remove();
    card.stopEditing = null;
  };
  find(".cancel", form).onclick = card.stopEditing;
  find(".corner", form).onclick = drawing.addCorner;
  find(".picture", card).after(form);
  find("input, button", form).focus({ preventScroll: true });
  find(".picture", card).scrollIntoView({ block: "nearest" });
  return { form, drawing, send };
}

function addMask(card) {
  const { form, drawing, send } = openForm(card, "#mask-form", BLANK.corners);
  form.onsubmit = (event) => {
    event.preventDefault();
    send("/api/masks", { mask: { polygon: drawing.corners() } });
  };
}

function edit(card, zone) {
  const stream = card.dataset.name;
  const { form, drawing, send } = openForm(card, "#zone-form", zone.corners);
  const fields = form.elements;
  for (const name of [...WORDS, "after"]) fields[name].value = zone[name] ?? "";
  fields.objects.value = zone.guarded.join(", ");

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
  const sure = () => (!zone.safe && !zone.dangerous) || confirm("Delete this zone, and all its examples?");
  Object.assign(find(".remove", form), { hidden: !zone.name, onclick: () => sure() && send("/api/zones/remove", { name: zone.name }) });
}

function row(card, name) {
  const item = fromTemplate("#zone-row");
  const stream = card.dataset.name;
  item.dataset.name = name;
  write(find("strong", item), name);
  find(".edit", item).onclick = () => edit(card, state.streams.get(stream).zones.find((zone) => zone.name === name));
  offerTeaching(item, stream, name);
  return item;
}

function showMasks(list, { name: stream, masks }) {
  if (list.dataset.shown === JSON.stringify(masks)) return;
  list.dataset.shown = JSON.stringify(masks);
  const rows = masks.map((polygon, index) => {
    const remove = element("button", "plain", "Remove");
    remove.ariaLabel = `Remove privacy mask ${index + 1}`;
    remove.onclick = () => act("/api/masks/remove", { stream, mask: { polygon } });
    return element("li", "", element("strong", "", `Privacy mask ${index + 1}`), remove);
  });
  list.replaceChildren(...rows);
}

/** An open form is left alone, so that what was typed outlasts a lost camera or a restart of the monitor. */
export function showZones(card, stream) {
  const section = find(".zones", card);
  section.hidden = !can("zoning") || !stream.frame || stream.ended;
  if (section.hidden) return;
  find(".add-zone", card).onclick = () => edit(card, BLANK);
  find(".add-mask", card).onclick = () => addMask(card);
  showMasks(find(".masks", section), stream);
  const list = find(".drawn", section);
  const names = stream.zones.map(({ name }) => name);
  if (JSON.stringify(names) !== JSON.stringify([...list.children].map((item) => item.dataset.name))) {
    list.replaceChildren(...names.map((name) => row(card, name)));
  }
  stream.zones.forEach((zone, index) => showExamples(list.children[index], stream, zone));
}
