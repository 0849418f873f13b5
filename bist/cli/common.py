"""What all commands share: flags, logging, and turning faults into one line and an exit status."""

import argparse
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import Field, fields
from typing import Any, NoReturn

from bist.contextual.record import DEVICES
from bist.core.errors import BistError, describe, printable
from bist.core.sentence import MAX_WORDS
from bist.core.settings import flag
from bist.formats.files import STANDARD_STREAM
from bist.formats.output import write_text
from bist.parsing.models import ENGINES, Runtime
from bist.parsing.options import Options
from bist.training.settings import GROUPS


class Arguments(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(**{**options, "allow_abbrev": False})

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {printable(message)} (see {self.prog} --help)\n")


Command = Callable[[argparse.Namespace], None]
AddCommand = Callable[[str, Command, str], Arguments]  # its name, itself, and its purpose

FILES: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "FILE"}


def show(text: str) -> None:
    write_text(STANDARD_STREAM, [text])


def add_output(arguments: Arguments) -> None:
    arguments.add_argument(
        "--output", default=STANDARD_STREAM, metavar="FILE", help="default: stdout"
    )


def add_settings(
    arguments: Arguments, parser: str | None, other_names: Mapping[str, str] | None = None
) -> None:
    """A flag for each setting of this parser, or of both. The result has only those given."""
    for kind in GROUPS:
        group = arguments.add_argument_group(kind.__doc__, argument_default=argparse.SUPPRESS)
        _add_group(group, fields(kind), parser, other_names or {})


def _add_group(
    group: Any, settings: Iterable[Field[Any]], parser: str | None, other_names: Mapping[str, str]
) -> None:
    for setting in settings:
        name, rules = setting.name, setting.metadata
        if name == "parser" or (parser and rules["parser"] not in (None, parser)):
            continue
        meaning = f"{rules['meaning']} (default: {setting.default})"
        original = [other_names[name]] if name in other_names else []
        if isinstance(setting.default, bool):
            group.add_argument(flag(name), action=argparse.BooleanOptionalAction, help=meaning)
            for switch in original:
                meaning = f"the same as {flag('no_' + name)}"
                group.add_argument(switch, dest=name, action="store_false", help=meaning)
        else:
            group.add_argument(
                flag(name),
                *(["--lr"] if name == "learning_rate" else original),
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


def add_parsing_options(arguments: Arguments, only: Container[str] | None = None) -> None:
    for option in fields(Options):
        name, described = option.name, {k: v for k, v in option.metadata.items() if v}
        if only is not None and name not in only:
            continue
        if option.default is True:
            arguments.add_argument(
                flag(name), action=argparse.BooleanOptionalAction, default=True, **described
            )
        elif option.default is False:
            arguments.add_argument(flag(name), action="store_true", **described)
        elif option.default == ():
            arguments.add_argument(flag(name), nargs="+", action="extend", default=[], **described)
        else:
            kind = int if isinstance(option.default, int) else str
            arguments.add_argument(flag(name), type=kind, default=option.default, **described)


def add_model_options(arguments: Arguments, engine: str | None = None) -> None:
    add = arguments.add_argument
    add(
        "--engine",
        choices=ENGINES,
        default=engine,
        help=f"what computes the network (default: {engine or 'onnx-int8'})",
    )
    add("--contextual", metavar="FOLDER", help="where a contextual model's transformer is now")
    add_transformer_device(arguments)


def add_transformer_device(arguments: Arguments) -> None:
    meaning = "where a transformer runs (default: cpu)"
    arguments.add_argument("--device", choices=DEVICES, default="cpu", help=meaning)


def parsing_options(given: argparse.Namespace) -> Options:
    return Options(**{f.name: getattr(given, f.name) for f in fields(Options) if f.name in given})


def runtime_of(given: argparse.Namespace) -> Runtime:
    return Runtime.of(given.engine, False, given.contextual, given.device)


def add_device(arguments: Arguments) -> None:
    add = arguments.add_argument_group("hardware").add_argument
    add("--dynet-gpu", action="store_true", help="needs DyNet built with CUDA")
    add("--dynet-mem", type=int, metavar="MB", help="the pools' initial size")


def start_dynet(given: argparse.Namespace) -> None:
    if (
        engine := Runtime.of(vars(given).get("engine", "dynet"), given.dynet_gpu).engine
    ) == "dynet":
        from bist.nn import backend

        backend.start(given.dynet_gpu, given.dynet_mem)
    elif given.dynet_mem is not None:
        logging.getLogger("bist").warning("--dynet-mem has no effect with --engine %s", engine)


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
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second one would interrupt the exit
        status = 128 + signal.SIGINT
    except BrokenPipeError:
        status = 128 + signal.SIGPIPE
    except (BistError, OSError, MemoryError) as error:
        logger.error("%s", describe(error))
        status = 1
    # Python flushes stdout once more at exit, and would complain if that is what failed.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)
