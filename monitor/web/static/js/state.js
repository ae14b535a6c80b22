// What the server has told this page.

export const state = {
  setup: { abilities: [], caps: {} },
  streams: new Map(),
  alerts: new Map(),
  pulse: { unshown: 0 },
  banner: { tone: "idle", headline: "Connecting", detail: "" },
  lostAt: null,
  skew: 0, // The server's clock less this one's, in seconds.
};

export const now = () => Date.now() / 1000 + state.skew;

export const can = (ability) => state.setup.abilities.includes(ability);

export const silencesOf = (stream) => (stream.ended ? [] : stream.silences.filter(({ until }) => until > now()));

/** Seconds for which the model has had the stream's open query. */
export const waited = (stream) => (stream.asked_at === null ? 0 : now() - stream.asked_at);

/** The server says how a stream is doing. All that the page adds is that it has lost the server. */
export const standing = (stream) => (state.lostAt && stream.state !== "earlier" ? "unknown" : stream.state);
