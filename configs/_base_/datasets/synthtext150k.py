"""SynthText-150k: straight and curved synthetic words in two parts, for training only."""

synthtext150k_part1_train = dict(
    type="ImageTextDataset", data_root="data/synthtext150k/part1", pipeline=None
)
synthtext150k_part2_train = dict(synthtext150k_part1_train, data_root="data/synthtext150k/part2")
