// What the server has told this page.

const OVERDUE = 15; // Seconds without an answer, after which the last "clear" no longer speaks for now.

export const state = {
  setup: { abilities: [], caps: {} },
  streams: new Map(),
  alerts: new Map(),
  pulse: { unshown: 0, unshown_blind: 0 },
  lostAt: null,
  skew: 0, // The server's clock less this one's, in seconds.
};

export const now = () => Date.now() / 1000 + state.skew;

export const can = (ability) => state.setup.abilities.includes(ability);

/** An alert that nobody has dealt with. One from an earlier run stays open for an hour, in case of a crash. */
export const isOpen = (alert) => !alert.mark && (!alert.earlier || now() - alert.at < 3600);

export const silencesOf = (stream) => (stream.ended ? [] : stream.silences.filter(({ until }) => until > now()));

/** Seconds for which the model has had the stream's open query. */
export function waited({ state: doing, timeline }) {
  const asked = doing === "assessing" && timeline.findLast(({ kind }) => kind === "asked");
  return asked ? now() - asked.at : 0;
}

/** How a stream is doing. "clear" only ever means that the model looked and saw nothing to tell. */
export function condition(stream) {
  if (stream.state === "earlier") return "earlier";
  if (state.lostAt) return "unknown";
  if (stream.blind !== null) return "blind";
  if (stream.state === "ended") return stream.missed ? "incomplete" : "ended";
  const found = stream.last_look?.kind;
  if (found === "alert" || found === "suppressed") return "hazard";
  if (waited(stream) > OVERDUE) return "waiting";
  if (found === "clear" || found === "doubtful") return "clear";
  return stream.frame || stream.tail.length ? "waiting" : "idle";
}
