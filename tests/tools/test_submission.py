import json
import zipfile
from itertools import islice

from tests.io.test_sources import encode_video
from vtspot.cli import main
from vtspot.io.annotations import read_annotations
from vtspot.synthesis import Chance, Materials, SceneOptions, Vocabulary, render_scene


def test_unlabeled_videos_go_through_the_test_tool_to_a_submission(tool, tmp_path):
    options = SceneOptions((512, 288), frames=32, signs=(3, 3), text_height=(24, 32), curved=0)
    scene = render_scene(Chance(0), Materials(vocabulary=Vocabulary(plain=True)), options)
    encode_video(tmp_path / "Video_11_4_1.mp4", [image for image, _ in islice(scene, 3)])
    split, results, archive = (str(tmp_path / name) for name in ("split", "results", "a.zip"))

    assert main(["convert", str(tmp_path), "--unlabeled", "-o", split]) == 0
    tool("test.py", "transdetr-nano", "--data", split, "--out-dir", results, "--work-dir", tmp_path)
    assert main(["convert", results, "-o", archive, "--submission", "icdar2015-video"]) == 0

    assert not any("/" in key for key in json.loads((tmp_path / "scores.json").read_text()))
    assert zipfile.ZipFile(archive).namelist() == ["res_video_11.xml", "res_video_11.txt"]
    submission = read_annotations(archive)["video_11"]
    assert submission.source.frame_count == 3
    assert submission.tracks and all(track.text for track in submission.tracks)
