import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mmdet.models.data_preprocessors import TrackDataPreprocessor
from mmengine.dataset import pseudo_collate

from tests.prepared_data import write_bar_images, write_bar_video
from vtspot.datasets import ImageTextDataset, VideoTextDataset
from vtspot.datasets.transforms import LoadClip, PackClipInputs, PseudoClip
from vtspot.datasets.videos import sample_clip
from vtspot.errors import InputError


@given(st.data(), st.integers(1, 60), st.integers(1, 9), st.integers(0, 2**31))
def test_clip_is_evenly_spaced_within_its_video(data, frame_count, length, seed):
    np.random.seed(seed)
    first = data.draw(st.integers(0, frame_count - 1))
    clip = sample_clip(first, frame_count, length, max_interval=5)
    assert len(clip) == length
    assert clip[0] >= 0
    assert clip[-1] < frame_count
    assert clip[0] == first or (clip[0] < first and clip[-1] == frame_count - 1)
    intervals = set(np.diff(clip[:frame_count]))
    assert len(intervals) <= 1
    assert intervals <= {1, 2, 3, 4, 5}


def test_every_interval_is_sampled():
    np.random.seed(0)
    assert {sample_clip(0, 100, 2, 5)[1] for _ in range(60)} == {1, 2, 3, 4, 5}


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    directory = tmp_path_factory.mktemp("split")
    write_bar_video(directory, "long", 12, hidden=[4, 5])
    write_bar_video(directory, "short", 2)
    write_bar_images(directory, 2)
    return str(directory)


def test_clips_stay_in_one_video_with_each_frame_s_annotations(split):
    dataset = VideoTextDataset(split, clip_length=3, pipeline=[LoadClip(), PackClipInputs()])
    assert len(dataset) == 14
    empty_frame_count = 0
    for index in range(len(dataset)):
        item = dataset[index]
        assert item["inputs"].shape == (3, 3, 64, 96)
        for pixels, frame in zip(item["inputs"], item["data_samples"].video_data_samples):
            words, bright = frame.gt_instances, np.flatnonzero(pixels[0, 30] > 128)
            empty_frame_count += not len(words)
            assert words.bboxes[:, 0].tolist() == bright[:1].tolist()
            assert words.texts == ["long" if index < 12 else "short"] * len(words)
            assert words.instances_ids.tolist() == [0] * len(words)
    assert empty_frame_count


def test_real_and_pseudo_clips_share_a_batch(split):
    real = VideoTextDataset(split, max_interval=1, pipeline=[LoadClip(), PackClipInputs()])
    pseudo = ImageTextDataset(
        data_root=split, pipeline=[LoadClip(), PseudoClip(), PackClipInputs()]
    )
    batch = TrackDataPreprocessor()(pseudo_collate([real[0], pseudo[1]]), training=True)
    assert batch["inputs"].shape == (2, 2, 3, 64, 96)
    assert [clip[1].gt_instances.texts for clip in batch["data_samples"]] == [["long"], ["bar"]]


def test_unlabeled_video_is_refused_in_training_only(split, monkeypatch):
    monkeypatch.setattr("vtspot.io.prepared.Sample.is_labeled", False)
    assert len(VideoTextDataset(split, test_mode=True)) == 2
    with pytest.raises(InputError, match="video long has no annotations"):
        VideoTextDataset(split)


def test_testing_takes_whole_videos(split):
    dataset = VideoTextDataset(split, test_mode=True)
    videos = [dataset[index] for index in range(len(dataset))]
    assert [(video.name, len(video.frames)) for video in videos] == [("long", 12), ("short", 2)]


@pytest.mark.parametrize("dataset_type", [ImageTextDataset, VideoTextDataset])
def test_unprepared_directory_error_names_the_command(tmp_path, dataset_type):
    with pytest.raises(InputError, match="vtspot convert"):
        dataset_type(data_root=str(tmp_path))


def test_images_saved_by_a_windows_editor_read_the_same(split, tmp_path):
    text = Path(split, "annotations.json").read_text().replace("bar", "bär")
    (tmp_path / "annotations.json").write_text(text, "utf-8-sig", newline="\r\n")
    dataset = ImageTextDataset(data_root=str(tmp_path))
    assert [dataset[index]["instances"][0]["text"] for index in range(2)] == ["bär", "bär"]


@pytest.mark.parametrize("polygon", [[0, 0, 9, 0], [0, 0, 9, 0, 9], [0, 0, 9, 0, 9, None]])
def test_malformed_polygon_is_named_before_training(tmp_path, polygon):
    entry = dict(img_path="a.jpg", instances=[dict(polygon=polygon)])
    (tmp_path / "annotations.json").write_text(json.dumps(dict(data_list=[entry])))
    with pytest.raises(InputError, match=r"annotations\.json: a\.jpg, object 1"):
        ImageTextDataset(data_root=str(tmp_path))
