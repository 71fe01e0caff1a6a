"""Help, mistakes on the command line, presets, statistics and progress."""

import json
import os
import pty
import subprocess

import pytest
from support import (
    FIXTURES,
    PROGRAM,
    ROOT,
    VERSION,
    command,
    environment,
    info,
    read,
    read_json,
    refused,
    seine,
    table,
    write,
)

COMMANDS = [
    "build",
    "build-kraken",
    "query",
    "filter",
    "profile",
    "classify",
    "search",
    "pairs",
    "cluster",
    "merge",
    "info",
    "verify",
    "topo",
    "bench",
]
DNA = FIXTURES / "dna.fa"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_usage_and_an_example(name):
    text = seine(name, "--help").stdout.decode()
    assert f"Usage: seine {name}" in text
    assert f"seine {name}" in text.split("Example:")[1]
    assert f"  {name} " in seine("--help").stdout.decode()


def test_version_lists_what_is_built_in():
    text = seine("--version").stdout.decode()
    for part in (
        f"seine {VERSION}",
        "backend cpu",
        "backend cuda",
        "codec gzip",
        "codec bzip2",
        "hwloc",
        "MPI",
    ):
        assert part in text


@pytest.mark.parametrize(
    "arguments,says",
    [
        (["biuld"], "did you mean 'build'"),
        (["filter", "x", "--deplet3"], "did you mean --deplete"),
        (["pairs", "x", "--min_ani=9"], "did you mean --min-ani"),
        (["pairs", FIXTURES / "dna.seine", "--min-ani", "0.95"], "in percent"),
        (["pairs", "x", "--format", "csv"], "tsv|mash|phylip|matrix"),
        (["pairs", FIXTURES / "dna.seine", "--format", "matrix", "--top", 1], "neither --top"),
        (["query", "x", "-o"], "needs a value"),
        (["query", "x", "-o", "a", "-o", "b"], "given twice"),
        (["query", "x", "-t", "many"], "whole number"),
        (["query"], "usage: seine query"),
        (["filter", FIXTURES / "dna.seine", DNA, "-O", "x"], "need pairs"),
        (["build", DNA], "-o"),
        ([], "no command"),
    ],
)
def test_wrong_usage(arguments, says):
    refused(*arguments, says=says, code=2)


@pytest.mark.parametrize(
    "options,says",
    [
        (["-k", 33], "from 1 to 32"),
        (["-k", 0], "from 1 to 32"),
        (["--alphabet", "protein", "-k", 13], "from 1 to 12"),
        (["--alphabet", "codon", "--sketch-k", 11], "from 1 to 10"),
        (["--smer", 32], "from 1 to 31"),
        (["-k", 20, "--minimizer", 21], "from 1 to 20"),
        (["--hashes", 6], "4, 8, 12 or 16"),
        (["--fpr", 2], "1e-8 to 0.5"),
        (["--fpr", "1e-3", "--size", "1M"], "not both"),
        (["--size", "1Q"], "1K to 256T"),
        (["--sketch-size", 70000], "64 to 65536"),
        (["--alphabet", "rna"], "dna, protein or codon"),
        (["--preset", "fast"], "compact"),
    ],
)
def test_parameters_are_refused_with_their_range(options, says):
    refused("build", "-o", "x.seine", DNA, *options, says=says, code=2)


@pytest.mark.parametrize(
    "text,says",
    [
        ("k = 31\nkmer = 5\n", "line 2: unknown parameter 'kmer'"),
        ("\nk 31\n", "line 2: expected name = value"),
        ("fpr = 0,001\n", "line 1: fpr is '0,001'"),
    ],
)
def test_mistakes_in_a_config_file(text, says):
    refused(
        "build",
        "-o",
        "x.seine",
        DNA,
        "--config",
        write("my.ini", text),
        says=["my.ini", says],
        code=2,
    )


