#!/usr/bin/env bash
# Test in several processes. It reads the same variables as dist_train.sh.
set -euo pipefail
usage="usage: $0 CONFIG CHECKPOINT PROCESSES [options of test.py]"

exec "${PYTHON:-python}" -m torch.distributed.run \
    --nnodes "${NNODES:-1}" --node-rank "${NODE_RANK:-0}" --nproc-per-node "${3:?$usage}" \
    --master-addr "${MASTER_ADDR:-127.0.0.1}" --master-port "${PORT:-29500}" \
    "$(dirname "$0")/test.py" "$1" "$2" --launcher pytorch "${@:4}"
