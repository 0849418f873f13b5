#!/usr/bin/env bash
# The recipe of the packaged model `ud`. It needs the extra "contextual", and resumes if interrupted.
#
#     scripts/train_ud.sh TREEBANKS EWT_PREFIX WORKDIR
#
# TREEBANKS holds PREFIX-learn.conllu.xz and PREFIX-choose.conllu.xz for each treebank of the
# model's card. EWT_PREFIX-ud-train.conllu and EWT_PREFIX-ud-dev.conllu are UD English-EWT 2.16.
set -euo pipefail
[ $# -eq 3 ] || { echo "usage: $0 TREEBANKS EWT_PREFIX WORKDIR" >&2; exit 2; }
work=$3 python=${PYTHON:-python3} scripts=$(dirname "$0")

"$python" "$scripts/gather_ud.py" "$1" "$2" "$work/data"
"$python" -m bmstparser.train --preset full --contextual FacebookAI/xlm-roberta-base \
    --train "$work"/data/*-learn.conllu.xz --dev "$work"/data/*-choose.conllu.xz \
    --outdir "$work/run" --resume --no-xpos --alter 0 --char-dim 0 --word-dim 32 \
    --word-limit 50000 --lstm-dim 192 --hidden 192 --dropout 0.2 --lr 0.0025 \
    --update-every 1200 --epochs 6 --splitter-dim 80 --splitter-epochs 6
"$python" "$scripts/compact_model.py" "$work/run/model.bist" "$scripts/../bist/models/ud.bist"
