// Words for times and counts.

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const DATE_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const plural = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(share * 100)}%`;

export const capital = (word) => word[0].toUpperCase() + word.slice(1);

export function timeOfDay(unixTime) {
  const date = new Date(unixTime * 1000);
  return (date.toDateString() === new Date().toDateString() ? TIME : DATE_AND_TIME).format(date);
}

export function duration(seconds) {
  if (seconds < 90) return `${Math.max(0, Math.round(seconds))} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

export const delay = (seconds) => (seconds < 10 ? `${seconds.toFixed(2)} s` : duration(seconds));

/** The time that the log gave, or else the time into the stream. */
export function observedAt({ clock, time, frame }) {
  if (clock) return clock;
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  const minutes = time < 3600 ? Math.floor(time / 60) : `${Math.floor(time / 3600)}:${two((time / 60) % 60)}`;
  return `+${minutes}:${two(time % 60)}${frame ? `.${Math.floor((time % 1) * 10)}` : ""}`;
}
