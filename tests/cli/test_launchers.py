"""The MPI modules, the launchers that they serve, and what a launcher does to descriptors and CPUs."""

import errno
import os
import re
import shutil
import tempfile

import pytest
from faults import with_fault
from support import (
    BUILD,
    FIXTURES,
    MPIRUN,
    PATIENCE,
    PROGRAM,
    VERSION,
    command,
    environment,
    need,
    read,
    read_json,
    refused,
    run,
    seine,
    shell,
    table,
    write,
)

INDEX, READS = FIXTURES / "dna.seine", FIXTURES / "dna.fa"


def launch(*words):
    need(words[0])
    return run(*words, env=environment(mpi=True), code=None, timeout=PATIENCE)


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


def need_module(name):
    if not (BUILD / f"seine-mpi/{name}.so").exists():
        pytest.skip(f"this build has no {name} module")


def copy_of_seine(*modules):
    """The program in another folder, with only these modules."""
    os.makedirs("copy/seine-mpi")
    for name in modules:
        need_module(name)
        shutil.copy(BUILD / f"seine-mpi/{name}.so", "copy/seine-mpi")
    return shutil.copy(PROGRAM, "copy")


def test_no_mpi_is_linked_and_no_benchmark():
    for binary in (PROGRAM, BUILD / "libseine.so"):
        assert b"libmpi" not in shell(f"ldd {binary}")
        assert not re.search(rb" (MPI_|seine_bench|seine_synthetic)", shell(f"nm {binary}"))


def test_the_version_names_the_modules():
    said = shell(f"{copy_of_seine('openmpi')} --version").decode()
    assert f"MPI module openmpi: {os.getcwd()}/copy/seine-mpi/openmpi.so\n" in said
    assert "MPI module mpich: not installed\n" in said


@pytest.mark.parametrize("options", [[], ["-pmi-port"]])
def test_mpich_writes_the_same_index(refs, options):
    """The ranks count k-mers by an unsigned minimum, which MPICH 4.0 takes as signed."""
    need_module("mpich")
    build = command("build", "-o", "x.seine", "-s", "s.json", refs.folder)
    done = launch("mpiexec.mpich", *options, "-n", 3, *build)
    assert done.returncode == 0, done.stderr
    assert len(read_json("s.json")["ranks"]) == 3
    assert read("x.seine") == read(refs.index)


@pytest.mark.parametrize(
    "launcher,other_module",
    [
        (MPIRUN, "mpich"),
        (["mpiexec.mpich"], "openmpi"),
        (["mpiexec.mpich", "-pmi-port"], "openmpi"),
    ],
)
def test_copies_that_no_module_fits_are_refused(launcher, other_module):
    build = [copy_of_seine(other_module), "build", "--no-filter", "-o", "x.seine", READS]
    done = launch(*launcher, "-n", 2, *build)
    assert done.returncode != 0
    assert all(part in done.stderr for part in ("seine has no", "whole job", "SEINE_MPI=none"))
    assert os.listdir() == ["copy"]


@pytest.mark.parametrize("launcher", [MPIRUN, ["mpiexec.mpich"]])
def test_one_rank_needs_no_module(launcher):
    build = [copy_of_seine(), "build", "--no-filter", "-o", "x.seine"]
    assert "mkfifo" in launch(*launcher, "-n", 1, *build, "/proc/self/fd/11").stderr
    assert launch(*launcher, "-n", 1, *build, READS).returncode == 0


@pytest.mark.parametrize("launcher", [MPIRUN, ["mpiexec.mpich", "-pmi-port"]])
def test_copies_can_be_independent_jobs(launcher):
    script = 'SEINE_MPI=none exec "$0" topo --backend cpu >job$OMPI_COMM_WORLD_RANK$PMI_ID'
    done = launch(*launcher, "-n", 2, "sh", "-c", script, PROGRAM)
    assert done.returncode == 0, done.stderr
    assert [len(table(read(name))) for name in ("job0", "job1")] == [1, 1]


def test_the_refusal_names_the_setting_for_independent_jobs():
    step = {"SLURM_STEP_NUM_TASKS": "4"}
    refused("topo", env=step, says="SEINE_MPI=none")
    assert len(table(seine("topo", env={**step, "SEINE_MPI": "none"}).stdout)) == 1
    refused("topo", env={"SEINE_MPI": "intel"}, code=2, says="openmpi, mpich or none")


def test_a_chosen_mpi_that_cannot_join_the_copies_is_refused():
    need_module("mpich")
    refused("topo", ranks=2, env={"SEINE_MPI": "mpich"}, says="MPI does not join")


def test_other_versions_are_refused():
    need_module("openmpi")
    program, version = copy_of_seine(), VERSION.encode()

    def make_older(source, target):
        write(target, read(source).replace(version + b"\0", b"0.0.9\0"))

    def stderr_of_mixed_job():
        topo = ["topo", "--backend", "cpu"]
        done = launch(*MPIRUN, "-n", 1, PROGRAM, *topo, ":", "-n", 1, program, *topo)
        assert done.returncode == 1
        return done.stderr

    make_older(BUILD / "seine-mpi/openmpi.so", "copy/seine-mpi/openmpi.so")
    assert "openmpi.so belongs to seine 0.0.9" in stderr_of_mixed_job()
    make_older(PROGRAM, program)
    assert "disagrees with rank 0 on the version of seine" in stderr_of_mixed_job()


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
        fault = with_fault("write", 1, errno.ENOSPC)
        writes_there_fail = {**fault, "FAULT_FOLDER": in_memory, "TMPDIR": in_memory}
        seine(*build, env=writes_there_fail)
        refused(*build, "--scratch", in_memory, env=writes_there_fail, says="No space left")
