"""The transfer functions of ITU-R BT.2100, and tone mapping to SDR.

Linear light is in units of HDR reference white, 203 cd/m² (ITU-R BT.2408).
"""

from functools import cache

import cv2
import numpy as np
from av.video.reformatter import ColorTrc

PQ, HLG = ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67
_REFERENCE_WHITE = 203.0
_DISPLAY_GAMMA = 2.4
#: Light up to this level is kept, and brighter light is compressed into the rest of the range.
_KNEE = 0.5
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
_MAX_CODE = 65535
#: The uint16 code of reference white. Light above 8 times that level is clipped.
_WHITE_CODE = 8192


def tone_map(signal: np.ndarray, transfer: int, is_wide_gamut: bool) -> np.ndarray:
    """Return uint8 BT.709 RGB (H, W, 3) for the uint16 RGB `signal` with a PQ or HLG `transfer`."""
    return _encode_codes(cv2.LUT(signal, _get_light_table(transfer)), is_wide_gamut)


def encode_light(light: np.ndarray, is_wide_gamut: bool) -> np.ndarray:
    """Return uint8 BT.709 RGB (H, W, 3) for floating-point linear RGB `light`."""
    return _encode_codes(_quantize_light(light), is_wide_gamut)


def decode_signal(signal: np.ndarray, transfer: int) -> np.ndarray:
    """Return the display light of a PQ or HLG `signal` from 0 to 1."""
    signal = np.clip(signal, 0, 1)
    if transfer == PQ:
        power = signal ** (1 / 78.84375)
        ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        return ratio ** (1 / 0.1593017578125) * (10000 / _REFERENCE_WHITE)
    highlights = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene_light = np.where(signal <= 0.5, signal**2 / 3, highlights)
    # The system gamma of a 1000 cd/m² display, applied to each channel instead of to luminance.
    return scene_light**1.2 * (1000 / _REFERENCE_WHITE)


@cache
def get_luma_table(transfer: int, is_full_range: bool) -> np.ndarray:
    """Return the lookup table (256,) that tone-maps an 8-bit luma plane."""
    black, white = (0, 255) if is_full_range else (16, 235)
    signal = (np.arange(256, dtype=np.float32) - black) / (white - black)
    gray = encode_light(decode_signal(signal, transfer)[None], is_wide_gamut=False)[0]
    return np.rint(black + gray / 255 * (white - black)).astype(np.uint8)


def _quantize_light(light: np.ndarray) -> np.ndarray:
    # In integers, each curve is one table lookup.
    return np.rint(np.clip(light * _WHITE_CODE, 0, _MAX_CODE)).astype(np.uint16)


def _encode_codes(light_codes: np.ndarray, is_wide_gamut: bool) -> np.ndarray:
    if is_wide_gamut:
        light_codes = cv2.transform(light_codes, _BT2020_TO_BT709)
    return cv2.LUT(light_codes, _get_tone_table())


@cache
def _get_light_table(transfer: int) -> np.ndarray:
    return _quantize_light(decode_signal(np.arange(_MAX_CODE + 1) / _MAX_CODE, transfer))


@cache
def _get_tone_table() -> np.ndarray:
    light = np.arange(_MAX_CODE + 1) / _WHITE_CODE
    # Above the knee this is the Reinhard curve, joined with a continuous slope.
    excess = np.maximum(light - _KNEE, 0)
    light -= excess**2 / (excess + 1 - _KNEE)
    return np.rint(255 * light ** (1 / _DISPLAY_GAMMA)).astype(np.uint8)
