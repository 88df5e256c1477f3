#!/usr/bin/env bash
# Train in several processes: one for each GPU, or on the CPU where there is none.
# NNODES, NODE_RANK, MASTER_ADDR and PORT spread a run over several machines.
set -euo pipefail
usage="usage: $0 CONFIG PROCESSES [options of train.py]"

exec "${PYTHON:-python}" -m torch.distributed.run \
    --nnodes "${NNODES:-1}" --node-rank "${NODE_RANK:-0}" --nproc-per-node "${2:?$usage}" \
    --master-addr "${MASTER_ADDR:-127.0.0.1}" --master-port "${PORT:-29500}" \
    "$(dirname "$0")/train.py" "$1" --launcher pytorch "${@:3}"
