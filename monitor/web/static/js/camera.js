// The browser's camera as a source. Its picture is never shown directly: the page shows what the monitor
// sends back, which has the privacy masks on it.

import { request } from "./server.js";

const QUALITY = 0.9; // High, since the monitor encodes it again.
const TIMEOUT = 10_000; // Milliseconds for one frame.
const CAUSES = {
  NotAllowedError: "the browser was not allowed to use it",
  NotFoundError: "this device has none",
  NotReadableError: "another program is using it",
};

function snapshot(video, canvas, size) {
  const scale = Math.min(1, size / Math.max(video.videoWidth, video.videoHeight));
  canvas.width = Math.round(video.videoWidth * scale);
  canvas.height = Math.round(video.videoHeight * scale);
  canvas.getContext("2d", { willReadFrequently: true }).drawImage(video, 0, 0, canvas.width, canvas.height);
  // Not toBlob, which waits for an idle moment, and in a hidden tab for up to a second.
  const bytes = atob(canvas.toDataURL("image/jpeg", QUALITY).split(",")[1]);
  return new Uint8Array(bytes.length).map((_, place) => bytes.charCodeAt(place));
}

/**
 * The monitor keeps zones and masks by a camera's id, so the id is the same whenever this browser uses this
 * camera. It rests on a cookie, since the browser's other stores differ with the monitor's port.
 */
async function identify(track, stopped) {
  const browser = document.cookie.match(/(?:^|; )monitor-browser=([\w-]+)/)?.[1] ?? crypto.randomUUID();
  document.cookie = `monitor-browser=${browser}; max-age=${400 * 86400}; samesite=strict`;
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(browser + track.label));
  // Two cameras of one make have one label, and may be on in two tabs at once.
  for (let copy = 1; ; copy++) {
    const id = `${new BigUint64Array(digest)[0].toString(36)}-${copy}`;
    const take = (resolve) => navigator.locks.request(id, { ifAvailable: true }, (lock) => (resolve(lock), lock && stopped));
    if (await new Promise(take)) return id;
  }
}

/** Starts sending frames, and gives a function that stops. `sent` gets each answer, and the others any trouble. */
export async function startCamera({ fps, size }, { sent, failed, ended }) {
  if (!navigator.mediaDevices) throw new Error("a browser offers it only on localhost or over HTTPS");
  const media = await navigator.mediaDevices.getUserMedia({ video: { width: { ideal: size } } }).catch((error) => {
    throw new Error(CAUSES[error.name] ?? error.message);
  });
  const [track] = media.getVideoTracks();
  const video = Object.assign(document.createElement("video"), { srcObject: media, muted: true, playsInline: true });
  const canvas = document.createElement("canvas");
  let release;
  const path = `/api/cameras/${await identify(track, new Promise((resolve) => (release = resolve)))}`;
  const ticker = new Worker("/static/js/ticker.js");
  let sending = null;
  let shownTime = null;

  function tick() {
    // A frozen picture is not sent again, so the stream goes blind instead of looking calm.
    if (sending || track.muted || !video.videoWidth || video.currentTime === shownTime) return;
    shownTime = video.currentTime;
    const body = snapshot(video, canvas, size);
    sending = request(path, { method: "POST", body, signal: AbortSignal.timeout(TIMEOUT) })
      .then(sent, failed)
      .finally(() => (sending = null));
  }

  const sayOff = () => fetch(path, { method: "DELETE", keepalive: true }).catch(() => {});
  track.onended = ended;
  ticker.onmessage = tick;
  ticker.postMessage(1000 / fps);
  addEventListener("pagehide", sayOff);
  video.play().then(tick, failed);

  return async () => {
    ticker.terminate();
    track.stop();
    removeEventListener("pagehide", sayOff);
    await sending;
    await sayOff();
    release();
  };
}
