"""Wrong verdicts on simulated reads of many kinds against human chrX: see docs/accuracy.md."""

import collections
import subprocess
import sys

import pytest
from support import read, seine

# The greatest share of wrong verdicts. Each host read should match, and no other.
BOUNDS = {
    "host_36": 0.025,
    "host_50": 0.016,
    "host_75": 0.004,
    "host_100": 0.0008,
    "host_150": 0.0002,
    "host_repeat_100": 0.015,
    "host_repeat_150": 0.003,
    "host_polyA_100": 0.05,
    "host_1kb_5pc_errors": 0,
    "host_1kb_10pc_errors": 0.03,
    "host_1kb_inside_50kb": 0,
    "other_parasite_30kb": 1 / 300,
    **{f"other_parasite_{length}": 0.0015 for length in (36, 50, 75, 100, 150, "3kb")},
    **{f"other_bacterium_{length}": 0.0003 for length in (36, 50, 75, 100, 150, "30kb")},
}


@pytest.fixture(scope="module")
def human(data, tmp_path_factory):
    index = tmp_path_factory.mktemp("panel") / "human.seine"
    seine("build", "-o", index, data / "hosts/human_chrX.fa.gz", "--no-markers")
    return index


def count_sets(text):
    names = text.decode().splitlines()[::4]
    return collections.Counter(name[1:].rpartition("_")[0] for name in names)


@pytest.mark.parametrize("seed", [1, 2])
def test_wrong_verdicts_stay_within_bounds(human, data, shared, seed):
    subprocess.run([sys.executable, shared / "data/panel", data, ".", str(seed)], check=True)
    reads = b"".join(read(f"{name}.fq") for name in BOUNDS)
    sizes = count_sets(reads)
    matched = count_sets(seine("filter", human, "--single", stdin=reads).stdout)
    wrong = {
        name: sizes[name] - matched[name] if name.startswith("host") else matched[name]
        for name in BOUNDS
    }
    assert {name: n for name, n in wrong.items() if n / sizes[name] > BOUNDS[name]} == {}
