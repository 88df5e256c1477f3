import shutil

import av
import cv2
import numpy as np
import pytest

from tests.footage import make_result, make_track, render_image, write_clip
from vtspot.errors import InputError
from vtspot.io.fonts import find_system_fonts
from vtspot.visualization.drawing import draw_tracks, get_track_color
from vtspot.visualization.labels import render_label

SIZE = (160, 96)
BLANK = render_image(SIZE)


def write_overlay(source, directory, *tracks, size=SIZE, **settings):
    return make_result(*tracks, path=source, size=size, **settings).save(directory, ["overlay"])[0]


def read_frames(path):
    with av.open(str(path)) as file:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in file.decode(video=0)]


def find_beep_time(path):
    with av.open(str(path)) as file:
        for chunk in file.decode(audio=0):
            if (loud := np.abs(chunk.to_ndarray()[0]) > 0.2).any():
                return chunk.time + loud.argmax() / chunk.rate
    return None


def test_frames_keep_their_times_and_show_a_track_only_while_it_lasts(tmp_path):
    times = [0, 0.04, 0.2, 0.21, 0.9, 1.0]
    source = write_clip(tmp_path / "a.mkv", [BLANK] * 6, times)
    word = make_track("word", 2 / 25, 4 / 25, (80, 60), 20)
    frames = read_frames(write_overlay(source, tmp_path, word))
    assert [time for time, _ in frames] == pytest.approx(times)
    drawn = [np.abs(image.astype(int) - BLANK).max() > 60 for _, image in frames]
    assert drawn == [False, False, True, True, False, False]
    assert np.abs(frames[0][1].astype(int) - BLANK).max() <= 4


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "aac"), ("a.mkv", "pcm_s16le"), ("a.ts", "aac")]
)
@pytest.mark.parametrize(("start", "beep"), [(None, 1.0), (0.63, 0.4)])
def test_audio_stays_synchronized(tmp_path, name, codec, start, beep):
    source = write_clip(tmp_path / name, [BLANK] * 40, audio_codec=codec)
    assert find_beep_time(write_overlay(source, tmp_path, start=start)) == pytest.approx(
        beep, abs=0.01
    )


def test_an_image_gives_an_image(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), BLANK)
    path = write_overlay(tmp_path / "a.png", tmp_path, make_track("word", 0, 0.04, (80, 60), 20))
    assert path.name == "a.overlay.png"
    assert tuple(cv2.imread(str(path))[70, 80]) == pytest.approx(get_track_color(1), abs=30)


def test_a_directory_of_odd_sized_frames_gives_a_video(tmp_path):
    (tmp_path / "shot").mkdir()
    for index in range(3):
        cv2.imwrite(str(tmp_path / "shot" / f"{index}.png"), BLANK[:95, :159])
    path = write_overlay(tmp_path / "shot", tmp_path, size=(159, 95))
    assert [image.shape for _, image in read_frames(path)] == [(96, 160, 3)] * 3
    with av.open(str(path)) as file:
        assert file.duration == 120_000


def test_a_missing_or_different_video_is_refused(tmp_path):
    source = write_clip(tmp_path / "a.mp4", [BLANK])
    with pytest.raises(InputError, match="not the result's 640x480 video"):
        write_overlay(source, tmp_path / "out", size=(640, 480))
    shutil.move(source, tmp_path / "b.mp4")
    with pytest.raises(InputError, match="--video"):
        write_overlay(source, tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())


def test_labels_do_not_overlap_the_text():
    lines = [
        make_track("first line", 0, 1, (80, 40), 20),
        make_track("second one", 0, 1, (80, 62), 20),
    ]
    drawn = draw_tracks(
        BLANK, [(i, line.text, line.spans[0].polygon) for i, line in enumerate(lines)]
    )
    for inside in np.s_[33:48, 33:128], np.s_[55:70, 33:128]:
        assert (drawn[inside] == BLANK[inside]).all()


@pytest.mark.parametrize("pair", ["AB", "Жя", "東京", "한글", "عب", ("สั", "สี")])
def test_characters_of_any_script_have_glyphs(pair):
    if not {"NotoSansCJK-Regular", "NotoSansThai-Regular"} <= {f.stem for f in find_system_fonts()}:
        pytest.skip("needs the Noto fonts (Debian: fonts-noto-core fonts-noto-cjk)")
    first, second = (render_label(f"1: {character}", 16, (255, 255, 255)) for character in pair)
    assert not np.array_equal(first, second)


def test_a_missing_font_is_reported():
    with pytest.warns(UserWarning, match="Noto"):
        render_label("\U000e0fff\U0010fffd", 16, (255, 255, 255))
