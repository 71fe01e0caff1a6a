"""--exclude, --blacklist and --per-record give one answer on both routes, in any memory."""

import gzip
import struct

import pytest
from index_format import sections_of
from sequences import bases, fasta, fastq, kmers, mutate, residues, reverse_complement
from support import ON_HOST, QUICK, info, on_device, read, read_json, refused, seine, write

ON_DEVICE = on_device(300000)


def tiers_of(path):
    sections = sections_of(read(path))
    return [sections[tag].content for tag in ("main tier", "overflow tier") if tag in sections]


@pytest.mark.parametrize("alphabet,k", [("dna", 31), ("dna", 9), ("protein", 12), ("codon", 10)])
def test_the_filter_is_that_of_the_kmers_that_are_left(dice, alphabet, k):
    letters = residues if alphabet == "protein" else bases
    genome = letters(dice, 9000)
    unwanted = [genome[600:2400], letters(dice, 3000) + genome[4500:4800], genome[900:1500]]
    if alphabet == "dna":
        unwanted.append(reverse_complement(mutate(dice, genome[6000:], 0.02)))
    excluded = {kmer for one in unwanted for _, kmer in kmers(one, k, alphabet)}
    left = {kmer for _, kmer in kmers(genome, k, alphabet)} - excluded
    write("g.fa", fasta([("g", genome)]))
    write("left.fa", fasta(enumerate(left)))
    write("out.fa.gz", gzip.compress(fasta(enumerate(unwanted[1:])).encode()))
    write("out.txt", unwanted[0] + "\n")
    building = ["build", *QUICK, "--alphabet", alphabet, "-k", k]
    seine(*building, "left.fa", "-o", "left")
    for env in (None, ON_DEVICE):
        seine(
            *building, "g.fa", "--exclude", "out.fa.gz", "--exclude", "out.txt", "-o", "x", env=env
        )
        assert tiers_of("x") == tiers_of("left")
        assert info("x")["excluded_kmers"] == len(excluded)


@pytest.mark.parametrize("ranks", [0, 2])
def test_a_set_that_outgrows_the_memory(dice, ranks):
    genome = bases(dice, 500_000)
    write("g/1.fa", fasta([("g", genome[:300_000])]))
    write("g/2.fa", fasta([("g", genome[300_000:])]))
    write("out.fa", fasta([("out", genome[100_000:400_000])]))
    building = ["build", "g", *QUICK, "--exclude", "out.fa", "-s", "s.json"]
    seine(*building, "-o", "host", *ON_HOST)
    assert info("host")["excluded_kmers"] == 300_000 - 30
    tight = ["--memory", "64K", "--placement", "sharded"]
    for how, env in ((ON_HOST, None), ([], ON_DEVICE)):
        seine(*building, *tight, *how, "-o", "tight", ranks=ranks, env=env)
        assert read("tight") == read("host")
    assert read_json("s.json")["total"]["device_text_bytes"] > 800_000


@pytest.mark.parametrize("k", [11, 21, 31, 32])
def test_the_blacklist_is_stored_in_order_and_applied_on_both_routes(dice, k):
    vector = "A" * 40 + bases(dice, 5000)
    write("vector.fa", fasta([("v", vector), ("again", reverse_complement(vector[:900]))]))
    write("g.fa", fasta([("g", bases(dice, 9000) + mutate(dice, vector, 0.03))]))
    building = ["build", "--no-filter", "--sketch-k", k, "--blacklist", "vector.fa", "g.fa"]
    seine(*building, "-o", "host", *ON_HOST)
    seine(*building, "-o", "device", "-s", "s.json", env=ON_DEVICE)
    assert read("device") == read("host")
    assert read_json("s.json")["total"]["device_text_bytes"] > 19_000

    def value(kmer):
        return sum("ACGT".index(letter) << 2 * i for i, letter in enumerate(kmer))

    values = {min(value(kmer), value(reverse_complement(kmer))) for _, kmer in kmers(vector, k)}
    stored = sections_of(read("host"))["blacklist"].content
    assert stored == struct.pack(f"<{len(values)}Q", *sorted(values))
    found = seine("search", "host", "g.fa", env=ON_DEVICE).stdout
    assert found == seine("search", "host", "host", *ON_HOST).stdout


def test_records_of_bundles_of_large_files_and_in_parts(dice):
    def records(prefix, count):
        return [
            (f"{prefix}{i}{' and' * (i % 40)}", bases(dice, dice.randrange(100, 400)))
            for i in range(count)
        ]

    for i in range(6):
        write(f"g/{i}.fa.gz", gzip.compress(fasta(records("same" if i < 2 else i, 40)).encode()))
    long = [("long one", bases(dice, 700_000))]
    write("g/large.fa", fasta(records("a", 300) + long + records("b", 20)).replace("\n", "\r\n"))
    write("g/reads.fq", fastq(records("q", 20)))
    building = ["build", "g", "--per-record", "--no-filter", "-s", "s.json"]
    seine(*building, "-o", "host", *ON_HOST)
    seine(*building, "-o", "device", env=ON_DEVICE)
    assert read("device") == read("host")
    summary = read_json("s.json")
    assert summary["genomes"] == 581
    assert summary["total"]["device_text_bytes"] > 800_000
    searching = ["search", "host", "--per-record", "g/3.fa.gz", "g/4.fa.gz"]
    assert seine(*searching, env=ON_DEVICE).stdout == seine(*searching, *ON_HOST).stdout

    write("g/5.fa.gz", fasta([*records("c", 37), ("short", "ACGT"), ("later", "AC")]))
    for env in (None, ON_DEVICE):
        refused(*building, "-o", "x", env=env, says="5.fa.gz: record 38 (short): has no k-mers")
