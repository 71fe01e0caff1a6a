"""What only a GPU shows."""

import json
import os
import subprocess

import pytest
from support import read, read_json, seine


def test_auto_takes_the_gpu():
    assert "backend cuda" in seine("topo", "--backend", "auto").stderr


def test_buffers_are_pinned_on_the_gpus_node():
    (rank,) = json.loads(seine("topo", "--json").stdout)["ranks"]
    assert rank["gpu"]
    assert rank["bound"]
    assert rank["pinned_on_node"] or rank["numa_node"] is None


def test_transfers_are_counted(refs):
    seine("build", "-o", "x.seine", refs.folder, "-s", "s.json")
    total = read_json("s.json")["total"]
    assert not total["input_in_place"]
    for key in (
        "direct_bytes",
        "direct_chunks",
        "staged_bytes",
        "staged_chunks",
        "pinned_buffers",
        "staging_capacity_bytes",
        "kernel_seconds",
    ):
        assert total[key] > 0
    assert total["transfers"] > total["direct_chunks"] + total["staged_chunks"]


@pytest.mark.parametrize("placement", ["replicated", "sharded"])
def test_ranks_that_share_a_gpu_need_no_settings(refs, placement):
    seine(
        "build",
        "-o",
        "x.seine",
        refs.folder,
        "-s",
        "s.json",
        "--placement",
        placement,
        ranks=4,
        nccl=False,
    )
    summary = read_json("s.json")
    assert summary["transport"] == (
        "nccl" if len({rank["gpu"] for rank in summary["ranks"]}) == 4 else "mpi-staged"
    )
    assert read("x.seine") == read(refs.index)


def test_a_bitset_of_many_windows_and_an_odd_size(refs):
    size = (150 << 20) + 32
    seine("build", "-o", "cpu.seine", refs.folder, "--size", size, "--backend", "cpu")
    seine("build", "-o", "x.seine", refs.folder, "--size", size, ranks=3)
    assert read("x.seine") == read("cpu.seine")


def test_a_slow_peer_does_not_trip_the_nccl_deadline(refs):
    """Rank 0 waits for its input for longer than a transfer may take."""
    os.mkfifo("slow")
    with subprocess.Popen(["sh", "-c", 'exec >slow; sleep 12; cat "$0"', refs.folder / "g0.fa"]):
        seine(
            "query",
            refs.index,
            "slow",
            "-o",
            "out",
            "--placement",
            "sharded",
            ranks=2,
            env={"SEINE_NCCL_TIMEOUT": "8"},
        )
    assert read("out") == seine("query", refs.index, refs.folder / "g0.fa").stdout


def test_a_filter_past_4_gib_that_no_rank_may_hold(refs):
    reads, cap = refs.folder / "g0.fa", ["--device-memory", "3G"]
    seine("build", "-o", "whole.seine", refs.folder, "--size", "5G")
    seine("build", "-o", "x.seine", refs.folder, "--size", "5G", *cap, "-s", "build", ranks=4)
    seine("query", "x.seine", reads, "-o", "hits", *cap, "-s", "query", ranks=4)
    assert read("hits") == seine("query", "whole.seine", reads).stdout
    assert subprocess.run(["cmp", "whole.seine", "x.seine"]).returncode == 0
    for summary in map(read_json, ("build", "query")):
        assert (summary["placement"], summary["transport"]) == ("sharded", "nccl")
        for rank in summary["ranks"]:
            print(rank["device_peak_bytes"], rank["host_peak_bytes"])
            assert 5 << 28 < rank["device_peak_bytes"] < 3 << 30
            assert rank["host_peak_bytes"] < 3 << 30
    for index in ("whole.seine", "x.seine"):
        os.remove(index)
