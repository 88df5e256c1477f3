#!/usr/bin/env bash
# Train the nano models from nothing, replace their weights in vtspot/weights, and score them.
# Run it from the repository's root. Run again, it goes on where it stopped.
set -euo pipefail

lists=data/shipped/word_lists
if [ ! -f "$lists/signs.txt" ]; then
    echo "$0 needs the backgrounds and word lists that tools/prepare_training_data.py writes." >&2
    exit 2
fi

synth() {
    local directory=data/$1
    shift
    if [ ! -d "$directory" ]; then
        rm -rf "$directory.partial"
        vtspot synth "$@" -o "$directory.partial" --split "${directory##*/}" --plain --text-height 14 40 \
            --backgrounds data/shipped/backgrounds --words "$lists"/{usual,names}.txt
        mv "$directory.partial" "$directory"
    fi
}

train() {
    python tools/train.py "$1" --resume
    local name
    name=$(basename "$1" .py)
    python tools/export.py "$1" "$(cat "work_dirs/$name/last_checkpoint")" \
        "vtspot/weights/$name.safetensors" --half
}

synth synth_images/train images --count 12000 --size 384x256 --signs 6 12 --curved 0.6
synth synth_video/train videos --count 1200 --size 384x256 --signs 3 9 --frames 10
synth synth_images/test images --count 500 --size 512x288 --signs 1 4 --curved 1
synth synth_video/test videos --count 50 --size 512x288 --signs 1 4

train configs/nano/train/nano-pretrain.py
for name in testr-nano transdetr-nano; do
    train $name
    python tools/test.py $name
done
