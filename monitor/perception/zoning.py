"""All that the cameras of one run share for their zones. This module loads without OpenCV."""

from dataclasses import dataclass, field

from monitor.perception.settings import DetectorSettings
from monitor.perception.zone_models import ZoneModels
from monitor.perception.zone_store import ZoneStore


@dataclass(frozen=True)
class Zoning:
    store: ZoneStore = field(default_factory=ZoneStore)
    models: ZoneModels = field(default_factory=lambda: ZoneModels(DetectorSettings()))
