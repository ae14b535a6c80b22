"""What a replay keeps of each sample: all that scoring and the report need, so neither calls the model."""

from pydantic import BaseModel

from benchmark.samples import Modality, Target
from monitor.core.effects import Alert, Suppressed
from monitor.core.types import Hazard, Observation, Usage


class Asked(BaseModel, frozen=True):
    """A query and its assessment."""

    number: int
    time: float
    replied: float
    window: tuple[int, ...]
    fresh: tuple[int, ...]
    tokens: int = 0  # The window's rough size, the same for every model.
    hazards: tuple[Hazard, ...] = ()
    cause: str | None = None
    usage: Usage = Usage()  # As when it was first asked, whether or not it came from the cache.
    latency: float = 0.0  # Likewise: the seconds that the model really took.
    replies: tuple[str, ...] = ()
    by_heartbeat: bool = False  # The trigger itself would have gone on waiting.
    unasked: bool = False  # A study spared the model this window, so nothing is known of it.


class Trace(BaseModel):
    """One stream's way through the Watcher."""

    observations: list[Observation] = []
    queries: list[Asked] = []
    alerts: list[Alert] = []
    suppressed: list[Suppressed] = []
    missed: list[int] = []
    flushed: bool = False  # Only the stream's end got its last observations asked about.
    problem: str | None = None  # Why the stream could not be played whole, or some of it was never assessed.
    thumbnails: dict[int, str] = {}  # Base64 JPEGs of the frames of some windows, by index.


class Judgement(BaseModel, frozen=True):
    """A judge's word on one alert."""

    identified: bool = False  # It warns of the right hazard.
    explained: bool = False  # It gives the right reason.
    note: str = ""
    failed: bool = False  # The judge gave no verdict, and the note says why. That is not a miss.


class Record(BaseModel):
    key: str
    modality: Modality
    source: str
    domain: str | None = None
    seconds: float | None = None
    targets: tuple[Target, ...] = ()  # With both onsets filled in, where the stream reached them.
    other_hazards: tuple[int, ...] = ()
    origins: tuple[str, ...] = ()  # Of a spliced stream: the ids of the logs in it.
    trace: Trace
    twin: Trace | None = None
    run: int = 0  # Which draw of the model's replies it is.
    assessed: bool = True  # False: no model was asked, so it shows only what would have been sent.
    frames_in: int | None = None  # As stored by a sweep: the point whose record holds the same observations.
    verdicts: dict[int, Judgement] = {}  # On the first alert in time, by the target's place.
