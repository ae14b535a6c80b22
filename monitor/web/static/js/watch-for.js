// The box in which a person tells the model what to look out for on a stream.

import { find, write } from "./dom.js";
import { act } from "./server.js";
import { can, state } from "./state.js";

export function showWatchFor(form, stream, before) {
  const field = form.elements.words;
  const { takes_words: usable, max_words: limit } = state.setup;
  form.hidden = stream.ended || !can("tell");
  form.onsubmit = (event) => {
    event.preventDefault();
    act("/api/watch-for", { stream: stream.name, text: field.value });
  };
  field.maxLength = limit;
  // What the person is typing stays.
  if (field.value.trim() === (before?.watch_for ?? "") && stream.watch_for !== before?.watch_for) field.value = stream.watch_for;
  const inForce = stream.watch_for && `In force: “${stream.watch_for}”. Empty the box to stop.`;
  write(find("p", form), usable ? inForce : "Plain words need a chat model: start the monitor with --model.");
}
