"""All that the cameras of one run share for their zones. This module loads without OpenCV."""

from dataclasses import dataclass, field

from monitor.perception.settings import DetectorSettings
from monitor.perception.zone_book import ZoneBook
from monitor.perception.zone_models import ZoneModels


@dataclass(frozen=True)
class Zoning:
    book: ZoneBook = field(default_factory=ZoneBook)
    models: ZoneModels = field(default_factory=lambda: ZoneModels(DetectorSettings()))
