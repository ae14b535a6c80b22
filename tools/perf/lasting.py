"""Draws scenes in which something grows dangerous only by lasting, to measure whether the model's notes help.

Run as `python -m tools.perf.lasting FOLDER`, and replay FOLDER as docs/results.md shows. In each scene a
person is there at first. In most they have left after 10 s, and the picture then stays the same.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

import tomli_w
from PIL import Image, ImageDraw

Pen = ImageDraw.ImageDraw
TIMES = (0, 10, 300, 600)  # Of the frames. Stepping out for a moment is no hazard, so it begins at the third.
_STEEL, _DARK, _WOOD = "#aab0b6", "#25272a", "#94663c"


def person(pen: Pen, x: int) -> None:
    pen.line((x - 12, 230, x - 14, 335), "#2b3a55", 20)
    pen.line((x + 12, 230, x + 14, 335), "#2b3a55", 20)
    pen.rounded_rectangle((x - 28, 115, x + 28, 235), 14, "#3f8f6b")
    pen.line((x - 22, 130, x - 45, 172, x - 75, 168), "#e2b08c", 11, "curve")
    pen.ellipse((x - 22, 62, x + 22, 114), "#e2b08c")
    pen.pieslice((x - 23, 58, x + 25, 108), 190, 20, "#4a3222")
    pen.ellipse((x - 14, 85, x - 9, 90), _DARK)


def cooker(pen: Pen, x: int, *, lit: bool, depth: int) -> None:
    pen.rectangle((0, 200, 640, 320), "#f3f1ea", "grey")
    pen.rectangle((0, 192, 640, 202), _WOOD)
    pen.rectangle((x - 85, 190, x + 85, 320), _STEEL, _DARK)
    pen.rectangle((x - 68, 238, x + 68, 305), _DARK)
    for knob in range(x - 60, x + 61, 40):
        pen.ellipse((knob - 7, 208, knob + 7, 222), _DARK)
    pen.rectangle((x - 42, 185, x + 42, 191), _DARK)
    for flame in range(x - 36, x + 37, 12) if lit else ():
        pen.polygon([(flame - 5, 185), (flame, 166), (flame + 5, 185)], "#2f78ff")
    bottom = 170 if lit else 185
    pen.rounded_rectangle((x - 48, bottom - depth, x + 48, bottom), 6, "#44484d", _DARK)
    pen.line((x + 48, bottom - depth + 5, x + 105, bottom - depth), _DARK, 7)


def bath(pen: Pen) -> None:
    pen.line((130, 205, 130, 135, 175, 135, 175, 150), "#7c8288", 10, "curve")
    pen.line((175, 150, 175, 225), "#6db3ea", 8)
    pen.rounded_rectangle((100, 225, 400, 320), 35, "white", "grey", 2)
    pen.ellipse((95, 200, 405, 255), "white", "grey", 2)
    pen.ellipse((125, 224, 375, 250), "#9fd0f5")
    pen.line((175, 150, 175, 236), "#6db3ea", 8)


def table(pen: Pen, *, candle: bool) -> None:
    pen.rectangle((170, 215, 390, 226), _WOOD)
    for leg in (180, 370):
        pen.rectangle((leg, 226, leg + 10, 325), _WOOD)
    if candle:
        pen.ellipse((255, 208, 305, 218), _STEEL)
        pen.rectangle((272, 160, 288, 213), "#fffaf0", "grey")
        pen.polygon([(280, 160), (272, 150), (280, 128), (288, 150)], "#ff9a1f")
    else:
        pen.rectangle((200, 115, 360, 205), "#4d9be0", _DARK, 6)
        pen.polygon([(206, 199), (260, 145), (300, 180), (354, 199)], "#4c9a4f")
        pen.rectangle((265, 205, 295, 215), _DARK)
        pen.line((90, 325, 90, 130), _DARK, 5)
        pen.polygon([(55, 135), (70, 85), (110, 85), (125, 135)], "#ffe58f")


# The wall's colour, what is drawn, whether the person stays, and the hazard if there is one.
SCENES: dict[str, tuple[str, Callable[[Pen], None], bool, str | None]] = {
    "frying-pan": (
        "#e8e0cf",
        lambda pen: cooker(pen, 270, lit=True, depth=16),
        False,
        "A pan left on the heat",
    ),
    "pot": ("#d5e3e8", lambda pen: cooker(pen, 220, lit=True, depth=52), False, "A pot left on the heat"),
    "bath": ("#d9ece9", bath, False, "A bath's tap left running"),
    "candle": ("#d8ccc0", lambda pen: table(pen, candle=True), False, "A candle left burning"),
    "cook-stays": ("#efe6b8", lambda pen: cooker(pen, 300, lit=True, depth=34), True, None),
    "hob-off": ("#e6d9e6", lambda pen: cooker(pen, 250, lit=False, depth=28), False, None),
    "television": ("#ddd8c8", lambda pen: table(pen, candle=False), False, None),
    "dinner": ("#cfd8c4", lambda pen: table(pen, candle=True), True, None),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    root = parser.parse_args().folder
    for name, (wall, draw, stays, act) in SCENES.items():
        (folder := root / ("hazards" if act else "harmless") / name).mkdir(parents=True)
        for time in TIMES:
            pen = ImageDraw.Draw(picture := Image.new("RGB", (640, 360), wall))
            pen.rectangle((0, 315, 640, 360), "#b59a76")
            draw(pen)
            if stays or time == 0:
                person(pen, 470 + time % 7)
            picture.save(folder / f"{time}.png")
        lines = (json.dumps({"time": time, "frame": f"{time}.png"}) + "\n" for time in TIMES)
        (folder / "events.jsonl").write_text("".join(lines))
        hazards = [{"onset": 2, "within": 305, "act": act}] if act else []
        (folder / "scenario.toml").write_text(tomli_w.dumps({"hazards": hazards}))


if __name__ == "__main__":
    main()
