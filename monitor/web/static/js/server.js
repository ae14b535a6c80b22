// Talking to the monitor.

import { toast } from "./dom.js";

const PATIENCE = 5000; // Milliseconds. The server sends a pulse every second.
const RETRY = 1000;

/** Calls `hear(kind, body)` with each message, and `lose()` whenever the server is gone or has hung. */
export function follow(hear, lose) {
  const source = new EventSource("/api/live");
  let watchdog = setTimeout(giveUp, PATIENCE);

  function giveUp() {
    clearTimeout(watchdog);
    source.close();
    setTimeout(() => follow(hear, lose), RETRY);
    lose();
    request("/api/alerts?last=1").catch(() => {}); // An EventSource can't tell that the token has changed.
  }

  source.onerror = giveUp;
  source.onmessage = ({ data }) => {
    clearTimeout(watchdog);
    watchdog = setTimeout(giveUp, PATIENCE);
    hear(...JSON.parse(data));
  };
}

/** Gives the answer's JSON, or throws an Error whose message is fit to show. */
export async function request(path, options = {}) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("the monitor can't be reached");
  });
  if (response.status === 401) location.assign("/login");
  const body = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(body.error ?? `the monitor answered ${response.status}`);
  return body;
}

export const post = (path, body) => request(path, { method: "POST", body: JSON.stringify(body) });

/** Posts what a person asked for, and tells them if it failed. Gives whether it worked. */
export async function act(path, body) {
  try {
    await post(path, body);
    return true;
  } catch (error) {
    toast(`That did not work: ${error.message}.`);
    return false;
  }
}

export const frameUrl = (key, alert) => `/api/frame?${new URLSearchParams(alert ? { key, alert } : { key })}`;
