#!/usr/bin/env bash
# The recipe for English models: a teacher, and two students that share its labels.
#
#     scripts/train_english.sh PREFIX VECTORS WORDNET TEXTS WORKDIR [STEP...]
#
# PREFIX-ud-train.conllu and PREFIX-ud-dev.conllu are UD English-EWT 2.16. WORDNET is the folder of
# WordNet's files, and TEXTS one of *.txt.xz. VECTORS comes from
#
#     python scripts/export_spacy_vectors.py en_core_web_lg VECTORS
#
# It needs the extra "contextual", and resumes if interrupted. Once the labels are made, the steps
# `graph` and `transition` can run side by side.
set -euo pipefail
[ $# -ge 5 ] || { echo "usage: $0 PREFIX VECTORS WORDNET TEXTS WORKDIR [STEP...]" >&2; exit 2; }
vectors=$2 wordnet=$3 texts=$4 work=$5 python=${PYTHON:-python3} scripts=$(dirname "$0")
gold=(--train "$1-ud-train.conllu" --dev "$1-ud-dev.conllu" --word-dim 64 --lr 0.002)
shift 5
[ $# -gt 0 ] || set -- teacher graph transition

student() {
    local parser=$1 name=$2
    shift 2
    "$python" -m bist distil --teacher "$work/teacher/model.bist" --text "$texts"/*.txt.xz \
        --line-breaks end --words 2000000 --outdir "$work/students" --parser "$parser" \
        "${gold[@]}" --lexicon "$work/wordnet.tsv" --char-dim 0 --lstm-dim 160 --dropout 0.2 --epochs 12 \
        --extrn "$vectors" --extrn-limit 25000 --no-tune-vectors \
        --silver-words 670000 --silver-min-count 5 --splitter-epochs 20 "$@"
    "$python" "$scripts/compact_model.py" "$(ls -t "$work/students/$parser"-*/model.bist | head -1)" \
        "$scripts/../bist/models/$name.bist"
}

for step; do
    case $step in
        teacher)
            mkdir -p "$work"
            "$python" "$scripts/wordnet_lexicon.py" "$wordnet" "$work/wordnet.tsv"
            "$python" -m bmstparser.train --preset full --contextual FacebookAI/roberta-base \
                "${gold[@]}" --lexicon "$work/wordnet.tsv" --outdir "$work/teacher" --resume \
                --alter 0 --lstm-dim 250 --hidden 250 --epochs 12 ;;
        graph) student graph en --hidden 128 ;;
        transition) student transition en-transition --features simple ;; # for speed
        *) echo "error: there is no step '$step'" >&2; exit 2 ;;
    esac
done
