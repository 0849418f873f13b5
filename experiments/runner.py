"""One run of the grid: train, parse and score, through the commands that users have."""

import json
import logging
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bist.core.errors import BistError
from bist.core.settings import PACKAGES
from bist.evaluation.scores import evaluate
from bist.formats.output import write_text
from bist.parsing.models import read_model
from bist.training.folder import METRICS, MODEL
from experiments.corpora import Corpus
from experiments.grid import CONFIGURATIONS, Cell

logger = logging.getLogger("bist.experiments")  # the command shows what is logged under "bist"

CONVENTION = "conllx"  # the paper's: punctuation is not scored

# What result.json holds: the run's identity, its "status", and "uas" and "las" under each split.
Result = dict[str, Any]


@dataclass(frozen=True)
class Run:
    corpus: Corpus
    cell: Cell
    seed: int
    splits: list[str]  # to score
    shared_flags: list[str]  # the training flags that all runs have
    outdir: Path

    @property
    def name(self) -> str:
        return f"{self.corpus.name}/{self.cell.name}/seed{self.seed}"

    @property
    def folder(self) -> Path:
        return self.outdir / self.name

    def parse_path(self, split: str) -> Path:
        return self.folder / f"{split}.conllu"

    def training_command(self) -> list[str]:
        files = self.corpus.files
        command = [*self._program("train"), *self._training_flags(), "--outdir", str(self.folder)]
        command += ["--train", str(files["train"]), "--dev", str(files["dev"]), "--resume"]
        if self.cell.vectors:
            command += ["--extrn", str(self.corpus.vectors)]
        return command

    def stored_result(self) -> Result | None:
        """Return an earlier result, if it is complete and has these flags and this data."""
        try:
            result: Result = json.loads((self.folder / "result.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        for key, value in self._identity().items():
            if result.get(key) != value:
                return None
        for split in self.splits:
            if split not in result or not self.parse_path(split).exists():
                return None
        return result

    def complete(self) -> Result:
        """Do whatever is still missing, and return the result.

        A failure is returned as a result too. It is not stored, so the next call tries again.
        """
        stored = self.stored_result()
        if stored:
            return stored
        try:
            result = self._identity() | {"status": "finished"} | self._train_and_score()
        except (BistError, OSError) as error:
            logger.error("%s failed: %s", self.name, error)
            return self._identity() | {"status": "failed", "error": str(error)}
        write_text(self.folder / "result.json", [json.dumps(result, indent=1)])
        logger.info("%s finished", self.name)
        return result

    def _program(self, action: str) -> list[str]:
        """Return the start of the command that makes this run's parser "train" or "parse"."""
        parser = CONFIGURATIONS[self.cell.configuration].parser
        return [sys.executable, "-m", f"{PACKAGES[parser]}.{action}"]

    def _training_flags(self) -> list[str]:
        flags = [*CONFIGURATIONS[self.cell.configuration].flags, *self.shared_flags]
        return [*flags, "--seed", str(self.seed), "--convention", CONVENTION]

    def _identity(self) -> Result:
        """Return all that a result depends on, with the data as checksums."""
        data = dict(self.corpus.checksums)
        if not self.cell.vectors:
            data.pop("vectors", None)
        return {"run": self.name, "seed": self.seed, "flags": self._training_flags(), "data": data}

    def _train_and_score(self) -> Result:
        logger.info("%s started", self.name)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._call(self.training_command())

        model_path = self.folder / MODEL
        model = read_model(model_path)
        result: Result = {
            "settings": dict(model.settings),
            "best_epoch": model.training["epoch"],
            "epochs_run": len((self.folder / METRICS).read_bytes().splitlines()),
        }
        for split in self.splits:
            gold = self.corpus.files[split]
            parse = self.parse_path(split)
            arguments = ["--model", str(model_path), str(gold), "--output", str(parse)]
            self._call(self._program("parse") + arguments)
            scores = evaluate(gold, parse, CONVENTION)
            result[split] = {"uas": scores.uas, "las": scores.las if model.shape.labels else None}
        return result

    def _call(self, command: list[str]) -> None:
        """Run a command with its output appended to the run's log, and raise if it fails."""
        log = self.folder / "log.txt"
        with open(log, "ab") as stream:
            status = subprocess.call(
                command, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream
            )
        if status != 0:
            last_line = log.read_text(errors="replace").strip().split("\n")[-1]
            raise BistError(f"exit status {status}, after: {last_line} (see {log})")
