#!/usr/bin/env bash
# The recipe of the packaged English models: a teacher, its labels, and two students.
#
#     scripts/train_english.sh PREFIX VECTORS TEXTS WORKDIR [STEP...]
#
# PREFIX-ud-train.conllu and PREFIX-ud-dev.conllu are UD English-EWT 2.16. TEXTS is a folder of
# *.txt.xz, with a paragraph on each line. VECTORS comes from
#
#     python scripts/export_spacy_vectors.py en_core_web_lg VECTORS
#
# It needs the extra "contextual", and resumes if interrupted. Steps can be named, to run those
# that do not depend on each other side by side.
set -euo pipefail
[ $# -ge 4 ] || { echo "usage: $0 PREFIX VECTORS TEXTS WORKDIR [STEP...]" >&2; exit 2; }
prefix=$1 vectors=$2 texts=$3 work=$4 python=${PYTHON:-python3}
scripts=$(dirname "$0")
shift 4
[ $# -gt 0 ] || set -- teacher gold labels graph transition package

train() {
    local name=$1 package=$2
    shift 2
    "$python" -m "$package.train" --train "$prefix-ud-train.conllu" --dev "$prefix-ud-dev.conllu" \
        --outdir "$work/$name" --resume --preset full --update-every 1000 --word-dim 64 "$@"
}

small=(--lstm-dim 160 --extrn "$vectors" --extrn-limit 25000 --no-tune-vectors)
taught=(--silver-words 540000 --silver-min-count 4 --dropout 0.2 --lr 0.002)

for step; do
    case $step in
        teacher)
            train teacher bmstparser --contextual FacebookAI/roberta-base --no-splitter --alter 0 \
                --lstm-dim 250 --hidden 250 --lr 0.002 --epochs 12 ;;
        gold) # from the treebank alone; it splits the raw text, and the graph student starts from it
            train gold bmstparser "${small[@]}" --hidden 128 --lr 0.002 --epochs 30 ;;
        labels)
            "$python" "$scripts/label_text.py" "$texts"/*.txt.xz --parts $(seq 0 11) \
                --splitter "$work/gold/model.bist" --teacher "$work/teacher/model.bist" \
                --outdir "$work/silver" ;;
        graph)
            train en bmstparser --init "$work/gold/model.bist" --splitter-epochs 1 \
                --silver "$work"/silver/silver-*.conllu "${taught[@]}" --epochs 8 ;;
        transition) # with simple features, for speed
            train en-transition barchybrid "${small[@]}" --features simple \
                --silver "$work"/silver/silver-*.conllu "${taught[@]}" --epochs 8 ;;
        package)
            for name in en en-transition; do
                "$python" "$scripts/compact_model.py" "$work/$name/model.bist" \
                    "$scripts/../bist/models/$name.bist"
            done ;;
        *) echo "error: there is no step '$step'" >&2; exit 2 ;;
    esac
done
