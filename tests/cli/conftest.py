"""Fixtures of the command-line tests. A file whose tests all skip exits with 77 for CTest."""

import os
import random
import shutil
import sys
from pathlib import Path

import pytest
from sequences import Collection
from support import BACKEND, PROGRAM, ROOT, need, run, seine


def pytest_sessionfinish(session):
    stats = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if session.exitstatus == 0 and stats.get("skipped") and not stats.get("passed"):
        session.exitstatus = 77


@pytest.fixture(scope="session", autouse=True)
def backend():
    probe = run(PROGRAM, "topo", "--backend", BACKEND, code=None)
    if "--backend cuda" in probe.stderr:
        pytest.skip(probe.stderr.strip())
    assert probe.returncode == 0, probe.stderr


@pytest.fixture(scope="session", autouse=True)
def own_mpi_folder(tmp_path_factory):
    """Open MPI 4's jobs share one folder, and one that ends can remove it under one that starts."""
    os.environ.update(OMPI_MCA_orte_tmpdir_base=str(tmp_path_factory.mktemp("mpi")))


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def dice(request):
    return random.Random(request.node.name)


@pytest.fixture(scope="session")
def refs(tmp_path_factory, backend):
    """A few genomes with repeats, and their default index."""
    collection = Collection(tmp_path_factory.mktemp("refs"))
    seine("build", "-o", collection.index, collection.folder)
    return collection


def folder_from(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def shared():
    return folder_from("SEINE_TEST_SHARED")


@pytest.fixture(scope="session")
def data():
    return folder_from("SEINE_TEST_DATA")


@pytest.fixture(scope="session")
def example_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    run(sys.executable, ROOT / "scripts/make_example.py", folder)
    return folder


@pytest.fixture
def example(example_folder):
    """The manual's example data, in the test's folder."""
    shutil.copytree(example_folder, ".", dirs_exist_ok=True)


@pytest.fixture(scope="module")
def new_host():
    """Makes network namespaces, each with only a loopback device, and removes them afterwards."""
    need("ip")
    names = []

    def make():
        name = f"seine-{os.getpid()}-{len(names)}"
        if run("ip", "netns", "add", name, code=None).returncode:
            pytest.skip("network namespaces cannot be made here")
        names.append(name)
        run("ip", "-n", name, "link", "set", "lo", "up")
        return name

    yield make
    for name in names:
        run("ip", "netns", "delete", name)
