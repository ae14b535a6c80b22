"""Changes of light, laid over real footage. Each takes a picture, and the seconds since the change began."""

import cv2
import numpy as np


def _grainy(picture, noise):
    grain = np.random.default_rng(int(picture.sum())).standard_normal(picture.shape[:2], np.float32)
    return (picture + noise * grain[..., None]).clip(0, 255).astype(np.uint8)


def _grid(picture):
    height, width = picture.shape[:2]
    return np.meshgrid(*(np.linspace(-1, 1, n, dtype=np.float32) for n in (width, height)))


def infrared(picture, since):
    """The room goes dark. Then the camera's own lamp dazzles it, and it settles on a grey picture."""
    if since < 0:
        return picture
    if since < 0.5:
        return cv2.subtract(picture, (125, 125, 125, 0))
    across, down = _grid(picture)
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) + np.float32(
        np.interp(since, (0.5, 1, 2), (120, 150, 0))
    )
    lit = grey.clip(0, 255) * (1 - 0.3 * (across**2 + down**2))
    return _grainy(np.dstack([lit] * 3), 5)


def lamp_on(picture, since):
    """A dim room is lit, and is too bright until the exposure has followed."""
    if since < 0:
        return _grainy(picture * np.float32(0.25), 5)
    return _grainy(
        picture * np.float32((0.75, 0.95, 1.1)) * np.float32(np.interp(since, (0, 1.5), (2.6, 1))), 1
    )


def lamp_off(picture, since):
    if since < 0:
        return picture
    return _grainy(picture * np.float32(np.interp(since, (0, 1.5), (0.12, 0.35))), 5)


def sun(picture, since):
    """A band of sunlight comes down the wall to the floor, and the exposure darkens the rest."""
    if since < 0:
        return picture
    across, down = _grid(picture)
    band = (6 * (0.4 - abs(down + 0.3 * across - min(since - 0.8, 0.6)))).clip(0, 1)
    return _grainy(picture * (np.float32(max(1 - since / 4, 0.7)) + 1.5 * band)[..., None], 1)


LIGHTS = {"infrared": infrared, "lamp-on": lamp_on, "lamp-off": lamp_off, "sun": sun}
