import pytest
from hypothesis import given
from hypothesis import strategies as st

from vtspot.datasets import ImageTextDataset, VideoTextDataset
from vtspot.datasets.holdout import split_holdout
from vtspot.errors import UsageError


@given(st.integers(2, 200), st.floats(0.001, 0.999))
def test_holdout_and_rest_partition_the_samples(count, ratio):
    samples = list(range(count))
    rest, held_out = (split_holdout(samples, ratio, test_mode, "") for test_mode in (False, True))
    assert rest and held_out
    assert sorted(rest + held_out) == samples
    assert abs(len(held_out) - ratio * count) <= 1


def test_holdout_is_evenly_spaced():
    assert split_holdout(list(range(25)), 0.05, True, "") == [6, 18]


@pytest.mark.parametrize("dataset_type", [ImageTextDataset, VideoTextDataset])
def test_unresolved_holdout_names_the_remedy(dataset_type):
    with pytest.raises(UsageError, match=r"vtspot\.engine\.Runner"):
        dataset_type(data_root=None)
