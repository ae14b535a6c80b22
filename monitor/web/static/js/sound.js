// Chimes and speech, if the person wants them.

import { find, write } from "./dom.js";

// Pitches in hertz. Blindness falls, and alerts rise.
const TUNES = { advisory: [660], warning: [660, 880], critical: [880, 1175, 880, 1175], blind: [520, 390] };
const NOTE = 0.18; // Seconds.
const MAX_SPOKEN = 300; // Characters.

const choice = find("#sound");
let audio = null;
let quietAt = 0;
let criticalUntil = 0;

// A browser's other voices send the text to their maker.
const localVoices = () => window.speechSynthesis?.getVoices().filter((voice) => voice.localService) ?? [];

function chime(kind) {
  // A suspended context would play all that it had missed at the first click.
  if (audio?.state !== "running") return;
  // In a burst the others are dropped, but a critical one only gives way to its own kind.
  if (kind === "critical" ? criticalUntil > audio.currentTime : quietAt > audio.currentTime + 1) return;
  for (const frequency of TUNES[kind]) {
    const start = Math.max(quietAt, audio.currentTime);
    const [tone, volume] = [new OscillatorNode(audio, { frequency }), new GainNode(audio)];
    volume.gain.setValueAtTime(0.3, start).exponentialRampToValueAtTime(0.001, start + 2 * NOTE);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 2 * NOTE);
    quietAt = start + NOTE;
  }
  if (kind === "critical") criticalUntil = quietAt;
}

function speak(text, kind) {
  const voices = localVoices();
  if (!voices.length) return;
  // Some engines would obey markup.
  const words = new SpeechSynthesisUtterance(text.replace(/[<>[\]]/g, " ").slice(0, MAX_SPOKEN));
  const english = voices.filter(({ lang }) => lang.startsWith("en"));
  words.voice = english.find((voice) => voice.default) ?? english[0] ?? voices[0];
  if (kind === "critical") speechSynthesis.cancel(); // It does not wait its turn.
  speechSynthesis.speak(words);
}

/** `kind` is a severity, or "blind". A screen reader is told whatever the choice of sound. */
export function announce(text, kind) {
  write(find("#announcer"), text);
  if (choice.value !== "off") chime(kind);
  if (choice.value === "speak") speak(text, kind);
}

function explain() {
  const blocked = choice.value !== "off" && audio?.state !== "running";
  const mute = choice.value === "speak" && !localVoices().length;
  const note = find("#sound-note");
  note.hidden = !blocked && !mute;
  if (blocked) write(note, "The browser plays no sound until you click or press a key on this page.");
  else write(note, "This browser has no voice that works offline, so alerts only chime.");
}

async function prepare() {
  if (choice.value !== "off") audio ??= Object.assign(new AudioContext(), { onstatechange: explain });
  explain();
  await audio?.resume();
}

export async function chooseSound(value) {
  localStorage.setItem("sound", (choice.value = value));
  await prepare();
  announce(value === "off" ? "Sound is off." : "Sound is on.", "advisory");
}

choice.value = localStorage.getItem("sound") ?? "off";
choice.onchange = () => chooseSound(choice.value);
for (const gesture of ["click", "keydown"]) addEventListener(gesture, prepare);
window.speechSynthesis?.addEventListener("voiceschanged", explain);
prepare();
