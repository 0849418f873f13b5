"""parse-corpus, on real Dask clusters that listen on loopback."""

import json
import os
import shutil
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

import bist
from bist import cluster
from bist.corpus import CorpusFile, Job, output_names, parse_part
from bist.files import checksum
from bist.windows import InputOptions
from tests.helpers import INPUTS, command, run, stored_model

MODEL = stored_model("graph-modern")


def parsed(path, folder, **options):
    """What `parse` gives."""
    bist.load(MODEL).parse_file(path, folder / f"expected{path.suffix}", **options)
    return (folder / f"expected{path.suffix}").read_bytes()


def job_for(outdir, model=MODEL, **options):
    return Job(model, checksum(model), InputOptions(**options), outdir)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def client():
    with cluster.connect(None, 2) as client:
        yield client


def test_names_keep_their_folders_only_where_they_collide():
    names = output_names(["/c/x/a", "/c/y/z/a", "/d/b", "/d/../d/b"])
    assert list(names.values()) == [Path("x/a"), Path("y/z/a"), Path("b")]


@pytest.mark.parametrize("input_format", ["conll", "tokens", "text"])
def test_the_parts_of_a_large_file_add_up_to_its_parse(corpus, tmp_path, input_format):
    text = corpus.read_text()
    if input_format != "conll":
        text = "".join(" ".join(s.forms) + "\n\n" for s in bist.read_conll(corpus))
    source = tmp_path / "large"
    source.write_bytes(("\ufeff\n" + text.replace("ferry", "férry").replace("\n", "\r\n")).encode())
    file = CorpusFile(job_for(tmp_path / "out", input_format=input_format), source, Path("large"))
    assert len([parse_part(part) for part in file.parts()]) > 1
    file.publish()
    assert file.output.read_bytes() == parsed(source, tmp_path, input_format=input_format)


def test_the_command_reports_a_bad_file_and_parses_the_rest(corpus, tmp_path):
    bist.write_conll(
        packed := tmp_path / "packed.conllu.gz", bist.read_conll(INPUTS / "clean.conllu")
    )
    (late := tmp_path / "late").write_bytes(corpus.read_bytes() + b"1\tbroken\n")
    good, out = [corpus, packed, INPUTS / "empty.conllu"], tmp_path / "out"
    done = run(
        "bist", "parse-corpus", "--model", MODEL, "--outdir", out, "--jobs", 2, late, "gone", *good
    )
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 4), done.stderr
    assert f"late:{len(late.read_bytes().splitlines())}: " in done.stderr
    assert "3 files parsed, 0 already done, 2 failed" in done.stderr
    assert {path.name for path in out.iterdir()} == {".bist", *(path.name for path in good)}
    for path in good:
        assert (out / path.name).read_bytes() == parsed(path, tmp_path)


def test_a_second_call_does_only_what_is_missing_or_changed(client, tmp_path):
    sources, out = (
        [shutil.copy(INPUTS / "clean.conllu", tmp_path / n) for n in "abc"],
        tmp_path / "out",
    )

    def rewritten(**changes):
        before = {path: path.stat().st_ino for path in out.glob("[abc]")}
        cluster.CorpusRun(client, job_for(out, **changes)).parse(sources)
        return "".join(
            sorted(p.name for p in out.glob("[abc]") if p.stat().st_ino != before.get(p))
        )

    assert (rewritten(), rewritten()) == ("abc", "")
    (out / "a").unlink()
    shutil.copy(INPUTS / "odd-forms.conllu", sources[1])
    assert rewritten() == "ab"
    assert rewritten(max_words=99) == rewritten(model=stored_model("graph"), max_words=99) == "abc"
    with pytest.raises(bist.BistError, match="3 of 3"):
        cluster.CorpusRun(client, job_for(tmp_path)).parse(sources)  # it would replace the inputs


def test_parts_in_flight_are_bounded(client, tmp_path, monkeypatch):
    sizes, wait = [], cluster.wait
    monkeypatch.setattr(
        cluster, "wait", lambda futures, **k: sizes.append(len(futures)) or wait(futures, **k)
    )
    sources = [shutil.copy(INPUTS / "clean.conllu", tmp_path / f"file{n}") for n in range(40)]
    cluster.CorpusRun(client, job_for(tmp_path / "out")).parse(sources)
    assert max(sizes) == 6 and len(list(tmp_path.glob("out/file*"))) == 40


def test_local_workers_keep_freed_memory(client):
    assert list(client.run(os.getenv, "MALLOC_TRIM_THRESHOLD_").values()) == [None, None]


def test_the_local_cluster_listens_on_loopback_only(client):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [
        s for process in processes for s in process.net_connections() if s.status == "LISTEN"
    ]
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}


def test_a_killed_worker_of_a_separate_scheduler_loses_nothing(corpus, tmp_path):
    source, out, contact = tmp_path / "large", tmp_path / "out", tmp_path / "scheduler.json"
    source.write_bytes(corpus.read_bytes() * 4)
    loopback = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    with ExitStack() as stack:

        def start(*arguments):
            process = stack.enter_context(subprocess.Popen(command(*arguments), cwd=tmp_path))
            stack.callback(process.kill)
            return process

        start("dask", "scheduler", *loopback, "--port", 0, "--scheduler-file", contact)
        wait_until(lambda: contact.exists() and contact.read_text().strip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        worker = "dask", "worker", address, *loopback, "--nthreads", 1, "--no-nanny"
        doomed = start(*worker)
        call = start(
            "bist",
            "parse-corpus",
            "--model",
            MODEL,
            "--outdir",
            out,
            "--scheduler",
            address,
            source,
        )
        wait_until(lambda: list(out.glob(".bist/*/*/0-*")))
        doomed.kill()
        assert call.poll() is None and not (out / "large").exists()
        start(*worker)
        assert call.wait(300) == 0
    assert (out / "large").read_bytes() == parsed(source, tmp_path)
