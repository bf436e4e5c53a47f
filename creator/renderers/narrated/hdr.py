"""The conversion of an HDR clip's colours to those of an ordinary screen.

PyAV's FFmpeg has no `zscale`, so the conversion is worked out here for a grid of colours, which `haldclut` applies.
"""

import math
from collections.abc import Sequence
from functools import cache
from itertools import product

import av

_PQ = 16
_HLG = 18
TRANSFERS = (_PQ, _HLG)
"""The values of a frame's `color_trc` that mean HDR."""
_LEVEL = 6
"""A Hald table of level 6 has 36 steps for each of red, green and blue."""
_WHITE_NITS = 203
"""ITU-R BT.2408 puts white paper at this brightness."""
_KNEE = 0.6
"""Light up to this share of white is kept as it is. All that is brighter is squeezed into the rest."""
_LUMA_2020 = (0.2627, 0.678, 0.0593)
_FROM_2020_TO_709 = ((1.6605, -0.5876, -0.0728), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1187))


def colour_table(transfer: int) -> av.VideoFrame:
    side = _LEVEL**3
    return av.VideoFrame.from_bytes(_table_as_rgba(transfer), side, side)


@cache
def _table_as_rgba(transfer: int) -> bytes:
    steps = _LEVEL**2
    curve = _pq_nits if transfer == _PQ else _hlg_scene_light
    levels = [curve(step / (steps - 1)) for step in range(steps)]
    table = bytearray()
    for blue, green, red in product(levels, repeat=3):
        nits = (red, green, blue) if transfer == _PQ else _hlg_nits((red, green, blue))
        table += bytes([*_on_ordinary_screen(nits), 255])
    return bytes(table)


def _pq_nits(signal: float) -> float:
    """Apply the curve of SMPTE ST 2084."""
    power = signal ** (1 / 78.84375)
    return float(10_000 * (max(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578))


def _hlg_scene_light(signal: float) -> float:
    """Apply the curve of ITU-R BT.2100."""
    if signal <= 0.5:
        return signal**2 / 3
    return (math.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12


def _hlg_nits(scene: Sequence[float]) -> Sequence[float]:
    """Return what a screen of 1,000 nits makes of the scene's light."""
    gain = 1000 * _weighted(_LUMA_2020, scene) ** 0.2
    return [gain * light for light in scene]


def _on_ordinary_screen(nits: Sequence[float]) -> list[int]:
    light = [max(0, _weighted(row, nits)) / _WHITE_NITS for row in _FROM_2020_TO_709]
    brightest = max(light)
    if brightest > _KNEE:
        # All three are scaled alike, which keeps the hue.
        excess = (brightest - _KNEE) / (1 - _KNEE)
        squeezed = _KNEE + (1 - _KNEE) * excess / (1 + excess)
        light = [part * squeezed / brightest for part in light]
    return [round(255 * part ** (1 / 2.4)) for part in light]


def _weighted(weights: Sequence[float], colour: Sequence[float]) -> float:
    return weights[0] * colour[0] + weights[1] * colour[1] + weights[2] * colour[2]
