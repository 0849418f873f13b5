#!/usr/bin/env bash
# The recipe of the packaged model `ud`. It needs the extra "ud" and what word_lists.py names.
#
#     scripts/train_ud.sh TREEBANKS EWT_PREFIX WORKDIR [STEP...]
#
# TREEBANKS holds PREFIX-learn.conllu.xz and PREFIX-choose.conllu.xz for each treebank of the
# model's card, and more/PREFIX-more.conllu.xz. EWT_PREFIX-ud-train.conllu and -ud-dev.conllu are UD
# English-EWT 2.16. It resumes if interrupted. The parser and the splitter can train side by side.
set -euo pipefail
[ $# -ge 3 ] || { echo "usage: $0 TREEBANKS EWT_PREFIX WORKDIR [STEP...]" >&2; exit 2; }
treebanks=$1 english=$2 work=$3 python=${PYTHON:-python3} scripts=$(dirname "$0")
shift 3
[ $# -gt 0 ] || set -- data parser splitter pack

train() {
    "$python" -m bist train --train "$work"/data/*-{learn,more}.conllu \
        --dev "$work"/data/*-choose.conllu --resume --no-xpos --alter 0 --char-dim 0 "$@"
}

for step; do
    case $step in
        data)
            "$python" "$scripts/gather_ud.py" "$treebanks" "$english" "$work/data"
            # shellcheck disable=SC2046
            "$python" "$scripts/word_lists.py" "$work/lists" $(ls "$work/data" | cut -d_ -f1 | uniq) ;;
        parser)
            train --outdir "$work/parser" --no-splitter --related "$work"/data/*-related.conllu \
                --contextual FacebookAI/xlm-roberta-base --word-dim 32 --word-limit 50000 \
                --lstm-dim 192 --hidden 192 --dropout 0.2 --lr 0.0025 --update-every 1600 --epochs 5 ;;
        splitter) # beside a parser that is too small to take much time
            train --outdir "$work/splitter" --word-list "$work"/lists/* --splitter-dim 80 \
                --splitter-epochs 5 --epochs 1 --lstm-dim 2 --lstm-layers 1 --affix-dim 0 --hidden 2 \
                --word-dim 2 --no-tagger --no-feats --no-lemmas --no-constraints --no-labels ;;
        pack)
            "$python" "$scripts/pack_model.py" "$work/parser/model.bist" \
                "$scripts/../bist/models/ud.bist" "$work/splitter/model.bist" \
                ar gd he la mr mt sd th tr ug uz ;;
        *) echo "error: there is no step '$step'" >&2; exit 2 ;;
    esac
done
