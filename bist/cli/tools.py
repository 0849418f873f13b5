"""`python -m bist`: the commands that serve both parsers."""

import bist
from bist.cli import common, corpora, models, scoring


def main() -> None:
    top = common.Arguments(prog="python -m bist", description="Tools for both parsers.")
    top.add_argument("--version", action="version", version=bist.__version__)
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, function: common.Command, purpose: str) -> common.Arguments:
        arguments = commands.add_parser(name, help=purpose, description=purpose)
        arguments.set_defaults(function=function)
        return arguments

    for group in scoring, corpora, models:
        group.add_commands(command)
    given = top.parse_args()
    given.function(given)
