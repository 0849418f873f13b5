"""The fast models of single languages: their scores beside `ud`'s, or their speed beside `en`'s.

python -m benchmarks.languages scores FOLDER --outdir DIR   (both as for benchmarks.multilingual)
python -m benchmarks.languages speed en=TEXT de=TEXT... [--spacy de=MODEL]
python -m benchmarks.languages lemmas GOLD MODEL SPACY_MODEL
"""

import argparse
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import bist
from benchmarks.accuracy import official_scores
from benchmarks.measure import hardware, measure, named, print_table, python
from benchmarks.multilingual import FROM_TEXT, parse_of, published_las, rows_of, title_of
from benchmarks.validity import share_invalid
from bist.parsing.models import MULTILINGUAL, is_packaged


def scores(folder: Path, outdir: Path) -> None:
    rows, teacher = [], bist.load(MULTILINGUAL)
    with TemporaryDirectory() as scratch:
        for prefix, facts in rows_of(folder / "manifest.tsv").items():
            test, code = folder / f"{prefix}-test.conllu.xz", facts["language_code"]
            if not test.exists() or not is_packaged(code):
                continue
            parse = parse_of(bist.load(code), test, Path(scratch))
            own = official_scores(test, parse)
            other = official_scores(test, parse_of(teacher, test, outdir))
            figures = [*map(own.get, FROM_TEXT), other["Lemmas"], other["LAS"]]
            shown = [f"{figure:.1f}" for figure in figures] + published_las(folder, prefix)
            rows.append([f"`{code}`", title_of(facts), *shown, f"{share_invalid(parse, code):.1%}"])
    others = "Lemmas of `ud`", "LAS of `ud`", "UDPipe 1", "Stanza"
    print_table(["Model", "Treebank", *FROM_TEXT, *others, "Invalid"], sorted(rows))


def speed(texts: list[tuple[str, str]], spacy: list[tuple[str, str]], rounds: int) -> None:
    """The first model is the measure of the others. A text should not repeat itself."""
    speeds, peaks = dict[str, list[float]](), dict[str, float]()
    with TemporaryDirectory() as scratch:
        parse = Path(scratch, "parse.conllu")
        for code, text in texts * rounds:
            run = measure(python("bist", "parse", text, "--model", code, "--output", parse))
            words, runs = sum(map(len, bist.read_conll(parse))), {code: run}
            if model := dict(spacy).get(code):
                run = measure(python("benchmarks.peers", "spacy_pipeline", model, text))
                runs[f"spaCy, {code}"] = run._replace(seconds=float(run.stdout))
            for name, run in runs.items():
                speeds.setdefault(name, []).append(words / run.seconds)
                peaks[name] = max(peaks.get(name, 0), run.peak_mb)
    first = median(speeds[texts[0][0]])
    print(f"{hardware()}\n")
    print_table(
        ["Model", "Words/s", f"Against {texts[0][0]}", "Peak MB"],
        (
            [name, f"{median(own):,.0f}", f"{median(own) / first:.2f}", f"{peaks[name]:.0f}"]
            for name, own in speeds.items()
        ),
    )


def lemmas(gold: Path, model: str, spacy_model: str) -> None:
    """From gold words. Punctuation does not count, since spaCy may give it all one lemma."""
    import spacy
    from spacy.tokens import Doc

    sentences, nlp = list(bist.read_conll(gold)), spacy.load(spacy_model, exclude=["ner"])
    forms, words = [s.forms for s in sentences], [word for s in sentences for word in s]
    docs = nlp.pipe(Doc(nlp.vocab, words=own) for own in forms)
    found = {
        model: [word.lemma for sentence in bist.load(model).parse(forms) for word in sentence],
        "spaCy": [token.lemma_ for doc in docs for token in doc],
    }
    for name, own in found.items():
        right = [a == b.lemma for a, b in zip(own, words, strict=True) if b.upos != "PUNCT"]
        print(f"{name}: {sum(right) / len(right):.1%}")


def main() -> None:
    commands = (arguments := argparse.ArgumentParser(description=__doc__)).add_subparsers(
        required=True
    )
    own = commands.add_parser("scores")
    own.add_argument("folder", type=Path)
    own.add_argument("--outdir", type=Path, required=True)
    own.set_defaults(function=scores)
    own = commands.add_parser("speed")
    own.add_argument("texts", nargs="+", type=named, metavar="MODEL=TEXT")
    own.add_argument("--spacy", nargs="+", type=named, default=[], metavar="MODEL=SPACY_MODEL")
    own.add_argument("--rounds", type=int, default=3)
    own.set_defaults(function=speed)
    own = commands.add_parser("lemmas")
    own.add_argument("gold", type=Path)
    own.add_argument("model")
    own.add_argument("spacy_model")
    own.set_defaults(function=lemmas)
    given = vars(arguments.parse_args())
    given.pop("function")(**given)


if __name__ == "__main__":
    main()
