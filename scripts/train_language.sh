#!/usr/bin/env bash
# The recipe of a packaged model of one language: a student of `ud`, from nothing.
#
#     scripts/train_language.sh CODE TREEBANKS TEXTS WORKDIR [FLAG...]
#
# TREEBANKS is that of train_ud.sh, and gather_language.py describes TEXTS. It needs the extra "ud"
# and spaCy, and for Japanese what japanese.py names. The flags are those of `bist distil`, and win.
# It resumes if interrupted.
set -euo pipefail
shopt -s nullglob
[ $# -ge 4 ] || { echo "usage: $0 CODE TREEBANKS TEXTS WORKDIR [FLAG...]" >&2; exit 2; }
code=$1 work=$4/$1 python=${PYTHON:-python3} scripts=$(dirname "$0")
"$python" "$scripts/gather_language.py" "$code" "$2" "$3" "$work/data"
"$python" "$scripts/word_lists.py" "$work/lists" "$code"

# Labelled text fills the treebanks up to 450,000 words. With no text, the teacher gives little but
# its vectors.
gold=$(cat "$work"/data/*-{train,related}.conllu | grep -cE $'^[0-9]+\t')
words=$((gold < 50000 ? 400000 : 450000 - gold))
[ -e "$3/$code.txt.xz" ] || words=200
shift 4
# These stay furthest behind their teacher.
case $code in de | es | nl) set -- --words 550000 --epochs 13 "$@" ;; esac

further=()
for file in "$work"/data/*-related.conllu; do further+=(--related "$file"); done
for file in "$work"/lists/*; do further+=(--word-list "$file"); done

"$python" -m bist distil --teacher ud --language "$code" --text "$work/data/text.txt" \
    --line-breaks end --words "$words" --train "$work"/data/*-train.conllu \
    --dev "$work"/data/*-dev.conllu "${further[@]}" --epochs 11 --outdir "$work/student" "$@"
cp "$work/student/model.bist" "$scripts/../bist/models/$code.bist"
