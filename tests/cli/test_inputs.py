"""Files as people have them give the same result as the clean file."""

import gzip
import random

import pytest
from compressed import CODECS, bgzf, need_codec
from sequences import bases, fasta, fastq, matching, wrap
from support import QUICK, info, read, read_json, seine, shell, table, write


@pytest.fixture(scope="module")
def clean(refs):
    """Reads, too few to be marked as such, and the index and table that their clean FASTA gives."""
    reads = refs.reads(random.Random(3), 30, 150) + [("in_long", refs.genomes[2])]
    text = fasta(reads).encode()
    seine("build", "-o", refs.index.parent / "clean.seine", *QUICK, stdin=text)
    return (
        reads,
        read(refs.index.parent / "clean.seine"),
        seine("query", refs.index, stdin=text).stdout,
    )


def check_same(refs, clean, content, **options):
    _, index, rows = clean
    content = content.encode() if isinstance(content, str) else content
    assert seine("query", refs.index, write("reads.fa", content), **options).stdout == rows
    seine("build", "-o", "x.seine", *QUICK, stdin=content, **options)
    assert read("x.seine") == index


def wrapped_fastq(reads, width):
    return "".join(
        f"@{name}\n{wrap(s, width)}+{name}\n{wrap(('@+h' * len(s))[: len(s)], width)}"
        for name, s in reads
    )


