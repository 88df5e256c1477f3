"""Colour conversion. The code values are zimg's, for the colour RGB (180, 60, 40)."""

import av
import numpy as np
import pytest

from vtspot.io.sources import open_source

EXPECTED_BGR = (40, 60, 180)
PQ, HLG = 16, 18


def decode_solid_frame(directory, codes, size=(32, 32), **tags):
    """Return the frame of a lossless video with the 10-bit limited-range `codes`."""
    frame = av.VideoFrame(*size, "yuv420p10le")
    for plane, code in zip(frame.planes, codes):
        plane.update(np.full(plane.buffer_size // 2, code, np.uint16))
    with av.open(str(directory / "solid.mkv"), "w") as output:
        stream = output.add_stream("ffv1", 25, width=size[0], height=size[1], pix_fmt="yuv420p10le")
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
            setattr(frame, name, value)
        output.mux(stream.encode(frame) + stream.encode())
    [decoded] = open_source(directory / "solid.mkv")
    return decoded


@pytest.mark.parametrize(
    ("codes", "size", "tags"),
    [
        pytest.param((353, 429, 726), (1280, 720), {}, id="untagged HD"),
        pytest.param((386, 406, 729), (720, 576), {}, id="untagged SD"),
        pytest.param((386, 406, 729), (1280, 720), dict(colorspace=6), id="HD tagged BT.601"),
        pytest.param((356, 426, 752), (32, 32), dict(colorspace=8), id="YCgCo"),
        pytest.param((374, 418, 726), (32, 32), dict(colorspace=9), id="BT.2020"),
        pytest.param((424, 394, 777), (32, 32), dict(colorspace=10), id="constant luminance"),
    ],
)
def test_sdr_matrix(tmp_path, codes, size, tags):
    frame = decode_solid_frame(tmp_path, codes, size, **tags)
    assert frame.image[8, 8].tolist() == pytest.approx(EXPECTED_BGR, abs=3)
    assert int(frame.luma[8, 8]) == pytest.approx(codes[0] / 4, abs=1)


@pytest.mark.parametrize(
    ("codes", "matrix", "transfer"),
    [
        pytest.param((367, 459, 578), 9, PQ, id="PQ"),
        pytest.param((356, 437, 628), 9, HLG, id="HLG"),
        pytest.param((390, 436, 690), 14, PQ, id="ICtCp"),
    ],
)
def test_hdr_is_converted_to_bt709(tmp_path, codes, matrix, transfer):
    tags = dict(colorspace=matrix, color_trc=transfer, color_primaries=9)
    frame = decode_solid_frame(tmp_path, codes, **tags)
    assert frame.image[8, 8].tolist() == pytest.approx(EXPECTED_BGR, abs=4)


# ITU-R BT.2408 puts reference white, the level of graphics, at 58% in PQ and 75% in HLG.
@pytest.mark.parametrize(("transfer", "reference_level"), [(PQ, 0.58), (HLG, 0.75)])
def test_hdr_white_is_bright_and_highlights_are_not_clipped(tmp_path, transfer, reference_level):
    tags = dict(colorspace=9, color_trc=transfer, color_primaries=9)
    black, white, highlight = (
        decode_solid_frame(tmp_path, (round(64 + 876 * level), 512, 512), **tags)
        for level in (0, reference_level, reference_level + 0.15)
    )
    assert black.image.max() <= 2 and 220 < white.image.min() < highlight.image.min() < 255
    assert black.luma.max() == 16 and 200 < white.luma.min() < highlight.luma.min()


def test_luma_needs_no_bgr_conversion(tmp_path, monkeypatch):
    monkeypatch.delattr("vtspot.io.sources.color.ColorConverter.to_bgr")
    frame = decode_solid_frame(tmp_path, (400, 512, 512))
    assert np.array_equal(frame.crop_region(4, 8, 20, 16).luma, np.full((8, 16), 100))
