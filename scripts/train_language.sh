#!/usr/bin/env bash
# The recipe of a packaged model of one language: a student of `ud`, from nothing.
#
#     scripts/train_language.sh CODE TREEBANKS EWT_PREFIX TEXT WORKDIR [FLAG...]
#
# TREEBANKS and EWT_PREFIX are those of train_ud.sh. TEXT has a paragraph or a sentence on each line.
# The flags are those of `bist distil`, and win. It resumes if interrupted.
set -euo pipefail
shopt -s nullglob
[ $# -ge 5 ] || { echo "usage: $0 CODE TREEBANKS EWT_PREFIX TEXT WORKDIR [FLAG...]" >&2; exit 2; }
code=$1 text=$4 work=$5 python=${PYTHON:-python3} scripts=$(dirname "$0")
[ -d "$work/lists" ] || "$scripts/train_ud.sh" "$2" "$3" "$work" data
shift 5

further=()
for file in "$work/data/$code"_*-related.conllu; do further+=(--related "$file"); done
for file in "$work/lists/$code"_*; do further+=(--word-list "$file"); done

"$python" -m bist distil --teacher ud --language "$code" --text "$text" --line-breaks end \
    --train "$work/data/$code"_*-{learn,more}.conllu --dev "$work/data/$code"_*-choose.conllu \
    "${further[@]}" --words 700000 --silver-min-count 4 --dropout 0.2 --epochs 18 \
    --outdir "$work/$code" "$@"
cp "$work/$code/model.bist" "$scripts/../bist/models/$code.bist"