@pytest.mark.parametrize(
    "path", sorted((ROOT / "config").glob("*.ini")), ids=lambda path: path.stem
)
def test_a_preset_is_its_file(path):
    source = FIXTURES / ("protein.fa" if path.stem == "protein" else "dna.fa")
    assert path.stem in seine("build", "--help").stdout.decode()
    seine("build", "-o", "named.seine", source, "--preset", path.stem, "--fpr", 0.01)
    seine("build", "-o", "file.seine", source, "--config", path, "--fpr", 0.01)
    assert read("named.seine") == read("file.seine")
    if path.stem == "default":
        seine("build", "-o", "plain.seine", source, "--fpr", 0.01)
        assert read("plain.seine") == read("named.seine")
    if path.stem == "long-reads":
        assert info("named.seine")["k"] == 25


@pytest.mark.parametrize(("preset", "source"), [("protein", "protein.fa"), ("codon", "dna.fa")])
def test_a_preset_of_an_alphabet_takes_any_k(preset, source):
    seine("build", "-o", "x.seine", FIXTURES / source, "--preset", preset, "-k", 7, "--fpr", 0.01)
    assert info("x.seine")["k"] == 7


def test_the_backend_is_named_and_never_swapped():
    assert "backend cpu" in seine("topo", "--backend", "auto", env=NO_GPU).stderr
    refused("topo", "--backend", "cuda", env=NO_GPU, says="--backend cuda")


def test_a_filter_that_cannot_fit_is_refused_before_reading():
    os.mkfifo("never_written")
    refused(
        "build",
        "-o",
        "x",
        "never_written",
        "--size",
        "10G",
        "--device-memory",
        "3G",
        says=["needs 10.0 GiB", "4 such"],
        timeout=20,
    )
    plan = seine(
        "build", "--dry-run", DNA, "--size", "10G", "--device-memory", "3G"
    ).stdout.decode()
    assert "needs 10.0 GiB" in plan
    assert "replicated" in seine("build", "--dry-run", DNA).stdout.decode()


def test_statistics(refs):
    seine("build", "-o", "x.seine", refs.folder, "-s", "s.json", "-t", 3, "--fpr", 0.01)
    summary = read_json("s.json")
    (rank,) = summary["ranks"]
    assert {"read", "count", "insert", "overflow", "measure", "write"} <= set(rank["phase_seconds"])
    assert (rank["workers"], rank["files"], rank["input_in_place"], summary["transport"]) == (
        3,
        5,
        True,
        "none",
    )
    assert summary["total"]["input_bytes"] == sum(
        path.stat().st_size for path in refs.folder.iterdir()
    )
    assert summary["total"]["kernel_seconds"] > 0


def stderr_on_terminal(arguments):
    ours, theirs = pty.openpty()
    subprocess.run(
        arguments, stderr=theirs, check=True, env=environment({"TERM": "xterm"}, mpi=True)
    )
    shown = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    return shown


def test_progress_is_for_terminals_only(refs):
    arguments = ["build", "-o", "x.seine", refs.folder, "--fpr", 0.01]
    for ranks in (0, 2):
        shown = stderr_on_terminal(command(*arguments, ranks=ranks))
        assert all(part in shown for part in (b"\r\x1b[K", b"%", b"/s", b"left"))
        assert not set(seine(*arguments, ranks=ranks).stderr) & set("\r\x1b")


def test_threads_follow_the_affinity_mask_and_slurm():
    one_cpu = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    (row,) = table(subprocess.check_output([*one_cpu, PROGRAM, "topo", "--backend", "cpu"]))
    assert (row["cpus"], row["threads"], row["bound"]) == (one_cpu[2], "1", "yes")
    assert (
        json.loads(seine("topo", "--json", env={"SLURM_CPUS_ON_NODE": "1"}).stdout)["ranks"][0][
            "threads"
        ]
        == 1
    )
    assert (
        "of 87.5 MiB"
        in seine("build", "--dry-run", DNA, env={"SLURM_MEM_PER_NODE": "100"}).stdout.decode()
    )


def test_copies_from_a_plain_srun_refuse_to_run():
    refused("build", "-o", "x", DNA, env={"SLURM_STEP_NUM_TASKS": "2"}, says="--mpi=pmix")
    seine("topo", env={"SLURM_NTASKS": "2", "SLURM_PROCID": "0"})
