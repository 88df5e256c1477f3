"""Converting a decoded frame of any colour space to 8-bit SDR."""

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace

from . import hdr

# The matrix coefficients of ITU-T H.273.
_BT709, _BT601, _YCGCO, _BT2020, _BT2020_CONSTANT_LUMINANCE, _ICTCP = 1, 5, 8, 9, 10, 14
#: The matrices that swscale converts: RGB, BT.709, FCC, BT.601 twice, SMPTE 240M and BT.2020.
_SWSCALE_MATRICES = (0, 1, 4, 5, 6, 7, 9)
_LIMITED_RANGE_OFFSETS = np.array([16, 128, 128], np.float32)
_LIMITED_RANGE_SCALES = np.array([219, 224, 224], np.float32)
_BT2020_LUMA_WEIGHTS = np.array([0.2627, 0.6780, 0.0593], np.float32)
_YCGCO_TO_RGB = np.array([[1, -1, 1], [1, 1, 0], [1, -1, -1]])
# ITU-R BT.2100, tables 6 and 7.
_LMS_TO_RGB = np.linalg.inv(np.array([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]) / 4096)
_LMS_TO_ICTCP: dict[int, np.ndarray] = {
    hdr.PQ: np.array([[2048, 2048, 0], [6610, -13613, 7003], [17933, -17390, -543]]) / 4096,
    hdr.HLG: np.array([[2048, 2048, 0], [3625, -7465, 3840], [9500, -9212, -288]]) / 4096,
}


class ColorConverter:
    """Converts one frame on demand.

    It changes the frame's matrix tag to one that swscale accepts.
    """

    def __init__(self, frame: av.VideoFrame) -> None:
        self.frame = frame
        self.matrix = frame.colorspace
        self.hdr_transfer = frame.color_trc if frame.color_trc in (hdr.PQ, hdr.HLG) else None
        self.is_full_range = frame.color_range == ColorRange.JPEG
        if self.matrix not in _SWSCALE_MATRICES and not frame.format.is_rgb:
            frame.colorspace = self._guess_matrix()

    def to_bgr(self) -> np.ndarray:
        """Return BGR pixels (H, W, 3)."""
        is_wide_gamut = self.frame.color_primaries != ColorPrimaries.BT709
        if self.matrix == _ICTCP:
            light = _decode_ictcp(self._get_components(), self.hdr_transfer or hdr.PQ)
            return cv2.cvtColor(hdr.encode_light(light, is_wide_gamut), cv2.COLOR_RGB2BGR)
        if self.matrix == _YCGCO:
            signal = _quantize(cv2.transform(self._get_components(), _YCGCO_TO_RGB))
        elif self.matrix == _BT2020_CONSTANT_LUMINANCE:
            signal = _quantize(_decode_constant_luminance(self._get_components()))
        elif self.hdr_transfer:
            signal = self.frame.to_ndarray(format="rgb48le", threads=1)
        else:
            return self.frame.to_ndarray(format="bgr24", threads=1)
        if self.hdr_transfer:
            rgb = hdr.tone_map(signal, self.hdr_transfer, is_wide_gamut)
        else:
            rgb = cv2.convertScaleAbs(signal, alpha=1 / 257)
        return cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)

    def to_planes(self) -> list[np.ndarray]:
        """Return 8-bit 4:2:0 planes. For most video they are views of the decoder's buffers."""
        frame = self.frame
        if frame.format.name not in ("yuv420p", "yuvj420p"):
            matrix = Colorspace.ITU601 if frame.format.is_rgb else None
            frame = frame.reformat(format="yuv420p", dst_colorspace=matrix, threads=1)
        planes = []
        for plane in frame.planes:
            rows = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
            planes.append(rows[: plane.height, : plane.width])
        if self.hdr_transfer:
            table = hdr.get_luma_table(self.hdr_transfer, frame.color_range == ColorRange.JPEG)
            planes[0] = cv2.LUT(planes[0], table)
        return planes

    def _guess_matrix(self) -> int:
        """Return the matrix that players assume for an untagged frame."""
        if self.hdr_transfer or self.frame.color_primaries == ColorPrimaries.BT2020:
            return _BT2020
        is_hd = self.frame.width >= 1280 or self.frame.height > 576
        return _BT709 if is_hd else _BT601

    def _get_components(self) -> np.ndarray:
        """Return float32 (H, W, 3): luma from 0 to 1, and two chroma values from -0.5 to 0.5."""
        source_range = ColorRange.JPEG if self.is_full_range else ColorRange.MPEG
        codes = self.frame.to_ndarray(
            format="yuv444p16le",
            src_color_range=source_range,
            dst_color_range=ColorRange.MPEG,
            channel_last=True,
            threads=1,
        )
        return (codes.astype(np.float32) / 256 - _LIMITED_RANGE_OFFSETS) / _LIMITED_RANGE_SCALES


def _quantize(signal: np.ndarray) -> np.ndarray:
    return np.rint(np.clip(signal, 0, 1) * 65535).astype(np.uint16)


def _decode_ictcp(components: np.ndarray, transfer: int) -> np.ndarray:
    """Return linear BT.2020 RGB."""
    lms_signal = cv2.transform(components, np.linalg.inv(_LMS_TO_ICTCP[transfer]))
    return cv2.transform(hdr.decode_signal(lms_signal, transfer), _LMS_TO_RGB)


def _decode_constant_luminance(components: np.ndarray) -> np.ndarray:
    """Return the RGB signal (ITU-R BT.2020, table 4)."""
    luma, blue_difference, red_difference = cv2.split(components)
    blue = luma + blue_difference * np.where(blue_difference <= 0, 1.9404, 1.5816)
    red = luma + red_difference * np.where(red_difference <= 0, 1.7184, 0.9936)
    red_weight, green_weight, blue_weight = _BT2020_LUMA_WEIGHTS
    green_light = _invert_oetf(luma) - red_weight * _invert_oetf(red)
    green_light = (green_light - blue_weight * _invert_oetf(blue)) / green_weight
    return np.dstack([red, _apply_oetf(green_light), blue])


def _apply_oetf(light: np.ndarray) -> np.ndarray:
    light = np.maximum(light, 0)
    return np.where(light < 0.018, 4.5 * light, 1.099 * light**0.45 - 0.099)


def _invert_oetf(signal: np.ndarray) -> np.ndarray:
    signal = np.maximum(signal, 0)
    return np.where(signal < 0.081, signal / 4.5, ((signal + 0.099) / 1.099) ** (1 / 0.45))
