"""Running seine and other programs, and reading what they write."""

import csv
import gzip
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SEINE_BUILD", ROOT / "build"))
PROGRAM = str(BUILD / "seine")
BACKEND = os.environ.get("SEINE_TEST_BACKEND", "cpu")
FIXTURES = ROOT / "tests/fixtures"

PATIENCE = int(os.environ.get("SEINE_TEST_SECONDS", "60"))
VERSION = re.search(r"project\(seine VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]

# A loose rate needs few probes, which keeps a small build quick.
QUICK = ["--fpr", "1e-3"]
ON_HOST = ["--backend", "cpu"]
# These cut even a small input in many places.
TINY_BUFFERS = {"SEINE_BATCH_SYMBOLS": "960", "SEINE_TILE_BYTES": "3000"}

MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "1",
    "OMPI_MCA_plm_rsh_agent": "false",
    "NCCL_SOCKET_IFNAME": "lo",
    "NCCL_IB_DISABLE": "1",
    # Open MPI keeps memory to the end; lone ranks are checked for leaks.
    "ASAN_OPTIONS": "detect_leaks=0",
}
if BACKEND == "cpu":
    # In a virtual machine, looking for devices is half of the work of starting ranks.
    MPI_SETTINGS["HWLOC_COMPONENTS"] = "-pci,-linuxio,-opencl,-gl"
MPIRUN = ["mpirun", "--oversubscribe"]
# Ranks that NCCL takes for different hosts may share one GPU.
AS_OWN_HOST = ["sh", "-c", 'NCCL_HOSTID="host$OMPI_COMM_WORLD_RANK" exec "$@"', "sh"]


def on_device(chunk_bytes):
    """The environment that sends even a small input along the device's route."""
    return {"SEINE_DEVICE_TEXT_BYTES": str(chunk_bytes)}


def in_chunks(chunk_bytes):
    """The environment in which the host cuts its input into chunks of this size."""
    return {"SEINE_TILE_BYTES": str(chunk_bytes)}


ROUTES = [{}, in_chunks(4096), on_device(30000)]


def command(*arguments, ranks=0, nccl=True):
    words = [str(word) for word in arguments]
    on_backend = words and words[0] in (
        "build",
        "build-kraken",
        "classify",
        "query",
        "filter",
        "profile",
        "search",
        "pairs",
        "cluster",
        "topo",
        "bench",
    )
    if on_backend and "--backend" not in words:
        words[1:1] = ["--backend", BACKEND]
    launcher = [*MPIRUN, "-n", str(ranks)] if ranks else []
    wrapper = AS_OWN_HOST if ranks and nccl and BACKEND == "cuda" else []
    return [*launcher, *wrapper, PROGRAM, *words]


def environment(env=None, mpi=False):
    return {**os.environ, **(MPI_SETTINGS if mpi else {}), **(env or {})}


def seine(*arguments, ranks=0, nccl=True, env=None, code=0, stdin=b"", **options):
    """Runs seine and checks its exit status. The result's stderr is text."""
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("timeout", PATIENCE)
    done = subprocess.run(
        command(*arguments, ranks=ranks, nccl=nccl),
        input=stdin,
        stderr=subprocess.PIPE,
        env=environment(env, ranks),
        **options,
    )
    done.stderr = done.stderr.decode()
    assert code is None or done.returncode == code, done.stderr
    assert "Sanitizer" not in done.stderr, done.stderr
    return done


def refused(*arguments, says, code=1, **options):
    """Checks that seine fails with one message that has these parts, and leaves nothing behind."""
    before = files_here()
    done = seine(*arguments, code=code, **options)
    assert done.stderr.count("seine: error:") == 1, done.stderr
    for part in [says] if isinstance(says, str) else says:
        assert part in done.stderr
    assert files_here() == before
    return done


def files_here():
    return {path: path.stat().st_mtime_ns for path in Path().rglob("*") if path.is_file()}


def run(*words, code=0, **options):
    """Runs any other program, and checks its exit status. The result's stdout and stderr are text."""
    options.setdefault("timeout", 5 * PATIENCE)
    done = subprocess.run(
        [str(word) for word in words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        **options,
    )
    assert code is None or done.returncode == code, done.stdout + done.stderr
    return done


def multiqc(*arguments):
    """Gives the data behind the report."""
    need("multiqc")
    run("multiqc", "--cl-config", "no_version_check: true", *arguments)
    return json.loads(read("multiqc_data/multiqc_data.json"))


def shell(script, **options):
    """Runs bash with $seine set, for pipes and redirections."""
    env = environment({"seine": PROGRAM, "backend": f"--backend={BACKEND}"})
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        capture_output=True,
        env=env,
        timeout=120,
        **options,
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.1)


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def is_sanitized():
    return b"san.so" in read(PROGRAM)


def table(text):
    text = text.decode() if isinstance(text, bytes) else text
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


def info(index):
    return json.loads(seine("info", index, "--json").stdout)


def read_json(path):
    return json.loads(Path(path).read_text(), parse_constant=pytest.fail)


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(path):
    return Path(path).read_bytes()


def inflated(path):
    return gzip.decompress(read(path)).decode()


def contents(folder):
    paths = Path(folder).rglob("*")
    return {str(path.relative_to(folder)): read(path) for path in paths if path.is_file()}
