"""What all commands share: flags, logging, and turning faults into one line and an exit status."""

import argparse
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable
from dataclasses import fields
from typing import Any, NoReturn

from bist.core.errors import BistError, describe, printable
from bist.core.sentence import MAX_WORDS
from bist.core.settings import Settings, flag
from bist.parsing.models import ENGINES
from bist.parsing.options import INPUT_FORMATS, Options

# The original's names, which every training command accepts too.
_ORIGINAL_FLAGS = {
    "word_dim": "--wembedding",
    "tag_dim": "--pembedding",
    "lstm_dim": "--lstmdims",
    "lstm_layers": "--lstmlayers",
    "learning_rate": "--lr",
    "stack_items": "--k",
    "seed": "--dynet-seed",
    "bilstm": "--disableblstm",
    "labels": "--disablelabels",
    "exploration": "--disableoracle",
    "cost_augmentation": "--disablecostaug",
}


class Arguments(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(**{**options, "allow_abbrev": False})

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {printable(message)} (see {self.prog} --help)\n")


def add_settings(arguments: Arguments, parser: str) -> None:
    """A flag for each setting of this parser. Those not given stay out of the result."""
    group = arguments.add_argument_group("settings", argument_default=argparse.SUPPRESS)
    for setting in fields(Settings):
        name, rules = setting.name, setting.metadata
        if name == "parser" or rules["parser"] not in (None, parser):
            continue
        meaning = f"{rules['meaning']} (default: {setting.default})"
        original = [_ORIGINAL_FLAGS[name]] if name in _ORIGINAL_FLAGS else []
        if isinstance(setting.default, bool):
            group.add_argument(flag(name), action=argparse.BooleanOptionalAction, help=meaning)
            for switch in original:
                meaning = f"the same as {flag('no_' + name)}"
                group.add_argument(switch, dest=name, action="store_false", help=meaning)
        else:
            group.add_argument(
                flag(name),
                *original,
                type=type(setting.default),
                choices=rules["choices"],
                metavar=None if rules["choices"] else "N",
                help=meaning,
            )


def add_encoding(arguments: Arguments) -> None:
    arguments.add_argument("--encoding", default="utf-8", help="of the text files (default: UTF-8)")


def add_max_words(arguments: Arguments) -> None:
    meaning = "refuse longer sentences (default: %(default)s)"
    arguments.add_argument("--max-words", type=int, default=MAX_WORDS, metavar="N", help=meaning)


def add_parsing_options(arguments: Arguments) -> None:
    add = arguments.add_argument
    add(
        "--input-format",
        choices=INPUT_FORMATS,
        default="conll",
        help="CoNLL-U or CoNLL-X (default); a tokenised sentence a line; running text;"
        " or an untokenised sentence a line",
    )
    add("--language", help="split text by spaCy's rules for this language, not by the model")
    add_encoding(arguments)
    add_max_words(arguments)
    switches = {
        "--skip-invalid": "pass a malformed or over-long sentence through unparsed, and report it",
        "--retag": "rewrite every column that the model predicts; drop DEPS and empty nodes",
        "--offsets": "write each token's place in the text into MISC",
        "--confidence": "write the probability that a word's arc is right into MISC",
        "--keep-arcs": "keep the heads and labels that the input gives",
    }
    for name, meaning in switches.items():
        add(name, action="store_true", help=meaning)
    add("--id-prefix", default="", metavar="TEXT", help="put this before each sent_id")
    add(
        "--engine",
        choices=ENGINES,
        default="dynet",
        help="what computes the network (default: dynet)",
    )
    add("--contextual", metavar="FOLDER", help="where a contextual model's transformer is now")


def parsing_options(given: argparse.Namespace) -> Options:
    return Options(**{f.name: getattr(given, f.name) for f in fields(Options)})


def add_device(arguments: Arguments) -> None:
    arguments.add_argument("--dynet-gpu", action="store_true", help="needs DyNet built with CUDA")
    arguments.add_argument("--dynet-mem", type=int, metavar="MB", help="the pools' initial size")


def start_dynet(given: argparse.Namespace) -> None:
    if vars(given).get("engine", "dynet") == "dynet":
        from bist.nn import backend

        backend.start(given.dynet_gpu, given.dynet_mem)
    elif given.dynet_mem is not None:
        logging.getLogger("bist").warning(
            "--dynet-mem has no effect with --engine %s", given.engine
        )


class _LogFormat(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        return prefix + printable(record.getMessage())


def run(command: Callable[[], object]) -> NoReturn:
    """Run a command, with its messages on stderr, and exit."""
    logger = logging.getLogger("bist")
    handler = logging.StreamHandler()
    handler.setFormatter(_LogFormat())
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    gc.set_threshold(200_000)  # more than a window's small lists, of which none is in a cycle
    # Unwind instead of dying, so that temporary files and workers go too.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        command()
        sys.stdout.flush()
        sys.exit(0)
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BrokenPipeError:
        status = 128 + signal.SIGPIPE
    except (BistError, OSError, MemoryError) as error:
        logger.error("%s", describe(error))
        status = 1
    # Python flushes stdout once more at exit, and would complain if that is what failed.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)
