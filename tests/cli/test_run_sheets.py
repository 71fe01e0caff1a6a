"""A sequencing run as it comes: folders of chunks, and the sheets of nf-core's pipelines."""

import csv
import gzip
import os
import struct
from pathlib import Path

import pytest
from support import bgzf, fasta, fastq, foreign, read, read_json, refused, seine, table, write


def bam(records):
    def record(name, letters):
        codes = ["=ACMGRSVTWYHKDBN".index(letter) for letter in letters]
        body = struct.pack(
            "<iiBBHHHiiii", -1, -1, len(name) + 1, 0, 4680, 0, 4, len(letters), -1, -1, 0
        )
        body += name.encode() + b"\0" + bytes(a << 4 | b for a, b in zip(codes[::2], codes[1::2]))
        body += bytes([40]) * len(letters)
        return struct.pack("<i", len(body)) + body

    header = b"@HD\tVN:1.6\tSO:unknown\n"
    start = b"BAM\1" + struct.pack("<i", len(header)) + header + struct.pack("<i", 0)
    return bgzf(start + b"".join(record(*one) for one in records))


def need_bam_output():
    if "BAM output: not built in" in seine("--version").stdout.decode():
        pytest.skip("this build has no htslib")


@pytest.fixture
def make(refs, dice):
    """Writes a file of reads in the format of its name, and gives those that are not the host's."""

    def make_file(path, tag=None):
        records = refs.reads(dice, 6, suffix=f"x{dice.getrandbits(40):x}z" if tag is None else tag)
        text = (fasta if ".fa." in path or path.endswith(".fa") else fastq)(records).encode()
        packed = gzip.compress(text) if path.endswith(".gz") else text
        write(path, bam(records) if path.endswith(".bam") else packed)
        return foreign(records)

    return make_file


def pair(make, pattern):
    return [make(pattern.format(mate), f"_{Path(pattern).name[0]}x/{mate}") for mate in (1, 2)]


def inflated(path):
    return gzip.decompress(read(path)).decode()


def rows_of(path, separator=","):
    with open(path, newline="") as file:
        return list(csv.reader(file, delimiter=separator))


def out(name):
    return str(Path("out", name).resolve())


def screen(refs, text, *options, **more):
    write("run.csv", text)
    return seine("filter", "-d", refs.index, "--samples", "run.csv", "-o", "out", *options, **more)


@pytest.mark.parametrize("ranks", [0, 2])
def test_a_barcode_folder_is_read_in_the_order_of_its_chunks(refs, make, ranks):
    kept = [make(f"pass/barcode01/FAX_pass_barcode01_ab_{i}.fastq.gz") for i in range(120)]
    seine("filter", "-d", refs.index, "pass/barcode01/", "-o", "clean.fq", ranks=ranks)
    assert read("clean.fq").decode() == "".join(map(fastq, kept))


def test_chunks_1_and_2_are_not_taken_for_mates(refs, make):
    kept = [make(f"barcode01/run_{i}.fastq", "") for i in range(3)]
    assert seine("filter", "-d", refs.index, "barcode01").stdout.decode() == "".join(
        map(fastq, kept)
    )


def test_bam_folders_are_reads_but_no_references(refs, make):
    kept = [make(f"barcode01/run_{i}.bam") for i in range(11)]
    write("barcode01/run_0.bam.bai", b"BAI\1")
    done = seine("filter", "-d", refs.index, "barcode01")
    assert done.stdout.decode() == "".join(map(fastq, kept))
    assert "warning" not in done.stderr
    assert len(table(seine("query", refs.index, "barcode01").stdout)) == 66
    assert "of 66 reads" in seine("profile", refs.index, "barcode01").stderr
    refused("build", "-o", "x.seine", "barcode01", says="no FASTA or FASTQ files")


@pytest.mark.parametrize(
    "pattern", ["in/L_S1_L00X_R{}_001.fastq.gz", "in/X_{}.fq", "in/X.end{}.fq"]
)
def test_mates_in_a_folder_are_paired(refs, make, pattern):
    lanes = [pair(make, pattern.replace("X", lane)) for lane in "78"]
    seine("filter", "-d", refs.index, "in", "-o", "1.fq", "-O", "2.fq")
    for mate in (0, 1):
        assert read(f"{mate + 1}.fq").decode() == "".join(fastq(lane[mate]) for lane in lanes)


