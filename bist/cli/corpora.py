"""The commands for work on a corpus: parsing much, tables, corrections, and the server."""

import logging
import os
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

import bist
from bist.cli import common
from bist.core.errors import missing_extra
from bist.evaluation.sides import refuse_stdin_twice
from bist.formats.conll import readable_sentences
from bist.formats.files import STANDARD_STREAM
from bist.formats.output import format_for, protect_inputs, write_text
from bist.formats.table import write_as
from bist.formats.table_files import TABLE_FORMATS, output_format_of
from bist.parsing.models import AUTO, ModelSource
from bist.parsing.options import check_jobs

logger = logging.getLogger(__name__)


def _table(given: Namespace) -> None:
    protect_inputs(given.output, [given.file])
    kind = output_format_of(given.output, given.output_format, default="csv")
    write_as(
        given.output,
        readable_sentences(given.file, given.encoding),
        kind,
        given.encoding,
        given.keep_fields,
    )


def _least_sure(given: Namespace) -> None:
    refuse_stdin_twice(given.file, *given.exclude)
    protect_inputs(given.output, [given.file, *given.exclude])
    limits = {"exclude": given.exclude, "max_words": given.max_words}
    sentences = bist.least_sure(given.file, given.count, given.encoding, **limits)
    write_as(given.output, sentences, output_format_of(given.output, None), given.encoding)


def _merge(given: Namespace) -> None:
    from bist.evaluation.merging import merged

    refuse_stdin_twice(given.parse, *given.corrected)
    protect_inputs(given.output, given.corrected, in_place=given.parse)
    format_for(given.output, None, ["conllu"])
    write_text(given.output, merged(given.parse, given.corrected, given.encoding), given.encoding)


def _parse_corpus(given: Namespace) -> None:
    if not find_spec("distributed"):
        raise missing_extra("parse-corpus needs Dask", "cluster")
    from bist.parsing.cluster import connect
    from bist.parsing.corpus import Job, parse_corpus

    check_jobs(jobs := os.cpu_count() or 1 if given.jobs is None else given.jobs)
    if given.scheduler and given.jobs:
        logger.warning("--jobs has no effect with --scheduler")
    runtime, options = common.runtime_of(given), common.parsing_options(given)
    model = None if given.model == AUTO else ModelSource.of(given.model, runtime)
    job = Job(model, runtime, options, given.outdir.absolute(), given.suffix, given.unique_ids)
    with connect(given.scheduler, jobs) as cluster:
        parse_corpus(cluster, job, given.files)


def _serve(given: Namespace) -> None:
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise missing_extra("serve needs Starlette and uvicorn", "server")
    from bist.server.serving import serve

    check_jobs(given.jobs)
    serve(
        given.models,
        common.runtime_of(given),
        host=given.host,
        port=given.port,
        jobs=given.jobs,
        max_bytes=given.max_bytes,
        max_requests=given.max_requests,
        origins=given.allow_origin,
    )


def add_commands(command: common.AddCommand) -> None:
    table = command("table", _table, "convert a parse to a table with a row for each word")
    table.add_argument("file", nargs="?", default=STANDARD_STREAM, metavar="FILE")
    meaning = "default: by --output, else csv"
    table.add_argument("--output-format", choices=TABLE_FORMATS, help=meaning)
    common.add_parsing_options(table, only=["keep_fields"])

    doubtful = command("least-sure", _least_sure, "write the sentences most worth correcting")
    add = doubtful.add_argument
    add("file", nargs="?", default=STANDARD_STREAM, help="parsed with --confidence")
    add("--count", type=int, default=20, metavar="N", help="default: 20")
    add("--exclude", **common.FILES, help="leave out the sentences that these hold")
    add("--max-words", type=int, metavar="N", help="leave out longer sentences")

    merge = command(
        "merge", _merge, "put corrected sentences back into a parse, by sent_id and text"
    )
    merge.add_argument("parse", metavar="PARSE")
    merge.add_argument("corrected", nargs="+", metavar="CORRECTED")
    for arguments in table, doubtful, merge:
        common.add_output(arguments)
        common.add_encoding(arguments)

    corpus = command("parse-corpus", _parse_corpus, "parse many or large files on a Dask cluster")
    add = corpus.add_argument
    add("files", nargs="+", metavar="FILE")
    add("--model", default=AUTO, help="default: auto, which goes by the language")
    add("--outdir", required=True, type=Path, metavar="DIR")
    add("--scheduler", metavar="ADDRESS", help="default: start a cluster on this machine")
    add("--jobs", type=int, metavar="N", help="its workers (default: one for each core)")
    add("--suffix", help="end the outputs' names so, such as .conllu (default: as the inputs')")
    add("--unique-ids", action="store_true", help="put the output's name before each sent_id")
    common.add_parsing_options(corpus)
    common.add_model_options(corpus)

    server = command("serve", _serve, "answer UDPipe's clients, and show a page to paste text into")
    add, usual = server.add_argument, " (default: %(default)s)"
    add(
        "models",
        nargs="*",
        metavar="MODEL",
        help="the first is the default (default: auto and all packaged ones)",
    )
    add("--host", default="127.0.0.1", help="the address to listen on" + usual)
    add("--port", type=int, default=8001, metavar="N", help="0 takes a free one" + usual)
    add("--jobs", type=int, default=1, metavar="N", help="processes that parse" + usual)
    add("--max-bytes", type=int, default=4 << 20, metavar="N", help="of a request" + usual)
    add("--max-requests", type=int, default=256, metavar="N", help="that may wait" + usual)
    meaning = "let this site's pages ask, as in https://example.org; * for any"
    add("--allow-origin", action="append", default=[], metavar="ORIGIN", help=meaning)
    common.add_model_options(server)
