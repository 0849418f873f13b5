"""Learning curves of `--preset full` and of UDPipe 1: test F1 from text, at default flags.

Models that are already in the folder are not trained again.
"""

import argparse
import time
from itertools import accumulate
from pathlib import Path

import bist
from benchmarks.accuracy import official_scores
from benchmarks.measure import print_table, running_text
from benchmarks.peers import udpipe_pipeline, udpipe_train_all
from bist.viz import charts

_METRICS = ["UPOS", "UFeats", "Lemmas", "LAS"]
_SYSTEMS = {"bist": "BIST", "udpipe": "UDPipe 1"}
_DEV_SHARE = 0.25  # whoever has little to train on has less to choose on


def _first(path: str, size: str, share: float = 1.0) -> list[bist.Sentence]:
    sentences = list(filter(None, bist.read_conll(path)))
    if size == "all":
        return sentences
    if size.endswith("s"):
        return sentences[: round(int(size[:-1]) * share)]
    before = accumulate(map(len, sentences), initial=0)
    return [s for s, words in zip(sentences, before, strict=False) if words < int(size) * share]


def _parse(system: str, folder: Path) -> tuple[Path, str]:
    """The parse of the test text, and the minutes of CPU that training took."""
    train, dev, text, parse = (folder / name for name in ("train", "dev", "text", f"{system}.out"))
    model, minutes, started = folder / system, folder / f"{system}.minutes", time.process_time()
    if not minutes.exists():
        if system == "bist":
            bist.train("graph", train, model, dev=dev, preset="full", overwrite=True)
        else:
            udpipe_train_all(str(train), str(dev), str(model))
        minutes.write_text(f"{(time.process_time() - started) / 60:.1f}")
    if system == "bist":
        bist.load(model / "model.bist").parse_file(text, parse, input_format="text")
    else:
        udpipe_pipeline(str(model), str(text), str(parse))
    return parse, minutes.read_text()


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    add = arguments.add_argument
    add("--treebank", nargs=3, action="append", required=True, metavar=("TRAIN", "DEV", "TEST"))
    add("--sizes", nargs="+", default=["3000", "all"], help="words, sentences as 200s, or all")
    add("--systems", nargs="+", choices=_SYSTEMS, default=list(_SYSTEMS))
    add("--outdir", type=Path, required=True, help="for the models, and a chart of each column")
    given = arguments.parse_args()

    rows = []
    curves: dict[str, dict[str, list[tuple[float, float]]]] = {metric: {} for metric in _METRICS}
    for train, dev, test in given.treebank:
        name = Path(train).name.partition("-")[0]
        for size in given.sizes:
            (folder := given.outdir / f"{name}-{size}").mkdir(parents=True, exist_ok=True)
            bist.write_conll(folder / "train", sentences := _first(train, size))
            bist.write_conll(folder / "dev", _first(dev, size, _DEV_SHARE))
            (folder / "text").write_text(running_text(test), "utf-8")
            words = sum(map(len, sentences))
            for system in given.systems:
                parse, minutes = _parse(system, folder)
                scores, shown = official_scores(test, parse), _SYSTEMS[system]
                figures = [f"{scores[metric]:.1f}" for metric in _METRICS]
                rows.append([name, f"{words:,}", shown, *figures, minutes])
                for metric, lines in curves.items():
                    lines.setdefault(f"{name}, {shown}", []).append((words, scores[metric]))
    print_table(["Treebank", "Words", "System", *_METRICS, "Minutes"], rows)
    for metric, lines in curves.items():
        chart = charts.chart(lines, "Training words", metric)
        (given.outdir / f"{metric}.svg").write_text(chart + "\n", "utf-8")


if __name__ == "__main__":
    main()
