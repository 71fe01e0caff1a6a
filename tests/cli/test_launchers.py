"""Launchers of other makes, and what a launcher does to descriptors and CPUs."""

import errno
import os
import subprocess
import tempfile

import pytest
from support import (
    BUILD,
    FIXTURES,
    PROGRAM,
    environment,
    need,
    read,
    refused,
    seine,
    shell,
    table,
    write,
)

INDEX, READS = FIXTURES / "dna.seine", FIXTURES / "dna.fa"


def launch(*words):
    need(words[0])
    return subprocess.run(
        [str(word) for word in words],
        env=environment(mpi=True),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=60,
    )


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize(
    "arguments",
    [
        ["filter", INDEX, "/dev/fd/6", "-o", "out"],
        ["filter", INDEX, "--samples=/proc/self/fd/11", "-o", "out"],
        ["filter", INDEX, "--samples", "sheet"],
        ["query", INDEX, READS, "-o/dev/fd/5"],
        ["build", "-l", "list", "-o", "out"],
    ],
)
def test_descriptors_that_mpirun_does_not_pass_on(arguments, ranks):
    write("list", "/dev/fd/6\n")
    write("sheet", "sample,fastq_1\na,/dev/fd/6\n")
    refused(*arguments, ranks=ranks, says="mkfifo", timeout=20)


def test_a_descriptor_that_a_rank_opens_itself_works():
    script = f'exec "$0" filter --backend cpu {INDEX} -o out /dev/fd/40 40<{READS}'
    done = launch("mpirun", "--oversubscribe", "-n", 2, "bash", "-c", script, PROGRAM)
    assert done.returncode == 0, done.stderr
    assert read("out") == read(READS)


def test_mpi_is_asked_for_full_thread_support():
    need("mpicc")
    write(
        "spy.c",
        "#include <mpi.h>\n"
        "int MPI_Init_thread(int *n, char ***words, int level, int *granted) {\n"
        "    if (level != MPI_THREAD_MULTIPLE) __builtin_trap();\n"
        "    return PMPI_Init_thread(n, words, level, granted);\n}\n",
    )
    shell("mpicc -shared -fPIC spy.c -o spy.so")
    spied = ["env", f"LD_PRELOAD={os.getcwd()}/spy.so", PROGRAM, "topo", "--backend", "cpu"]
    done = launch("mpirun", "--oversubscribe", "-n", 2, *spied)
    assert len(table(done.stdout)) == 2, done.stderr


def test_the_default_binding_of_open_mpi_5_is_undone():
    def threads(*options):
        done = launch(
            "prterun", "--allow-run-as-root", *options, "-n", 1, PROGRAM, "topo", "--backend", "cpu"
        )
        assert done.returncode == 0, done.stderr
        return int(table(done.stdout)[0]["threads"])

    unbound = threads("--bind-to", "none")
    if unbound <= threads("--bind-to", "core"):
        pytest.skip("there is one core")
    assert threads() == threads("--map-by", "node") == unbound
    assert threads("--map-by", "slot:PE=1") < unbound


def test_copies_from_the_launcher_of_mpich_refuse_to_run():
    if "Open MPI" not in seine("--version").stdout.decode():
        pytest.skip("this build is not for Open MPI")
    build = [PROGRAM, "build", "--no-filter", "-o", "x.seine"]
    done = launch("mpiexec.hydra", "-n", 2, *build, READS)
    assert done.returncode != 0
    assert done.stderr.count("each would do the whole job") == 1
    assert not os.listdir()
    assert "mkfifo" in launch("mpiexec.hydra", "-n", 1, *build, "/proc/self/fd/11").stderr
    assert launch("mpiexec.hydra", "-n", 1, *build, READS).returncode == 0


def test_unjoined_copies_still_give_help():
    for words in (["--version"], ["build", "--help"]):
        assert seine(*words, env={"SLURM_STEP_NUM_TASKS": "4"}).stdout


def test_no_threads_means_all():
    assert seine("topo", "-t", 0).stdout == seine("topo").stdout


def test_scratch_avoids_a_tmpfs():
    if shell("stat -fc %T /dev/shm").strip() != b"tmpfs":
        pytest.skip("/dev/shm is no tmpfs")
    if set(shell("stat -fc %T /tmp /var/tmp .").split()) == {b"tmpfs"}:
        pytest.skip("there is no disk")
    build = ["build", "--fpr", 0.1, "--memory", 1, "-o", "x.seine", READS]
    with tempfile.TemporaryDirectory(dir="/dev/shm") as in_memory:
        writes_there_fail = {
            "TMPDIR": in_memory,
            "LD_PRELOAD": str(BUILD / "tests/libfaults.so"),
            "FAULT": f"write:1:{errno.ENOSPC}",
            "FAULT_FOLDER": in_memory,
        }
        seine(*build, env=writes_there_fail)
        refused(*build, "--scratch", in_memory, env=writes_there_fail, says="No space left")
