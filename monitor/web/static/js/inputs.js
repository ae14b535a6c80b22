// The ways to give the monitor something to watch: the camera, a file, a typed event.

import { startCamera } from "./camera.js";
import { element, find, findAll, toast, write } from "./dom.js";
import { act, request } from "./server.js";
import { can, state } from "./state.js";

let stopCamera = null;
let switching = false;
let stream = null;

/** The name of the stream that this page's camera feeds. */
export const cameraStream = () => (stopCamera ? stream : null);

export function offerInputs() {
  const inputs = findAll("[data-needs]");
  for (const input of inputs) input.hidden = !can(input.dataset.needs);
  find("#inputs").hidden = inputs.every((input) => input.hidden);
}

async function switchCamera() {
  if (switching) return;
  switching = true;
  const sent = (answer) => (stream = answer.stream);
  const failed = (error) => state.lostAt || toast(`The camera's frames are not getting through: ${error.message}.`);
  try {
    if (stopCamera) await stopCamera();
    stopCamera = stopCamera ? null : await startCamera(state.setup.video, { sent, failed, ended: switchCamera });
  } catch (error) {
    toast(`Can't use the camera: ${error.message}.`);
  }
  switching = false;
  find("#camera").classList.toggle("on", Boolean(stopCamera));
  write(find("#camera span"), stopCamera ? "Turn the camera off" : "Use this camera");
}

/** It stays on the page, since a file that is not watched must not pass for one that is. */
function refuse(name, cause) {
  const done = element("button", "plain", "Dismiss");
  const refusal = element("li", "cause", element("span", "", `Can't watch ${name}: ${cause}.`), done);
  done.onclick = () => refusal.remove();
  find("#refusals").append(refusal);
}

async function upload(files) {
  for (const file of files) {
    try {
      const limit = state.setup.max_upload;
      if (file.size > limit) throw new Error(`it is over the limit of ${limit / 1e6} MB`);
      toast(`Sending ${file.name}…`);
      await request(`/api/files?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file });
      toast(`Sent ${file.name}. Its card shows what is made of it.`);
    } catch (error) {
      toast("");
      refuse(file.name, error.message);
    }
  }
}

find("#camera").onclick = switchCamera;
find("#choose").onclick = () => find("#file").click();
find("#file").onchange = ({ target }) => {
  upload([...target.files]);
  target.value = "";
};

find("#event").onsubmit = async (event) => {
  event.preventDefault();
  const field = event.target.elements.text;
  const text = field.value;
  field.value = "";
  if (!(await act("/api/events", { text }))) field.value ||= text;
};

// Even where files are not taken, a dropped one must not replace the page.
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  find("#drop").hidden = !can("watch_file");
});
addEventListener("dragleave", () => (find("#drop").hidden = true));
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  find("#drop").hidden = true;
  if (!can("watch_file")) return;
  const folders = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter((one) => one?.isDirectory);
  for (const { name } of folders) refuse(name, "it is a folder. Drop the files that are in it");
  upload([...event.dataTransfer.files].filter((file) => !folders.some(({ name }) => name === file.name)));
});
