#!/usr/bin/env bash
# The recipe of the English models: a teacher, and two students that share its labels.
#
#     scripts/train_english.sh PREFIX WORDNET TEXTS WORKDIR [STEP...]
#
# PREFIX-ud-train.conllu and PREFIX-ud-dev.conllu are UD English-EWT 2.16. WORDNET is the folder of
# WordNet's files, and TEXTS one of *.txt.xz. It needs the extra "ud", and spaCy's en_core_web_lg for
# the vectors. It starts from nothing, and resumes if interrupted.
set -euo pipefail
[ $# -ge 4 ] || { echo "usage: $0 PREFIX WORDNET TEXTS WORKDIR [STEP...]" >&2; exit 2; }
wordnet=$2 texts=$3 work=$4 python=${PYTHON:-python3} scripts=$(dirname "$0")
gold=(--train "$1-ud-train.conllu" --dev "$1-ud-dev.conllu")
shift 4
[ $# -gt 0 ] || set -- teacher text graph transition

mkdir -p "$work"
[ -e "$work/wordnet.tsv" ] || "$python" "$scripts/wordnet_lexicon.py" "$wordnet" "$work/wordnet.tsv"
[ -e "$work/en.vec" ] || "$python" "$scripts/export_spacy_vectors.py" en_core_web_lg "$work/en.vec"

learn() { # PARSER FLAG...
    "$python" -m bist distil --teacher "$work/teacher/model.bist" --jobs 2 \
        --text "$work/doubtful.txt" --input-format lines --outdir "$work/students" "${gold[@]}" \
        --lexicon "$work/wordnet.tsv" --silver-words 800000 --silver-min-count 8 \
        --dropout 0.2 --parser "$@"
}

student() { # PARSER NAME FLAG...
    local parser=$1 name=$2
    if [ ! -e "$work/taught-$name.bist" ]; then
        learn "$parser" --words 1600000 --epochs 20 --splitter-epochs 36 --lstm-dim 160 --hidden 128 \
            --word-dim 64 --affix-dim 0 --extrn "$work/en.vec" --extrn-limit 25000 --no-tune-vectors "${@:3}"
        cp "$work/students/model.bist" "$work/taught-$name.bist"
    fi
    # A mix that favours the treebank undoes some of the teacher's own mistakes.
    learn "$parser" --init "$work/taught-$name.bist" --words 30000 --lr 0.0004 --epochs 2 \
        --splitter-epochs 1
    cp "$work/students/model.bist" "$scripts/../bist/models/$name.bist"
}

for step; do
    case $step in
        teacher)
            "$python" -m bist train "${gold[@]}" --outdir "$work/teacher" --resume \
                --contextual FacebookAI/roberta-base --contextual-layers 5-8 \
                --lexicon "$work/wordnet.tsv" --word-dim 64 --lr 0.002 --char-dim 0 --alter 0 \
                --lstm-dim 200 --hidden 200 --epochs 10 --splitter-epochs 1 ;;
        text) # the teacher is slow, so it gets the sentences that a small model is least sure of
            "$python" -m bist train "${gold[@]}" --outdir "$work/small" --resume --epochs 4
            xzcat "$texts"/*.txt.xz | "$python" -m bist parse --model "$work/small/model.bist" \
                --input-format text --line-breaks end --confidence --output "$work/pool.conllu"
            "$python" -m bist least-sure "$work/pool.conllu" --count 72000 --max-words 60 |
                sed -n 's/^# text = //p' > "$work/doubtful.txt" ;;
        graph) student graph en ;;
        transition) student transition en-transition --features simple ;;
        *) echo "error: there is no step '$step'" >&2; exit 2 ;;
    esac
done
