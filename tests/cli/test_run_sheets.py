"""A sequencing run as it comes: folders of chunks, and the sheets of nf-core's pipelines."""

import csv
import gzip
import os
import struct
from pathlib import Path

import pytest
from compressed import bgzf
from sequences import fasta, fastq, foreign
from support import inflated, read, read_json, refused, seine, table, write


def bam(records, groups=""):
    def record(name, letters):
        codes = ["=ACMGRSVTWYHKDBN".index(letter) for letter in letters]
        body = struct.pack(
            "<iiBBHHHiiii", -1, -1, len(name) + 1, 0, 4680, 0, 4, len(letters), -1, -1, 0
        )
        body += name.encode() + b"\0" + bytes(a << 4 | b for a, b in zip(codes[::2], codes[1::2]))
        body += bytes([40]) * len(letters)
        return struct.pack("<i", len(body)) + body

    header = b"@HD\tVN:1.6\tSO:unknown\n" + groups.encode()
    start = b"BAM\1" + struct.pack("<i", len(header)) + header + struct.pack("<i", 0)
    return bgzf(start + b"".join(record(*one) for one in records))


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
    return [
        make(pattern.format(mate), f"_{Path(pattern).name.partition('{')[0]}x/{mate}")
        for mate in (1, 2)
    ]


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
    "pattern", ["in/L_S1_L00X_R{}_001.fastq.gz", "in/a_LX_{}.fq", "in/runX.end{}.fq"]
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
        (["x_barcode01.fq", "x_barcode02.fq"], "x_barcode01.fq and in/x_barcode02.fq seem to be"),
        (["A_S1_L001_R1_001.fq", "B_S2_L001_R1_001.fq"], "different samples"),
        (["a_R1.fq", "a_R2.fq", "a_I1.fq"], "a_I1.fq has none"),
        (["a_R2.fq"], "no R1 for it"),
    ],
)
def test_folders_that_are_not_one_sample_are_refused(refs, make, names, says):
    for name in names:
        make(f"in/{name}")
    refused("filter", "-d", refs.index, "in", "-o", "clean.fq", says=says)


@pytest.mark.parametrize(
    "patterns",
    [
        ["annA_R{}.fq", "bobB_R{}.fq"],
        ["ERR4000001_{}.fq.gz", "ERR4000002_{}.fq.gz"],
        ["V350000001_L01_41_{}.fq", "V350000001_L01_42_{}.fq"],
    ],
)
def test_two_samples_pool_only_where_that_is_meant(refs, make, patterns):
    kept = [pair(make, f"in/{pattern}") for pattern in patterns]
    files = [f"in/{pattern.format(mate)}" for pattern in patterns for mate in (1, 2)]
    says = [f"{files[0]} and {files[2]} seem to be different samples", "--pool", "--samples"]
    write("folder.csv", "sample,fastq_1\ns,in\n")
    write("rows.csv", "sample,fastq_1,fastq_2\ns,{},{}\ns,{},{}\n".format(*files))
    for given in (files, ["in"], ["--samples", "folder.csv"]):
        refused("profile", refs.index, *given, says=says)
        assert "of 24 reads" in seine("profile", refs.index, *given, "--pool").stderr
    assert "of 24 reads" in seine("profile", refs.index, "--samples", "rows.csv").stderr
    for given in (["in"], ["in", "--single"], ["--samples", "folder.csv"]):
        refused("filter", refs.index, *given, says=says)
    seine("filter", "-d", refs.index, "in", "--pool", "-o", "1.fq", "-O", "2.fq")
    assert read("2.fq").decode() == fastq(kept[0][1] + kept[1][1])


def test_files_that_start_alike_are_not_taken_for_one_sample(refs, make):
    make("s1.fq", "")
    make("s2.fq", "")
    refused("profile", refs.index, "s1.fq", "s2.fq", says="different samples", ranks=2)


def test_mates_are_one_sample_whatever_they_are_called(refs, make):
    make("in/left.fq", "/1")
    make("in/right.fq", "/2")
    assert "of 12 reads" in seine("profile", refs.index, "in/right.fq", "in/left.fq").stderr
    assert "of 12 reads" in seine("filter", refs.index, "in", "--single").stderr
    done = seine("profile", refs.index, write("blank_1.fq", ""), write("blank_2.fq", ""))
    assert [row["genome"] for row in table(done.stdout)] == ["NA"]


def test_pool_takes_further_folders(refs, make):
    kept = [make(f"pass/barcode0{i}/a.fq") for i in (1, 2)]
    refused("profile", refs.index, "pass/barcode01", "pass/barcode02", says="different samples")
    done = seine("filter", "-d", refs.index, "pass", "--pool")
    assert done.stdout.decode() == "".join(map(fastq, kept))
    refused("filter", refs.index, "pass", "--pool", "-o", "pass/x.fq", says="is inside pass")


