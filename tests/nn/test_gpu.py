import json
from importlib.metadata import version

import numpy as np
import pytest

import bist
from bist.core.settings import PACKAGES
from experiments.sample import write_sample
from tests.helpers import INPUTS, ROOT, fail, run, succeed
from tests.nn.device_probe import CASES


@pytest.fixture(scope="module")
def on_gpu():
    done = run("tests.nn.device_probe", "gpu", cwd=ROOT)
    if "BistError: --dynet-gpu" in done.stderr:
        pytest.skip("no GPU: " + done.stderr.splitlines()[-1])
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def on_cpu():
    return json.loads(succeed("tests.nn.device_probe", "cpu", cwd=ROOT).stdout)


@pytest.mark.parametrize("case", CASES)
def test_losses_gradients_and_parses_equal_the_cpus(on_gpu, on_cpu, case):
    gpu, cpu = on_gpu[case], on_cpu[case]
    assert gpu["terms"] == cpu["terms"] > 0
    assert gpu["loss"] == pytest.approx(cpu["loss"], rel=1e-4)
    np.testing.assert_allclose(gpu["gradients"], cpu["gradients"], rtol=1e-3, atol=2e-3)
    assert gpu["parse"] == cpu["parse"]


@pytest.mark.parametrize("device", [[], ["--dynet-gpu"]], ids=["cpu", "gpu"])
def test_a_model_from_either_device_parses_alike_on_both(on_gpu, tmp_path, parser, device):
    data, package = write_sample(tmp_path)[0] + "-ud-train.conllu", PACKAGES[parser]
    succeed(f"{package}.train", "--train", data, "--outdir", tmp_path, "--epochs", 4, *device)
    parse = f"{package}.parse", "--model", tmp_path / "model.bist", data
    succeed(*parse, "--dynet-gpu", "--output", tmp_path / "gpu")
    assert succeed(*parse).stdout == (tmp_path / "gpu").read_text()
    assert bist.evaluate(data, tmp_path / "gpu").las > 90


@pytest.mark.skipif("+sm" in version("dynet38"), reason="this DyNet was built with CUDA")
@pytest.mark.parametrize("package", PACKAGES.values())
def test_a_cpu_build_refuses_the_flag(tmp_path, package):
    clean, script = INPUTS / "clean.conllu", "scripts/build_dynet_gpu.sh"
    assert script in fail(f"{package}.parse", "--dynet-gpu", clean)
    assert script in fail(f"{package}.train", "--dynet-gpu", "--train", clean, "--outdir", tmp_path)
