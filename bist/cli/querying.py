"""`bist query`."""

import logging
import os
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TypeVar

from bist.cli import common
from bist.core.errors import BistError
from bist.formats.decoding import read_text
from bist.formats.files import STANDARD_STREAM
from bist.formats.output import format_for, protect_inputs, write_text
from bist.formats.sources import sources_of
from bist.formats.table_files import TABLE_FORMATS, output_format_of, write_table
from bist.parsing.running import Cores, results_of
from bist.querying.corpus import Piece, clues_of, matches_in, mentions_of, pieces_of, unseen
from bist.querying.counts import count_columns, count_rows
from bist.querying.match import KeyValue, key_function
from bist.querying.output import OUTPUTS, Hit, Hits, aligned_lines, in_sorted_order, sampled
from bist.querying.request import Request
from bist.querying.syntax import parse_request

logger = logging.getLogger(__name__)

Result = TypeVar("Result")


def _request(given: str) -> Request:
    if "{" in given or not os.path.isfile(given):
        return parse_request(given)
    return parse_request("".join(read_text(given, "utf-8")), given)


def _count(
    request: Request, keys: list[str], piece: Piece
) -> tuple[Counter[tuple[KeyValue, ...]], int]:
    functions = [key_function(key, request) for key in keys]
    matches = matches_in(request, piece.sentences(clues_of(request)))
    return Counter(tuple(own(m.graph, m.ids) for own in functions) for m in matches), piece.words()


def _find(request: Request, hits: Hits, piece: Piece) -> list[Hit]:
    return list(map(hits, matches_in(request, piece.sentences(clues_of(request)))))


def _query(given: Namespace) -> None:
    request, keys = _request(given.request), given.count
    kind = format_for(
        given.output, given.output_format, ["text", *TABLE_FORMATS] if keys is not None else OUTPUTS
    )
    if kind in TABLE_FORMATS:
        output_format_of(given.output, kind)
    if any(number is not None and number < 1 for number in (given.limit, given.sample)):
        raise BistError("--limit and --sample must be at least 1")
    if keys is not None and (given.sample or given.sort or len({*keys}) < len(keys)):
        raise BistError("--count takes each key once, and goes with neither --sample nor --sort")
    for key in keys or ():
        key_function(key, request)
    sources = sources_of(given.files, given.encoding)
    protect_inputs(given.output, [given.request, *(source.file for source in sources)])
    mentions = mentions_of(request, [*(keys or ()), *given.sort])

    def results(step: Callable[[Piece], Result]) -> Iterator[Result]:
        nonlocal mentions
        for piece, result in results_of(cores, step, pieces_of(sources, given.encoding)):
            mentions = unseen(mentions, piece.text)
            yield result
        for mention in mentions:
            logger.warning("%s", mention.warning)

    with Cores(given.jobs) as cores:
        if keys is not None:
            counts, words = Counter[tuple[KeyValue, ...]](), 0
            for own, size in results(partial(_count, request, keys)):
                counts.update(own)
                words += size
            rows = islice(count_rows(keys, counts, words), given.limit)
            columns = count_columns(keys)
            if kind == "text":
                return write_text(given.output, aligned_lines(columns, rows), given.encoding)
            return write_table(given.output, rows, columns, kind, given.encoding)
        hits = Hits(request, kind, given.sort, given.keep_fields)
        found: Iterable[Hit] = chain.from_iterable(results(partial(_find, request, hits)))
        found = sampled(found, given.sample, given.seed) if given.sample else found
        found = in_sorted_order(found) if given.sort else found
        hits.write(
            given.output, (hit.content for hit in islice(found, given.limit)), given.encoding
        )


def add_commands(command: common.AddCommand) -> None:
    arguments = command("query", _query, "find, count and show constructions in a parse")
    add = arguments.add_argument
    add(
        "request",
        metavar="REQUEST",
        help="in Grew's language, as 'pattern { V -[obj]-> O }'; or a file",
    )
    add(
        "files",
        nargs="*",
        default=[STANDARD_STREAM],
        metavar="FILE",
        help="CoNLL-U, or folders; default: stdin",
    )
    add(
        "--count",
        nargs="*",
        action="extend",
        metavar="KEY",
        help="count by keys such as V.lemma, e.label, length(V,O), O.subtree, meta.year",
    )
    add(
        "--sort",
        nargs="+",
        default=[],
        action="extend",
        metavar="KEY",
        help="by such keys, or by left, match or right",
    )
    add("--limit", type=int, metavar="N", help="only the first N matches, or rows of counts")
    add("--sample", type=int, metavar="N", help="only N matches, drawn at random")
    add("--seed", type=int, default=1, metavar="N", help="of that draw (default: 1)")
    add("--jobs", type=int, default=1, metavar="N", help="processes; the output is the same")
    common.add_output(arguments)
    add("--output-format", choices=OUTPUTS, help="default: by the output's name, else aligned text")
    common.add_parsing_options(arguments, only=["encoding", "keep_fields"])
