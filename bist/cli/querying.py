"""`bist query`."""

import logging
import os
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TypeVar

from bist.cli import common, flags
from bist.core.errors import BistError
from bist.formats.decoding import read_text
from bist.formats.files import STANDARD_STREAM
from bist.formats.output import format_for, protect_inputs, write_text
from bist.formats.readers import Source
from bist.formats.sources import sources_of
from bist.formats.table_files import TABLE_FORMATS, output_format_of, write_table
from bist.parsing.running import Cores, results_of
from bist.querying.corpus import Piece, clues_of, matches_in, mentions_of, pieces_of, unseen
from bist.querying.counts import count_columns, count_rows
from bist.querying.match import KeyValue, key_function
from bist.querying.output import OUTPUTS, Hit, HitWriter, count_lines, in_sorted_order, sampled
from bist.querying.request import Request
from bist.querying.syntax import parse_request

logger = logging.getLogger(__name__)

Value = TypeVar("Value")
Counts = Counter[tuple[KeyValue, ...]]  # of each combination of the keys' values


def add_commands(add_command: common.AddCommand) -> None:
    command = add_command("query", _query, "find, count and show constructions in a parse")
    add = command.add_argument
    meaning = "in Grew's language, as 'pattern { V -[obj]-> O }'; or a file"
    add("request", metavar="REQUEST", help=meaning)
    meaning = "CoNLL-U, or folders; default: stdin"
    add("files", nargs="*", default=[STANDARD_STREAM], metavar="FILE", help=meaning)
    meaning = "count by keys such as V.lemma, e.label, length(V,O), O.subtree, meta.year"
    add("--count", nargs="*", action="extend", metavar="KEY", help=meaning)
    meaning = "by such keys, or by left, match or right"
    add("--sort", nargs="+", default=[], action="extend", metavar="KEY", help=meaning)
    add("--limit", type=int, metavar="N", help="only the first N matches, or rows of counts")
    add("--sample", type=int, metavar="N", help="only N matches, drawn at random")
    add("--seed", type=int, default=1, metavar="N", help="of that draw (default: 1)")
    add("--jobs", type=int, default=1, metavar="N", help="processes; the output is the same")
    flags.add_output(command)
    add("--output-format", choices=OUTPUTS, help="default: by the output's name, else aligned text")
    flags.add_parsing_options(command, only=["encoding", "keep_fields"])


def _query(args: Namespace) -> None:
    request = _read_request(args.request)
    is_counting = args.count is not None  # --count without keys counts all matches together
    offered_formats = ["text", *TABLE_FORMATS] if is_counting else OUTPUTS
    output_format = format_for(args.output, args.output_format, offered_formats)
    _check_flags(args, request, output_format)
    sources = sources_of(args.files, args.encoding)
    protect_inputs(args.output, [args.request, *(source.file for source in sources)])
    with Cores(args.jobs) as cores:
        search = _Search(request, sources, args, cores)
        if is_counting:
            _write_counts(search, args, output_format)
        else:
            _write_matches(search, args, output_format)


def _read_request(text_or_path: str) -> Request:
    if "{" in text_or_path or not os.path.isfile(text_or_path):
        return parse_request(text_or_path)
    return parse_request("".join(read_text(text_or_path, "utf-8")), text_or_path)


def _check_flags(args: Namespace, request: Request, output_format: str) -> None:
    """Refuse what is wrong with them before the corpus is read."""
    if output_format in TABLE_FORMATS:
        output_format_of(args.output, output_format)
    if any(number is not None and number < 1 for number in (args.limit, args.sample)):
        raise BistError("--limit and --sample must be at least 1")
    if args.count is None:
        return
    if args.sample or args.sort or len(set(args.count)) < len(args.count):
        raise BistError("--count takes each key once, and goes with neither --sample nor --sort")
    for key in args.count:
        key_function(key, request)


class _Search:
    """One pass over the corpus, which is shared out among the cores in pieces."""

    def __init__(
        self, request: Request, sources: list[Source], args: Namespace, cores: Cores
    ) -> None:
        self.request = request
        self._pieces = pieces_of(sources, args.encoding)
        self._mentions = mentions_of(request, [*(args.count or ()), *args.sort])
        self._cores = cores

    def results(self, step: Callable[[Piece], Value]) -> Iterator[Value]:
        """What the step makes of each piece. At the end, warn of names that none of them holds."""
        never_seen = self._mentions
        for piece, result in results_of(self._cores, step, self._pieces):
            never_seen = unseen(never_seen, piece.text)
            yield result
        for mention in never_seen:
            logger.warning("%s", mention.warning)


def _write_counts(search: _Search, args: Namespace, output_format: str) -> None:
    keys = args.count
    counts: Counts = Counter()
    words = 0
    for piece_counts, piece_words in search.results(partial(_count, search.request, keys)):
        counts.update(piece_counts)
        words += piece_words
    rows = islice(count_rows(keys, counts, words), args.limit)
    if output_format == "text":
        write_text(args.output, count_lines(count_columns(keys), rows), args.encoding)
    else:
        write_table(args.output, rows, count_columns(keys), output_format, args.encoding)


def _count(request: Request, keys: list[str], piece: Piece) -> tuple[Counts, int]:
    """The piece's counts, and its number of words."""
    functions = [key_function(key, request) for key in keys]
    counts: Counts = Counter()
    for match in matches_in(request, piece.sentences(clues_of(request))):
        counts[tuple(value_of(match.graph, match.ids) for value_of in functions)] += 1
    return counts, piece.words()


def _write_matches(search: _Search, args: Namespace, output_format: str) -> None:
    writer = HitWriter(search.request, output_format, args.sort, args.keep_fields)
    by_piece = search.results(partial(_find, search.request, writer))
    hits: Iterable[Hit] = chain.from_iterable(by_piece)
    if args.sample:
        hits = sampled(hits, args.sample, args.seed)
    if args.sort:
        hits = in_sorted_order(hits)
    writer.write(args.output, (hit.content for hit in islice(hits, args.limit)), args.encoding)


def _find(request: Request, hit_of: HitWriter, piece: Piece) -> list[Hit]:
    return [hit_of(match) for match in matches_in(request, piece.sentences(clues_of(request)))]