@pytest.mark.parametrize(
    "names,says",
    [
        (["barcode01/a.fq", "barcode02/a.fq"], "reads in further folders"),
        (["a.fq", "a.bam"], "may be the same reads"),
        (["x_barcode01.fq", "x_barcode02.fq"], "files of barcode01 and of barcode02"),
        (["A_S1_L001_R1_001.fq", "B_S2_L001_R1_001.fq"], "files of A and of B"),
        (["a_R1.fq", "a_R2.fq", "a_I1.fq"], "a_I1.fq has none"),
        (["a_R2.fq"], "no R1 for it"),
    ],
)
def test_folders_that_are_not_one_sample_are_refused(refs, make, names, says):
    for name in names:
        make(f"in/{name}")
    refused("filter", "-d", refs.index, "in", "-o", "clean.fq", says=says)


def test_no_output_goes_inside_an_input_folder(refs, make):
    make("in/a.fq")
    os.symlink("in", "link")
    refused("filter", refs.index, "in", "-o", "link/clean.fq", says="is inside in")
    refused("filter", refs.index, "in", "in", says="give it alone")
    write("run.csv", "sample,fastq_1\na,in\n")
    refused("filter", refs.index, "--samples", "run.csv", "-o", "in/new", says="is inside in")
    assert not Path("in/new").exists()


def test_folders_in_a_sheet(refs, make):
    chunks = [make(f"barcode01/a_{i}.fastq.gz") for i in range(11)]
    mates = pair(make, "illumina/a_R{}.fq")
    screen(refs, "sample\tfastq_1\nb\tbarcode01/\ni\tillumina\n")
    assert inflated("out/b.fastq.gz") == "".join(map(fastq, chunks))
    assert inflated("out/i_R2.fastq.gz") == fastq(mates[1])
    assert rows_of("out/run.clean.tsv", "\t") == [
        ["sample", "fastq_1", "fastq_2"],
        ["b", out("b.fastq.gz"), ""],
        ["i", out("i_R1.fastq.gz"), out("i_R2.fastq.gz")],
    ]
    assert "of 66 reads" in seine("profile", refs.index, "--samples", "run.csv").stderr


def test_rnaseq(refs, make):
    lanes = [pair(make, name + "_{}.fq.gz") for name in "ab"]
    make("c.fq.gz")
    header = "sample,fastq_1,fastq_2,strandedness,note\n"
    rows = 'z,a_1.fq.gz,a_2.fq.gz,auto,"a, ""b""\nc"\n007,c.fq.gz,,reverse\nz,b_1.fq.gz,b_2.fq.gz,auto,'
    screen(refs, header + rows)
    assert inflated("out/z_R1.fastq.gz") == fastq(lanes[0][0] + lanes[1][0])
    assert rows_of("out/run.clean.csv") == [
        header.strip().split(","),
        ["z", out("z_R1.fastq.gz"), out("z_R2.fastq.gz"), "auto", 'a, "b"\nc'],
        ["007", out("007.fastq.gz"), "", "reverse", ""],
    ]
    summary = read_json("out/z.summary_mqc.json")
    assert {"version", "backend", "simd", "placement", "transport"} <= set(summary)
    make("c.bam")
    write("run.csv", "sample,fastq_1,fastq_2,genome_bam\nc,c.fq.gz,,c.bam\n")
    refused("filter", refs.index, "--samples", "run.csv", says="'genome_bam' has c.bam")


