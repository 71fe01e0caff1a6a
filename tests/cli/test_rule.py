"""The default match rule: short, repetitive and noisy reads, and weak filters."""

import pytest
from sequences import bases, fasta, fastq, mutate
from support import QUICK, TINY_BUFFERS, info, read_json, refused, seine, write


def matched(index, reads, *options, **how):
    """The numbers of the reads that match."""
    write("reads.fa", fasta((f"{i}x", read) for i, read in enumerate(reads)))
    seine("filter", index, "reads.fa", "-o", "out.fa", *options, **how)
    with open("out.fa") as file:
        return [int(line[1:-2]) for line in file if line[0] == ">"]


def changed_at(read, at):
    return read[:at] + "CGTA"["ACGT".index(read[at])] + read[at + 1 :]


def index_of(genome, *options):
    seine("build", "-o", "own.seine", write("genome.fa", fasta([("genome", genome)])), *options)
    return "own.seine"


@pytest.mark.parametrize("length", [32, 36, 50, 61, 62])
def test_no_single_error_hides_a_short_read(refs, dice, length):
    reads = [changed_at(refs.piece(dice, length), at) for at in range(length)]
    missed = set(range(length)) - set(matched(refs.index, reads))
    # From 2k - 1 bases on, chance asks for two hits, and an error at the very middle leaves one.
    assert missed <= ({29, 30, 31} if length > 60 else set())


def test_either_mate_gets_a_second_look(refs, dice):
    spoilt, other = changed_at(refs.piece(dice, 40), 20), bases(dice, 40)
    pairs = [(spoilt, other), (other, spoilt), (other, other)]
    for mate in (0, 1):
        write(f"{mate}.fq", fastq((f"p{i}", pair[mate]) for i, pair in enumerate(pairs)))
    kept = seine("filter", "-d", refs.index, "0.fq", "1.fq").stdout.decode()
    assert kept == fastq([("p2", other)] * 2)


def test_explicit_thresholds_only_count_hits(refs, dice):
    reads = [
        changed_at(refs.piece(dice, 40), 20),
        refs.piece(dice, 34) + "N" + bases(dice, 60),
        refs.piece(dice, 38) + "N" + bases(dice, 60),
    ]
    assert matched(refs.index, reads) == [0, 1, 2]
    assert matched(refs.index, reads, "-a", 4) == [1, 2]
    assert matched(refs.index, reads, "-r", 0.005) == [2]


def test_a_repeat_matches_by_its_flanks(dice):
    loci = [bases(dice, 25) + unit * (50 // len(unit)) + bases(dice, 25) for unit in ("CA", "GATA")]
    index = index_of(bases(dice, 2000).join(["", *loci, "A" * 90, ""]))
    # A new allele leaves only k-mers that are partly repeat.
    alleles = [locus[:50] + locus[46:] for locus in loci]
    strangers = [bases(dice, 25) + middle + bases(dice, 25) for middle in ("CA" * 25, "A" * 50)]
    assert matched(index, alleles + strangers) == [0, 1]
    assert matched(index, alleles + strangers, "--count-low-complexity") == [0, 1, 2, 3]


def test_hits_must_be_near_each_other_in_a_long_read(refs, dice):
    def read(spacing):
        hits = "".join(f"N{refs.piece(dice, 32)}N{bases(dice, spacing)}" for _ in range(12))
        return hits + bases(dice, 200000 - len(hits))

    assert matched(refs.index, [read(50), read(8000)]) == [0]


def test_verdicts_do_not_depend_on_how_reads_are_looked_up(refs, dice):
    reads = [
        mutate(dice, refs.piece(dice, length), rate)
        for length, rate in [(36, 0.06), (45, 0.04), (150, 0.1), (2500, 0.14), (9000, 0.17)] * 40
    ]
    expected = matched(refs.index, reads)
    for kind in range(5):
        assert 0 < sum(i % 5 == kind for i in expected) < 40
    assert matched(refs.index, reads, "--no-early-exit") == expected
    assert matched(refs.index, reads, env=TINY_BUFFERS) == expected
    assert matched(refs.index, reads, "--placement", "sharded", ranks=2) == expected


@pytest.mark.parametrize(
    "options",
    [["--preset", "compact"], ["--fpr", 0.02], ["-k", 13], ["--size", "200K", "--no-overflow"]],
    ids=lambda options: str(options[0]),
)
def test_a_weak_filter_matches_its_own_reads_and_few_others(dice, options):
    genome = bases(dice, 200000)
    index = index_of(genome, *options)
    for length, count in [(40, 10000), (150, 10000), (5000, 300)]:
        strangers = [bases(dice, length) for _ in range(count)]
        assert len(matched(index, strangers)) <= 0.002 * count + 1
    own = [mutate(dice, genome[at : at + 150], 0.007) for at in range(0, 150000, 1000)]
    assert len(matched(index, own)) == len(own)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["-k", 9], "larger -k"),
        (["--size", "16K"], "--size"),
        (["--size", "16K", "--no-overflow"], "--size"),
    ],
)
def test_an_index_that_cannot_tell_is_refused(dice, options, advice):
    genome = bases(dice, 100000)
    index = index_of(genome, *options)
    write("reads.fq", fastq([("own", genome[:100])]))
    refused("filter", "-d", index, "reads.fq", "-o", "out.fq", says=["from chance", advice])
    assert matched(index, [genome[:100]], "-a", 20) == [0]


def test_build_says_when_k_is_too_small_for_the_references(dice):
    write("genome.fa", fasta([("genome", bases(dice, 100000))]))
    for k in (11, 21):
        said = seine("build", "-o", "x.seine", "genome.fa", "-k", k, *QUICK).stderr
        assert ("of all possible" in said) == (k == 11)


def test_the_summary_describes_the_rule(dice):
    index = index_of(bases(dice, 50000), *QUICK)
    matched(index, [bases(dice, 50)], "-s", "default.json")
    matched(index, [bases(dice, 50)], "-s", "counted.json", "-a", 3)
    default, counted = read_json("default.json"), read_json("counted.json")
    assert default["rule"] == "weighted"
    assert default["hit_chance"] == pytest.approx(info(index)["fpr"])
    assert (counted["rule"], counted["abs_threshold"]) == ("counted", 3)
    assert counted["rel_threshold"] == pytest.approx(0.005)


def test_the_short_reads_preset_finds_fragments(dice):
    genome = bases(dice, 50000)
    index = index_of(genome, "--preset", "short-reads")
    own = [changed_at(genome[100 * at : 100 * at + 28], at) for at in range(28)]
    assert matched(index, own + [bases(dice, 28) for _ in range(200)]) == list(range(28))