SPELLINGS = {
    "crlf": lambda reads: fasta(reads).replace("\n", "\r\n"),
    "crlf fastq": lambda reads: fastq(reads).replace("\n", "\r\n"),
    "no last newline": lambda reads: fasta(reads)[:-1],
    "no last newline fastq": lambda reads: fastq(reads)[:-1],
    "blank lines": lambda reads: "\n\n" + fasta(reads).replace("\n", "\n\n"),
    "blank lines fastq": lambda reads: "\n".join(fastq([record]) for record in reads) + "\n\n",
    "byte order marks": lambda reads: "\ufeff" + fasta(reads[:9]) + "\ufeff" + fasta(reads[9:]),
    "one letter a line": lambda reads: fasta(reads, 1),
    "one line": lambda reads: fasta(reads, 10**6),
    "trailing blanks": lambda reads: fasta(reads).replace("\n", " \t\n"),
    "wrapped fastq with @, + and Phred+64": lambda reads: wrapped_fastq(reads, 61),
    "a header with tar's magic": lambda reads: fasta(
        [(reads[0][0].ljust(255) + "mustard", reads[0][1]), *reads[1:]]
    ),
    "lower case": lambda reads: fasta((name, s.lower()) for name, s in reads),
    "rna": lambda reads: fasta((name, s.replace("T", "U")) for name, s in reads),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings(refs, clean, spelling):
    check_same(refs, clean, SPELLINGS[spelling](clean[0]))


@pytest.mark.parametrize("suffix", CODECS)
def test_members_split_in_mid_record_with_empty_ones_between(refs, clean, suffix):
    """The file's name says plain FASTA, whatever is in it."""
    need_codec(suffix)
    text = fastq(clean[0]).encode()
    check_same(
        refs,
        clean,
        b"".join(
            CODECS[suffix](part) for part in (b"", text[:1], text[1:777], b"", text[777:], b"")
        ),
    )


def test_plain_text_under_a_gzip_name(refs, clean):
    assert seine("query", refs.index, write("reads.fq.gz", fastq(clean[0]))).stdout == clean[2]


def test_bgzf_and_gzip_joined_with_cat(refs, clean):
    text = fasta(clean[0]).encode()
    check_same(
        refs, clean, bgzf(text[:5000], 300) + gzip.compress(text[5000:6000]) + bgzf(text[6000:])
    )


def test_cr_at_the_edge_of_every_buffer(refs, clean):
    text = wrapped_fastq(clean[0][:5], 70).replace("\n", "\r\n").encode()
    members = b"".join(
        gzip.compress(part + b"\r") for part in text.split(b"\r")[:-1]
    ) + gzip.compress(b"\n")
    assert (
        seine("query", refs.index, stdin=members).stdout.splitlines() == clean[2].splitlines()[:6]
    )
    assert seine("filter", "-d", "-a", 999, refs.index, stdin=members).stdout == text


@pytest.mark.parametrize("trial", range(12))
def test_results_do_not_depend_on_form_buffers_threads_or_ranks(refs, clean, trial):
    dice = random.Random(trial)
    reads, _, rows = clean
    text = (
        dice.choice([fasta, wrapped_fastq])(reads, dice.randint(1, 200))
        .replace("\n", dice.choice(["\n", "\r\n"]))
        .encode()
    )
    suffix, cut = dice.choice(list(CODECS)), dice.randrange(len(text))
    need_codec(suffix)
    content = text if trial % 4 == 0 else CODECS[suffix](text[:cut]) + CODECS[suffix](text[cut:])
    env = {
        "SEINE_BATCH_SYMBOLS": str(dice.randint(1, 9000)),
        "SEINE_TILE_BYTES": str(dice.randint(1, 9000)),
    }
    source = dice.choice(["-", write("reads", content)])
    seine(
        "query",
        refs.index,
        source,
        "-o",
        "out",
        "-t",
        dice.randint(1, 5),
        env=env,
        ranks=dice.choice([0, 0, 2, 3]),
        stdin=content if source == "-" else b"",
    )
    assert read("out") == rows


def test_fifos_and_process_substitution(refs, clean):
    write("reads.fq", fastq(clean[0]))
    assert shell(f"$seine query $backend {refs.index} <(gzip -c reads.fq)") == clean[2]
    assert (
        shell(f"mkfifo in; (sleep 0.3; cat reads.fq >in) & $seine query $backend {refs.index} in")
        == clean[2]
    )
    shell("$seine build $backend --no-filter -o x.seine <(cat reads.fq) -l <(echo reads.fq)")
    one, other = info("x.seine")["genome_list"]
    assert one["distinct_kmers"] == other["distinct_kmers"]


def test_mate_pipes_with_one_writer_and_one_reader_do_not_deadlock(refs, dice):
    first, second = refs.reads(dice, 300, 35, "/1"), refs.reads(dice, 300, 250, "/2")
    pairs = "".join(fastq(pair) for pair in zip(first, second))
    write("both.fq", pairs * 300)
    rows = shell(f"""mkfifo in1 in2 out1 out2
        awk 'BEGIN {{ printf "" >"in2" }} {{ print >(int((NR - 1) / 4) % 2 ? "in2" : "in1") }}' both.fq &
        $seine filter $backend {refs.index} in1 in2 -o out1 -O out2 &
        paste out2 out1 | wc -l
        wait $!""")
    assert int(rows) == 4 * 300 * len(matching(first))


@pytest.mark.parametrize("letter", "NRYKMSWBDHVXn.-*")
def test_other_letters_break_only_the_kmers_that_span_them(refs, dice, letter):
    piece = refs.piece(dice, 100)
    (row,) = table(
        seine(
            "query", refs.index, stdin=fastq([("r", piece[:50] + letter + piece[51:])]).encode()
        ).stdout
    )
    assert (row["length"], row["kmers"], row["hits"]) == ("100", "39", "39")


def test_empty_reads_empty_names_and_duplicates(refs, dice):
    reads = [("", ""), ("same", "ACGT"), ("same", refs.piece(dice, 31)), (" only a comment", "")]
    for layout in (fasta, fastq):
        text = layout(reads).encode()
        assert seine("query", refs.index, stdin=text).stdout.splitlines()[1:] == [
            b"\t0\t0\t0",
            b"same\t4\t0\t0",
            b"same\t31\t1\t1",
            b"only\t0\t0\t0",
        ]
        assert seine(
            "filter", "-d", "--keep-short", refs.index, stdin=text
        ).stdout.decode() == layout(reads[:2] + reads[3:])


@pytest.mark.parametrize(
    "content", [b"", b"\r\n", gzip.compress(b""), bgzf(b"")], ids=["none", "blank", "gzip", "bgzf"]
)
def test_empty_read_files_give_valid_outputs(refs, content):
    write("1.fq.gz", content)
    write("2.fq.gz", content)
    assert seine("query", refs.index, "1.fq.gz").stdout == b"name\tlength\tkmers\thits\n"
    seine("filter", refs.index, "1.fq.gz", "2.fq.gz", "-o", "a.gz", "-O", "b.fq", "-s", "s.json")
    assert gzip.decompress(read("a.gz")) == read("b.fq") == b""
    assert read("a.gz")
    assert read_json("s.json")["seqs_removed_proportion"] == 0


def test_lists_folders_and_odd_paths(dice):
    paths = ["my génomes/a b.fa", "my génomes/deep/c.FNA.gz", "my génomes/no suffix"]
    for path in paths:
        write(path, fasta([("x", bases(dice, 100))]))
    write("my génomes/README", "notes")
    write("my génomes/._a b.fa", b"\0\5\26\7")
    write("list", f'\ufeff# mine\r\n\r\n  {paths[0]} \r\n"{paths[1]}"\t\r\n{paths[2]}')
    seine("build", "--no-filter", "-o", "listed.seine", "-l", "list")
    assert (
        "ignored 1 file"
        in seine("build", "--no-filter", "-o", "walked.seine", "my génomes/").stderr
    )
    assert [genome["name"] for genome in info("listed.seine")["genome_list"]] == paths
    assert read("walked.seine") == read("listed.seine")


def test_config_files_as_people_type_them(refs):
    write(
        "my.ini",
        "\ufeff; mine\r\n\r\n[Filter]\r\n  K = 25  \r\n\tsmer=22 ; short\r\nno_overflow: yes\r\nfpr = '1e-2' # loose",
    )
    seine("build", "-o", "x.seine", refs.folder, "--config", "my.ini", "--smer", 21)
    facts = info("x.seine")
    assert (facts["k"], facts["smer"], facts["overflow_bytes"]) == (25, 21, 0)
    assert 1e-3 < facts["fpr"] <= 1e-2
