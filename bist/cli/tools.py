"""The command `bist`, which is also `python -m bist`."""

import sys

from bist.cli import common, corpora, models, parsers, querying, scoring
from bist.core.version import VERSION


def main() -> None:
    common.run(_dispatch)


def _dispatch() -> None:
    top = common.Arguments(
        prog="bist", description="Lemmas, tags and dependency trees for your texts."
    )
    top.add_argument("--version", action="version", version=VERSION)
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, function: common.Command, purpose: str) -> common.Arguments:
        arguments = commands.add_parser(name, help=purpose, description=purpose)
        arguments.set_defaults(function=function)
        return arguments

    for group in parsers, querying, corpora, scoring, models:
        group.add_commands(command)
    own = commands.choices.get(sys.argv[1] if sys.argv[1:] else "")
    # Only a command's own parser lets files and flags take turns.
    given = own.parse_intermixed_args(sys.argv[2:]) if own else top.parse_args()
    given.function(given)