@pytest.mark.parametrize("ranks", [0, 3])
def test_taxprofiler(refs, make, ranks):
    pair(make, "p_{}.fq.gz")
    kept = {name: make(f"{name}.fq.gz") for name in ("se", "ont1", "ont2", "hifi", "only")}
    contigs = make("c.fa.gz")
    screen(
        refs,
        "sample,run_accession,instrument_platform,fastq_1,fastq_2,fasta\n"
        "A,r1,OXFORD_NANOPORE,ont1.fq.gz,,\nA,r2,ILLUMINA,se.fq.gz,,\n"
        "A,r3,ILLUMINA,p_1.fq.gz,p_2.fq.gz,\nA,r4,PACBIO_SMRT,hifi.fq.gz,,\n"
        "A,r5,OXFORD_NANOPORE,ont2.fq.gz,,\nA,r6,ILLUMINA,,,c.fa.gz\n"
        "B,r7,OXFORD_NANOPORE,only.fq.gz,,\n",
        ranks=ranks,
    )
    assert rows_of("out/run.clean.csv")[1:] == [
        ["A", "r1", "OXFORD_NANOPORE", out("A.long.fastq.gz"), "", ""],
        ["A", "r2", "ILLUMINA", out("A.fastq.gz"), "", ""],
        ["A", "r3", "ILLUMINA", out("A_R1.fastq.gz"), out("A_R2.fastq.gz"), ""],
        ["A", "r4", "PACBIO_SMRT", out("A.long2.fastq.gz"), "", ""],
        ["A", "r6", "ILLUMINA", "", "", out("A.fasta.gz")],
        ["B", "r7", "OXFORD_NANOPORE", out("B.fastq.gz"), "", ""],
    ]
    assert inflated("out/A.long.fastq.gz") == fastq(kept["ont1"] + kept["ont2"])
    assert inflated("out/A.long2.fastq.gz") == fastq(kept["hifi"])
    assert inflated("out/A.fastq.gz") == fastq(kept["se"])
    assert inflated("out/A.fasta.gz") == fasta(contigs)


def test_mag(refs, make):
    for name in "ab":
        pair(make, name + "_{}.fq.gz")
    long = make("l.fq.gz")
    make("m.fq.gz")
    header = "sample,run,group,short_reads_1,short_reads_2,short_reads_platform,long_reads,"
    screen(
        refs,
        header + "long_reads_platform\nA,1,0,a_1.fq.gz,a_2.fq.gz,ILLUMINA,,\n"
        "A,2,0,b_1.fq.gz,b_2.fq.gz,ILLUMINA,l.fq.gz,OXFORD_NANOPORE\nB,1,1,,,,m.fq.gz,PACBIO_SMRT\n",
    )
    short = [out("A_R1.fastq.gz"), out("A_R2.fastq.gz"), "ILLUMINA"]
    assert rows_of("out/run.clean.csv")[1:] == [
        ["A", "1", "0", *short, out("A.long.fastq.gz"), "OXFORD_NANOPORE"],
        ["B", "1", "1", "", "", "", out("B.fastq.gz"), "PACBIO_SMRT"],
    ]
    assert inflated("out/A.long.fastq.gz") == fastq(long)


def test_suffixes_fit_the_reads_unless_one_is_given(refs, make):
    need_bam_output()
    kept = make("a.bam")
    make("a.fa")
    text = "sample;bam;fasta\nA;a.bam;a.fa\n"
    screen(refs, text, "--bins", "bins")
    assert rows_of("out/run.clean.csv", ";")[1] == ["A", out("A.bam"), out("A.fasta.gz")]
    assert seine("filter", "-d", refs.index, "out/A.bam").stdout.decode() == fastq(kept)
    assert {"A.refs.fasta.gz", "A.bam.refs.bam"} <= set(os.listdir("bins"))
    screen(refs, text, "--suffix", "txt")
    assert read("out/A.bam.txt").decode() == fastq(kept)


@pytest.mark.parametrize("ranks", [0, 2])
@pytest.mark.parametrize("suffix", ["bam", "fastq.gz"])
def test_chunks_with_no_reads_change_nothing(refs, make, ranks, suffix):
    if suffix == "bam":
        need_bam_output()
    kept = [make(f"barcode01/a_{i}.{suffix}") for i in (1, 2, 4, 10)]
    for i in (0, 3):
        write(f"barcode01/a_{i}.{suffix}", bam([]) if suffix == "bam" else gzip.compress(b""))
    screen(refs, "sample,fastq_1\nA,barcode01\n", ranks=ranks)
    again = seine("filter", "-d", refs.index, f"out/A.{suffix}")
    assert again.stdout.decode() == "".join(map(fastq, kept))


def test_a_failed_sample_is_left_out_of_the_sheet_whole(refs, make):
    make("a.fq")
    make("b.fq")
    write("cut.fq", "@r\nACGT\n+\n")
    screen(refs, "sample,fastq_1,long_reads\nA,a.fq,cut.fq\nB,b.fq,\n", code=1)
    assert rows_of("out/run.clean.csv")[1:] == [["B", out("B.fastq.gz"), ""]]
