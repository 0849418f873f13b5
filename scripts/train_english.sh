#!/usr/bin/env bash
# The recipe of the packaged English models. It resumes if interrupted.
#
#     scripts/train_english.sh PREFIX VECTORS WORKDIR
#
# PREFIX-ud-train.conllu and PREFIX-ud-dev.conllu are UD English-EWT 2.16. VECTORS comes from
#
#     python scripts/export_spacy_vectors.py en_core_web_lg VECTORS
set -euo pipefail
[ $# -eq 3 ] || { echo "usage: $0 PREFIX VECTORS WORKDIR" >&2; exit 2; }
prefix=$1 vectors=$2 work=$3 python=${PYTHON:-python3}
scripts=$(dirname "$0")

train() {
    local name=$1 package=$2
    shift 2
    "$python" -m "$package.train" --train "$prefix-ud-train.conllu" --dev "$prefix-ud-dev.conllu" \
        --outdir "$work/$name" --resume --preset modern --update-every 1000 --lstm-dim 160 \
        --word-dim 64 --extrn "$vectors" --extrn-limit 25000 --no-tune-vectors "$@"
    "$python" "$scripts/compact_model.py" "$work/$name/model.bist" "$scripts/../bist/models/$name.bist"
}

train en bmstparser --hidden 128 --lr 0.002 --epochs 30
train en-transition barchybrid --features simple --lr 0.003 --epochs 25
