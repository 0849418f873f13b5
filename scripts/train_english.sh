#!/usr/bin/env bash
# The recipe of the English models: a teacher, and two students that share its labels.
#
#     scripts/train_english.sh PREFIX WORDNET TEXTS WORKDIR [STEP...]
#
# PREFIX-ud-train.conllu and PREFIX-ud-dev.conllu are UD English-EWT 2.16. WORDNET is the folder of
# WordNet's files, and TEXTS one of *.txt.xz. The students go on from the models of commit 868041e,
# where this script is the recipe of those; so run it in a clone.
#
# It needs the extras "contextual" and "onnx", and resumes if interrupted. The first three steps can
# run side by side, and so can the last two once the labels are made.
set -euo pipefail
[ $# -ge 4 ] || { echo "usage: $0 PREFIX WORDNET TEXTS WORKDIR [STEP...]" >&2; exit 2; }
wordnet=$2 texts=$3 work=$4 python=${PYTHON:-python3} scripts=$(dirname "$0")
gold=(--train "$1-ud-train.conllu" --dev "$1-ud-dev.conllu")
shift 4
[ $# -gt 0 ] || set -- teacher splitter text graph transition

mkdir -p "$work"
[ -e "$work/wordnet.tsv" ] || "$python" "$scripts/wordnet_lexicon.py" "$wordnet" "$work/wordnet.tsv"
for name in en en-transition; do
    [ -s "$work/old-$name.bist" ] ||
        git -C "$scripts" show "868041e:bist/models/$name.bist" > "$work/old-$name.bist"
done

renew() {
    [ -e "$2" ] || "$python" "$scripts/renew_model.py" "$1" "$2" "$work/splitter/model.bist"
}

learn() { # PARSER START FLAG...
    "$python" -m bist distil --teacher "$work/teacher.bist" --engine onnx-int8 --jobs 2 \
        --text "$work/doubtful.txt" --input-format lines --outdir "$work/students" "${gold[@]}" \
        --lexicon "$work/wordnet.tsv" --silver-words 800000 --silver-min-count 8 \
        --dropout 0.2 --splitter-epochs 1 --parser "$1" --init "${@:2}"
}

newest() { ls -t "$work/students/$1"-*/model.bist | head -1; }

student() {
    local parser=$1 name=$2
    renew "$work/teacher/model.bist" "$work/teacher.bist"
    renew "$work/old-$name.bist" "$work/start-$name.bist"
    if [ ! -e "$work/taught-$name.bist" ]; then
        learn "$parser" "$work/start-$name.bist" --words 1600000 --lr 0.0015 --epochs 10
        cp "$(newest "$parser")" "$work/taught-$name.bist"
    fi
    # A mix that favours the treebank undoes some of the teacher's own mistakes.
    learn "$parser" "$work/taught-$name.bist" --words 30000 --lr 0.0004 --epochs 2
    "$python" "$scripts/compact_model.py" "$(newest "$parser")" "$scripts/../bist/models/$name.bist"
}

for step; do
    case $step in
        teacher)
            "$python" -m bmstparser.train --preset full "${gold[@]}" --outdir "$work/teacher" --resume \
                --contextual FacebookAI/roberta-base --contextual-layers 5-8 \
                --lexicon "$work/wordnet.tsv" --word-dim 64 --lr 0.002 --char-dim 0 --alter 0 \
                --lstm-dim 200 --hidden 200 --epochs 10 --splitter-epochs 1 ;;
        splitter) # one for all three, beside a parser that is too small to take any time
            "$python" -m bmstparser.train --preset full "${gold[@]}" --outdir "$work/splitter" --resume \
                --splitter-epochs 36 --seed 2 --epochs 1 --lstm-dim 8 --char-dim 0 --affix-dim 0 \
                --hidden 8 --word-dim 8 --no-xpos --no-feats --no-lemmas ;;
        text) # the teacher is slow, so it gets the sentences that a student has most to learn from
            xzcat "$texts"/*.txt.xz |
                "$python" -m bmstparser.parse --model "$work/old-en.bist" --engine onnx-int8 \
                    --input-format text --line-breaks end --confidence --output "$work/pool.conllu"
            "$python" -m bist least-sure "$work/pool.conllu" --count 72000 --max-words 60 |
                sed -n 's/^# text = //p' > "$work/doubtful.txt" ;;
        graph) student graph en ;;
        transition) student transition en-transition ;;
        *) echo "error: there is no step '$step'" >&2; exit 2 ;;
    esac
done
