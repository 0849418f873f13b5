"""The fast models of single languages: their scores beside `ud`'s, or their speed beside `en`'s.

python -m benchmarks.languages scores FOLDER --outdir DIR   (both as for benchmarks.multilingual)
python -m benchmarks.languages speed en=TEXT de=TEXT... [--spacy de=MODEL]
python -m benchmarks.languages lemmas GOLD MODEL SPACY_MODEL
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import bist
from benchmarks.accuracy import official_scores
from benchmarks.measure import (
    count_words,
    hardware,
    measure,
    name_and_value,
    print_table,
    python,
)
from benchmarks.multilingual import METRICS, find_test_sets, parse_once, published_las
from benchmarks.validity import share_invalid
from bist.parsing.models import MULTILINGUAL, is_packaged


def print_scores(folder: Path, outdir: Path) -> None:
    """Score each packaged model and its teacher on the text of its language's test sets."""
    teacher = bist.load(MULTILINGUAL)
    rows = []
    with TemporaryDirectory() as scratch:
        for test in find_test_sets(folder):
            if not is_packaged(test.language):
                continue
            parse = parse_once(bist.load(test.language), test.path, Path(scratch))
            scores = official_scores(test.path, parse)
            teacher_scores = official_scores(test.path, parse_once(teacher, test.path, outdir))

            row = [f"`{test.language}`", test.title]
            row += [f"{scores[metric]:.1f}" for metric in METRICS]
            row += [f"{teacher_scores[metric]:.1f}" for metric in ("Lemmas", "LAS")]
            row += published_las(folder, test.prefix)
            row.append(f"{share_invalid(parse, test.language):.1%}")
            rows.append(row)
    others = "Lemmas of `ud`", "LAS of `ud`", "UDPipe 1", "Stanza"
    print_table(["Model", "Treebank", *METRICS, *others, "Invalid"], sorted(rows))


def print_speed(texts: list[tuple[str, str]], spacy_models: dict[str, str], rounds: int) -> None:
    """Time each model on its text, against the first model. A text should not repeat itself."""
    speeds: dict[str, list[float]] = defaultdict(list)
    peaks: dict[str, list[float]] = defaultdict(list)
    with TemporaryDirectory() as scratch:
        parse = Path(scratch, "parse.conllu")
        for _ in range(rounds):
            for model, text in texts:
                run = measure(python("bist", "parse", text, "--model", model, "--output", parse))
                words = count_words(parse)
                speeds[model].append(words / run.seconds)
                peaks[model].append(run.peak_mb)
                if model in spacy_models:
                    command = python(
                        "benchmarks.peers", "spacy_pipeline", spacy_models[model], text
                    )
                    run = measure(command)
                    speeds[f"spaCy, {model}"].append(words / run.reported_seconds)
                    peaks[f"spaCy, {model}"].append(run.peak_mb)

    baseline, _ = texts[0]
    rows = []
    for name in speeds:
        speed = median(speeds[name])
        ratio = speed / median(speeds[baseline])
        rows.append([name, f"{speed:,.0f}", f"{ratio:.2f}", f"{max(peaks[name]):.0f}"])
    print(hardware(), end="\n\n")
    print_table(["Model", "Words/s", f"Against {baseline}", "Peak MB"], rows)


def print_lemma_accuracy(gold: Path, model: str, spacy_model: str) -> None:
    """Lemmatise the gold words with a model and with spaCy."""
    import spacy
    from spacy.tokens import Doc

    sentences = list(bist.read_conll(gold))
    forms = [sentence.forms for sentence in sentences]
    parse = bist.load(model).parse(forms)
    nlp = spacy.load(spacy_model, exclude=["ner"])
    docs = nlp.pipe(Doc(nlp.vocab, words=words) for words in forms)
    lemmas_by_system = {
        model: [word.lemma for sentence in parse for word in sentence],
        "spaCy": [token.lemma_ for doc in docs for token in doc],
    }

    gold_words = [word for sentence in sentences for word in sentence]
    for system, lemmas in lemmas_by_system.items():
        is_right = [
            lemma == word.lemma
            for lemma, word in zip(lemmas, gold_words, strict=True)
            if word.upos != "PUNCT"  # spaCy may give all punctuation one lemma
        ]
        print(f"{system}: {sum(is_right) / len(is_right):.1%}")


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    commands = cli.add_subparsers(dest="command", required=True)

    add = commands.add_parser("scores").add_argument
    add("folder", type=Path)
    add("--outdir", type=Path, required=True)

    add = commands.add_parser("speed").add_argument
    add("texts", nargs="+", type=name_and_value, metavar="MODEL=TEXT")
    add("--spacy", nargs="+", type=name_and_value, default=[], metavar="MODEL=SPACY_MODEL")
    add("--rounds", type=int, default=3)

    add = commands.add_parser("lemmas").add_argument
    add("gold", type=Path)
    add("model")
    add("spacy_model")

    args = cli.parse_args()
    if args.command == "scores":
        print_scores(args.folder, args.outdir)
    elif args.command == "speed":
        print_speed(args.texts, dict(args.spacy), args.rounds)
    else:
        print_lemma_accuracy(args.gold, args.model, args.spacy_model)


if __name__ == "__main__":
    main()
