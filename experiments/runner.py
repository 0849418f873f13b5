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

CONVENTION = "conllx"  # the paper's: no punctuation

Result = dict[str, Any]


@dataclass(frozen=True)
class Run:
    corpus: Corpus
    cell: Cell
    seed: int
    splits: list[str]
    flags: list[str]  # those that all runs share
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
        command = [*self._module("train"), *self._settings(), "--outdir", str(self.folder)]
        command += ["--train", str(files["train"]), "--dev", str(files["dev"]), "--resume"]
        return command + ["--extrn", str(self.corpus.vectors)] * self.cell.vectors

    def _module(self, command: str) -> list[str]:
        package = PACKAGES[CONFIGURATIONS[self.cell.configuration].parser]
        return [sys.executable, "-m", f"{package}.{command}"]

    def _settings(self) -> list[str]:
        own = CONFIGURATIONS[self.cell.configuration].flags
        return [*own, *self.flags, "--seed", str(self.seed), "--convention", CONVENTION]

    def _identity(self) -> Result:
        data = {
            k: v for k, v in self.corpus.checksums.items() if k != "vectors" or self.cell.vectors
        }
        return {"run": self.name, "seed": self.seed, "flags": self._settings(), "data": data}

    def finished(self) -> Result | None:
        """The stored result, if it is of these flags and this data."""
        try:
            result: Result = json.loads((self.folder / "result.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        is_current = all(result.get(key) == value for key, value in self._identity().items())
        is_whole = all(s in result and self.parse_path(s).exists() for s in self.splits)
        return result if is_current and is_whole else None

    def result(self) -> Result:
        """Do what is missing. A failure is a result too, but one that is not stored."""
        if result := self.finished():
            return result
        try:
            result = self._identity() | {"status": "finished"} | self._execute()
        except (BistError, OSError) as error:
            logger.error("%s failed: %s", self.name, error)
            return self._identity() | {"status": "failed", "error": str(error)}
        write_text(self.folder / "result.json", [json.dumps(result, indent=1)])
        logger.info("%s finished", self.name)
        return result

    def _execute(self) -> Result:
        logger.info("%s started", self.name)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._call(self.training_command())
        model = read_model(self.folder / MODEL)
        result: Result = {
            "settings": dict(model.settings),
            "best_epoch": model.training["epoch"],
            "epochs_run": len((self.folder / METRICS).read_bytes().splitlines()),
        }
        for split in self.splits:
            gold, parse = self.corpus.files[split], self.parse_path(split)
            model_flag = "--model", str(self.folder / MODEL)
            self._call([*self._module("parse"), *model_flag, str(gold), "--output", str(parse)])
            scores = evaluate(gold, parse, CONVENTION)
            result[split] = {
                "uas": scores.uas,
                "las": scores.las if model.shape.labels else None,
            }
        return result

    def _call(self, command: list[str]) -> None:
        log = self.folder / "log.txt"
        with open(log, "ab") as stream:
            status = subprocess.call(
                command, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream
            )
        if status:
            last_line = log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise BistError(f"exit status {status}, after: {last_line} (see {log})")
