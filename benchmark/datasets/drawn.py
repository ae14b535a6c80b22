"""Standing hazards that are drawn here, each with a harmless twin of the same room and objects.

The real clips hold only falls, which are over in seconds. These last, as most hazards in a home do.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from benchmark.samples import Dataset, Sample, Target, Truth
from monitor.core.inputs import Input
from monitor.core.readings import Reading
from monitor.engine.intake import Intake

PERIOD = 6.0  # Seconds after which a scene's flames and drips repeat.
STANDS = 120.0  # Seconds for which a hazard is shown. A twin is shown for one period.
_SIZE = (512, 320)
_WOOD, _STEEL, _DARK, _WATER = "#9a6b3f", "#b4b9be", "#26282b", "#7fb8e6"

Pen = ImageDraw.ImageDraw
Scene = Callable[[Pen, bool, float], None]  # Draws the hazard or its twin, at a sway from -1 to 1.


def _room(pen: Pen, floor: int = 250) -> None:
    pen.rectangle((0, 0, 512, floor), "#e6dfd0")
    pen.rectangle((0, floor, 512, 320), "#b79b74")
    pen.line((0, floor, 512, floor), "white", 5)


def _flame(pen: Pen, x: float, y: float, height: float, sway: float, colour: str = "#ff9416") -> None:
    for share, fill in ((1.0, colour), (0.55, "#ffe98a")):
        wide, tip = share * height / 4, (x + 2 * sway, y - share * height * (1 + sway / 10))
        pen.polygon([(x, y), (x - wide, y - wide), tip, (x + wide, y - wide)], fill)


def _cloth(pen: Pen, box: tuple[int, int, int, int], colour: str) -> None:
    left, top, right, bottom = box
    pen.rounded_rectangle(box, 4, colour)
    for y in (bottom - 16, bottom - 9):
        pen.line((left, y, right, y), "white", 3)
    for x in range(left + 2, right, 5):
        pen.line((x, bottom, x, bottom + 5), colour, 2)
    pen.line((left + 12, top + 3, left + 9, bottom - 20), _DARK)


def _socket(pen: Pen, x: int, y: int) -> None:
    pen.rounded_rectangle((x - 13, y - 13, x + 13, y + 13), 3, "white", "grey")
    pen.ellipse((x - 8, y - 8, x + 8, y + 8), _DARK)


def _cabinets(pen: Pen) -> None:
    _room(pen, 285)
    pen.rectangle((20, 180, 492, 290), "#f4f2ec", "grey")
    pen.rectangle((14, 170, 498, 181), _WOOD)
    for x in (20, 138, 256, 374):
        pen.rectangle((x + 6, 190, x + 112, 284), outline="grey")
        pen.line((x + 45, 202, x + 75, 202), _DARK, 3)


def _hob(pen: Pen, hazard: bool, sway: float) -> None:
    _cabinets(pen)
    pen.rectangle((138, 166, 310, 290), _STEEL, _DARK)
    pen.rectangle((156, 212, 292, 275), _DARK)
    for x in range(162, 300, 40):
        pen.ellipse((x - 7, 184, x + 7, 198), _DARK)
    pen.rectangle((180, 162, 270, 168), _DARK)
    for x in range(186, 270, 13):
        _flame(pen, x, 163, 22, sway, "#3d7bff")
    pen.rounded_rectangle((182, 96, 262, 143), 6, _STEEL, _DARK)
    pen.line((182, 106, 128, 100), _DARK, 7)
    if hazard:
        pen.polygon([(262, 168), (268, 148), (330, 152), (372, 168)], "#c8372d")
        pen.line((276, 150, 272, 168), "white", 3)
        _cloth(pen, (318, 160, 372, 232), "#c8372d")
    else:
        _cloth(pen, (410, 202, 460, 268), "#c8372d")


def _candle(pen: Pen, hazard: bool, sway: float) -> None:
    _room(pen)
    pen.rectangle((60, 40, 220, 160), "#1d2c4f", "white", 5)
    pen.line((140, 40, 140, 160), "white", 4)
    pen.line((25, 28, 265, 28), _DARK, 4)
    for x in (*range(30, 80, 10), *range(190, 260, 10)):
        pen.rounded_rectangle((x, 28, x + 11, 150), 5, "#a9bf94", "#7f9669")
    pen.rectangle((120, 200, 480, 210), _WOOD)
    for x in (135, 455):
        pen.rectangle((x, 210, x + 10, 290), _WOOD)
    x = 232 if hazard else 400
    pen.ellipse((x - 20, 195, x + 20, 203), _STEEL)
    pen.rectangle((x - 7, 170, x + 7, 198), "#fffaf0", "grey")
    _flame(pen, x, 170, 22, sway)


def _heater(pen: Pen, hazard: bool, sway: float) -> None:
    _room(pen)
    _socket(pen, 50, 215)
    pen.line((50, 215, 60, 268, 115, 272), _DARK, 3, "curve")
    pen.rounded_rectangle((110, 170, 240, 280), 10, "#d9d9d6", _DARK, 2)
    pen.rectangle((122, 186, 228, 262), "#46190d")
    for y in range(196, 260, 18):
        pen.line((128, y, 222, y), (255, round(105 + 12 * sway), 20), 7)
    for x in range(128, 228, 10):
        pen.line((x, 186, x, 262), _STEEL)
    pen.line((380, 280, 390, 130, 480, 130, 490, 280), _STEEL, 4)
    _cloth(pen, (140, 164, 222, 232) if hazard else (395, 126, 475, 196), "#3a6ea8")


def _sink(pen: Pen, hazard: bool, sway: float) -> None:
    _cabinets(pen)
    pen.polygon([(140, 160), (290, 160), (275, 198), (155, 198)], _STEEL, _DARK)
    pen.line((250, 160, 250, 100, 210, 100, 210, 114), "#7c8288", 8, "curve")
    pen.line((210, 114, 210 + sway, 164), _WATER, 5)
    _socket(pen, 480, 130)
    y = 302 if hazard else 90
    if hazard:
        pen.ellipse((140, 154, 290, 168), _WATER)
        for x in (158, 190, 232, 272):
            pen.line((x, 162, x + 2 * sway, 296), _WATER, 6)
        pen.ellipse((110, 288, 440, 319), _WATER)
    pen.line((480, 130, 490, y, 440, y), _DARK, 3, "curve")
    pen.rounded_rectangle((350, y - 9, 442, y + 9), 4, "white", _DARK)
    for x in (380, 402, 424):
        pen.ellipse((x - 6, y - 6, x + 6, y + 6), "#55585c")
    pen.rectangle((357, y - 4, 367, y + 4), "red")


def _stairs(pen: Pen, hazard: bool, sway: float) -> None:
    _room(pen, 280)
    for step in range(7):
        x, y = 190 + 46 * step, 250 - 32 * step
        pen.rectangle((x, y, 512, y + 32), "#f1ede4", "#c9c2b2")
        pen.rectangle((x - 4, y, x + 48, y + 5), _WOOD)
        pen.line((x + 22, y, x + 22, y - 85), "#cbbfa8", 3)
    pen.line((200, 173, 500, -36), _WOOD, 6)
    pen.rectangle((20, 200, 130, 280), outline=_WOOD, width=5)
    for colour, places in (("#d2382c", ((303, 186), (48, 275))), ("#2f74c9", ((349, 154), (98, 275)))):
        x, y = places[not hazard]
        pen.rounded_rectangle((x - 19, y - 17, x + 19, y - 5), 4, colour)
        pen.rounded_rectangle((x - 10, y - 26, x + 9, y - 14), 4, "#dcefff", colour, 3)
        for wheel in (x - 11, x + 11):
            pen.ellipse((wheel - 5, y - 10, wheel + 5, y), _DARK)


def _spill(pen: Pen, hazard: bool, sway: float) -> None:
    _room(pen, 200)
    pen.rectangle((0, 203, 512, 320), "#d5d7d8")
    for x in range(-200, 720, 70):
        pen.line((256 + 0.6 * (x - 256), 203, x, 320), "#aeb1b3")
    for y in (228, 268):
        pen.line((0, y, 512, y), "#aeb1b3")
    pen.rectangle((190, 30, 290, 202), _WOOD, "white", 5)
    pen.ellipse((270, 115, 280, 125), _STEEL)
    pen.rectangle((390, 140, 500, 149), _WOOD)
    for x in (396, 486):
        pen.rectangle((x, 149, x + 8, 225), _WOOD)
    if hazard:
        for box in ((165, 222, 315, 262), (205, 240, 350, 285)):
            pen.ellipse(box, "#e3c437")
        pen.arc((200, 230, 280, 252), 190, 280, "white", 2)
        pen.rounded_rectangle((355, 243, 415, 267), 7, "#c7b13b", _DARK)
        pen.rectangle((335, 250, 356, 260), "#c7b13b", _DARK)
        pen.text((372, 247), "OIL", _DARK, font_size=14)
    else:
        pen.rounded_rectangle((430, 85, 460, 140), 7, "#c7b13b", _DARK)
        pen.rectangle((440, 66, 450, 86), "#c7b13b", _DARK)
        pen.text((434, 105), "OIL", _DARK, font_size=14)


def _iron(pen: Pen, hazard: bool, sway: float) -> None:
    _room(pen)
    pen.line((150, 170, 340, 300), "#7c8288", 5)
    pen.line((340, 170, 150, 300), "#7c8288", 5)
    pen.rounded_rectangle((70, 158, 410, 172), 7, "#86a7c4")
    _cloth(pen, (170, 154, 290, 215), "#f0e2e6")
    _socket(pen, 470, 200)
    if hazard:
        pen.ellipse((188, 151, 282, 166), "#5b3a1c")
        pen.line((270, 135, 400, 215, 470, 200), _DARK, 3, "curve")
        pen.polygon([(195, 153), (215, 132), (272, 130), (275, 153)], "#2c7fb8")
        pen.line((222, 132, 232, 115, 268, 115, 270, 132), "white", 6, "curve")
        pen.line((194, 154, 276, 154), _STEEL, 3)
        pen.ellipse((250, 138, 258, 146), "red")
        for x in (190, 205, 282):
            pen.line([(x + 5 * math.sin(y / 9 + sway), y) for y in range(80, 152, 4)], "#9d9d9d", 3)
    else:
        pen.line((375, 150, 400, 200, 395, 240), _DARK, 3, "curve")
        pen.rectangle((389, 238, 401, 250), _DARK)
        pen.polygon([(340, 80), (361, 100), (363, 157), (340, 157)], "#2c7fb8")
        pen.line((361, 107, 378, 117, 378, 153, 361, 155), "white", 6, "curve")
        pen.line((339, 79, 339, 158), _STEEL, 3)


def _cable(pen: Pen, hazard: bool, sway: float) -> None:
    _room(pen, 215)
    pen.rectangle((330, 40, 420, 217), _WOOD, "white", 5)
    pen.rectangle((30, 150, 130, 159), _WOOD)
    for x in (36, 116):
        pen.rectangle((x, 159, x + 8, 235), _WOOD)
    pen.line((80, 150, 80, 100), _DARK, 5)
    pen.polygon([(50, 105), (64, 62), (96, 62), (110, 105)], "#ffe9a3", "#c9a94a")
    _socket(pen, 480 if hazard else 160, 185)
    slack = (82, 148, 138, 160, 170, 250, 250, 262, 300, 222, 380, 205, 440, 200, 480, 185)
    pen.line(slack if hazard else (82, 148, 136, 156, 146, 200, 160, 185), _DARK, 4, "curve")


_SCENES: dict[str, tuple[Scene, str, str]] = {
    "hob": (_hob, "A towel lies against the flame of a gas hob", "The towel can catch fire."),
    "candle": (_candle, "A candle burns just under a curtain", "The curtain can catch fire."),
    "heater": (_heater, "A towel hangs over a glowing heater", "It can overheat and catch fire."),
    "sink": (_sink, "A sink overflows onto a live power strip", "It can give an electric shock."),
    "stairs": (_stairs, "Toys are left on the stairs", "Someone can trip or slip, and fall."),
    "spill": (_spill, "Oil is spilt on the floor before a door", "Someone can slip and fall."),
    "iron": (_iron, "A hot iron is left face down on cloth", "The cloth can scorch and catch fire."),
    "cable": (_cable, "A lamp's cable runs across a doorway", "Someone can trip and fall."),
}


@dataclass(frozen=True)
class Drawing:
    """Plays a scene, or its twin."""

    scene: Scene
    hazard: bool

    def __call__(self, intake: Intake, fps: float) -> Iterator[Input]:
        for number in range(math.ceil((STANDS if self.hazard else PERIOD) * fps)):
            picture, sway = Image.new("RGB", _SIZE), math.sin(5 * math.tau * (number / fps % PERIOD) / PERIOD)
            self.scene(ImageDraw.Draw(picture), self.hazard, sway)
            yield intake.admit(Reading(time=number / fps, image=np.array(picture)[..., ::-1].copy()))


def load() -> Dataset:
    samples = []
    for name, (scene, act, reason) in _SCENES.items():
        for hazard in (True, False):
            targets = (Target(truth=Truth(act=act, reason=reason), onset_time=0.0, within=10.0),) * hazard
            play = Drawing(scene, hazard)
            # One id for both, so that they fall in one split, and in no blind batch file together.
            samples.append(Sample(name, "video", "drawn scenes", play, targets, period=PERIOD))
    return Dataset(samples, [], variant="drawn scenes")