def test_read_groups_tell_samples_apart(refs, dice):
    def group(name):
        return f"@RG\tID:{name}\tSM:{name}\tPL:PACBIO\n"

    reads = refs.reads(dice, 6)
    write("in/lane1.bam", bam(reads, group("ann")))
    write("in/lane2.bam", bam(reads, "@CO\tSM:other\n" + group("ann")))
    assert "of 12 reads" in seine("filter", refs.index, "in").stderr
    write("in/lane3.bam", bam(reads, group("anne")))
    for command in ("filter", "profile"):
        says = "in/lane1.bam has the sample ann (SM) and in/lane3.bam has anne"
        refused(command, refs.index, "in", says=says)
        assert "of 18 reads" in seine(command, refs.index, "in", "--pool").stderr
    write("both.bam", bam(reads, group("ann") + group("bob")))
    refused("profile", refs.index, "both.bam", says="has bob")


def test_many_lanes_find_their_mates(refs, make):
    lanes = [
        [make(f"in/part{i}_{end}.fq", f"_{i}x/{mate}") for mate, end in ((1, "fwd"), (2, "rev"))]
        for i in range(100)
    ]
    seine("filter", "-d", refs.index, "in", "-o", "1.fq", "-O", "2.fq")
    assert read("2.fq").decode() == "".join(fastq(lane[1]) for lane in lanes)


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


def test_detaxizer(refs, make):
    mates, long = pair(make, "a_{}.fq.gz"), make("l.fq.gz")
    header = "sample,short_reads_fastq_1,short_reads_fastq_2,long_reads_fastq_1"
    screen(refs, header + "\nA,a_1.fq.gz,a_2.fq.gz,l.fq.gz\n")
    assert rows_of("out/run.clean.csv") == [
        header.split(","),
        ["A", out("A_R1.fastq.gz"), out("A_R2.fastq.gz"), out("A.long.fastq.gz")],
    ]
    assert inflated("out/A_R2.fastq.gz") == fastq(mates[1])
    assert inflated("out/A.long.fastq.gz") == fastq(long)


@pytest.mark.parametrize(
    "header", ["instrument_platform,fastq_1", "short_reads_platform,short_reads_1"]
)
def test_platforms_stay_apart(refs, make, header):
    kept = [make(f"{name}.fq") for name in "abc"]
    screen(refs, f"sample,{header}\nA,DNBSEQ,a.fq\nA,ION_TORRENT,b.fq\nA,dnbseq,c.fq\n")
    assert rows_of("out/run.clean.csv")[1:] == [
        ["A", "DNBSEQ", out("A.fastq.gz")],
        ["A", "ION_TORRENT", out("A.single.fastq.gz")],
    ]
    assert inflated("out/A.fastq.gz") == fastq(kept[0] + kept[2])
    assert inflated("out/A.single.fastq.gz") == fastq(kept[1])


def test_joined_rows_that_conflict_get_a_warning(refs, make):
    for name in "abcd":
        make(f"{name}.fq")
    header = "sample,run_accession,fastq_1,strandedness,replicate\n"
    rows = "A,r1,a.fq,forward,1\nB,r2,b.fq,reverse,2\nA,r3,c.fq,{}\nB,r4,d.fq,,2\n"
    assert "warning" not in screen(refs, header + rows.format("forward,1")).stderr
    filtered = screen(refs, header + rows.format("reverse,2"))
    for done in (filtered, seine("profile", refs.index, "--samples", "run.csv")):
        assert done.stderr.count("lines 2 and 4 are joined as sample A") == 2
        assert "strandedness is 'forward' and 'reverse'" in done.stderr
        assert "replicate is '1' and '2'" in done.stderr


def test_a_kind_gets_a_number_if_a_sample_has_its_name(refs, make):
    pair(make, "p_{}.fq")
    kept = {name: make(f"{name}.fq") for name in ("s", "l", "x", "y")}
    screen(
        refs,
        "sample,fastq_1,fastq_2,long_reads\na,p_1.fq,p_2.fq,l.fq\na,s.fq,,\n"
        "a.single,x.fq,,\na.long,y.fq,,\n",
    )
    for stem, name in {"a": "s", "a.long2": "l", "a.single": "x", "a.long": "y"}.items():
        assert inflated(f"out/{stem}.fastq.gz") == fastq(kept[name])
    assert read_json("out/a.single2.summary_mqc.json")["seqs_in"] == 6


def test_suffixes_fit_the_reads_unless_one_is_given(refs, make):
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
