// A stream's entities: how each is, and what watches it. They are fetched only while the table is open.

import { countFold, element, find, write } from "./dom.js";
import { request } from "./server.js";

const EVERY = 2000; // Milliseconds between fetches.
const MOST = 1000; // Rows.
const ALARMS = { sos: "an SOS button", carbon_monoxide: "a carbon monoxide alarm" };

function takenFor({ taken_for: kind, limit, usual }) {
  if (kind === "nothing") return [];
  if (limit === undefined) return [`As ${ALARMS[kind] ?? `a ${kind} alarm`}`];
  const learnt = usual === null ? "" : `, usually under ${Math.floor(usual / 60) + 1}`;
  return [`As ${/^[aeiou]/.test(kind) ? "an" : "a"} ${kind}: alerts after ${limit / 60} min${learnt}`];
}

function row(entity) {
  const watches = [...takenFor(entity), ...entity.conditions.map((hazard) => `“${hazard}”`)];
  return element(
    "tr",
    entity.watched ? "" : "quiet",
    element("td", "", entity.name ? `${entity.name} (${entity.entity})` : entity.entity),
    element("td", "", entity.state),
    element("td", "", ...(entity.watched ? watches : ["By nothing"]).map((words) => element("div", "", words))),
  );
}

async function fill(fold, name) {
  if (!fold.open || Date.now() - (fold.fetchedAt ?? 0) < EVERY) return;
  fold.fetchedAt = Date.now();
  try {
    const entities = await request(`/api/entities?${new URLSearchParams({ stream: name })}`);
    const shown = entities.toSorted((one, other) => other.watched - one.watched).slice(0, MOST);
    const unwatched = entities.filter(({ watched }) => !watched).length;
    const cut = entities.length > MOST ? ` The first ${MOST} are listed.` : "";
    write(find(".more", fold), `Nothing watches ${unwatched} of the ${entities.length}.${cut}`);
    if (fold.shown === (fold.shown = JSON.stringify(shown))) return;
    find("tbody", fold).replaceChildren(...shown.map(row));
  } catch (error) {
    write(find(".more", fold), `These may be out of date: ${error.message}.`);
  }
}

export function showEntities(fold, { name, entities }) {
  countFold(fold, entities);
  fold.ontoggle = () => fill(fold, name);
  fill(fold, name);
}
