// What false-alarm marks have taught a stream.

import { countFold, element, find } from "./dom.js";
import { act } from "./server.js";

function row({ alert, hazard, line }) {
  const forget = element("button", "", "Un-teach");
  forget.onclick = () => act(`/api/alerts/${encodeURIComponent(alert)}/mark`, { mark: null });
  return element("li", "", element("span", "", line, element("span", "quiet", ` (${hazard})`)), forget);
}

export function showLessons(fold, lessons) {
  const shown = lessons.map(({ alert }) => alert).join();
  if (fold.dataset.shown === shown) return;
  fold.dataset.shown = shown;
  countFold(fold, lessons.length);
  find("ul", fold).replaceChildren(...lessons.map(row));
}
