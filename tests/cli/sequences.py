"""Making genomes and reads, and listing their k-mers naively."""

import gzip
import random

from support import seine, write

RESIDUES = "ACDEFGHIKLMNPQRSTVWY"
# The residue of each codon, from AAA to TTT.
GENETIC_CODE = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF"
BASE_OF_BYTE = bytes(b"ACGT"[value % 4] for value in range(256))


def bases(dice, length):
    return dice.randbytes(length).translate(BASE_OF_BYTE).decode()


def residues(dice, length):
    return "".join(dice.choices(RESIDUES, k=length))


def reverse_complement(sequence):
    return sequence.translate(str.maketrans("ACGTacgt", "TGCAtgca"))[::-1]


def mutate(dice, sequence, rate):
    letters = list(sequence)
    for position in dice.sample(range(len(letters)), round(rate * len(letters))):
        letters[position] = dice.choice("ACGT".replace(letters[position], ""))
    return "".join(letters)


def piece(dice, sequence, length):
    start = dice.randrange(len(sequence) - length + 1)
    return sequence[start : start + length]


def incomplete(dice, genome, share, contig=5000):
    starts = range(0, len(genome), contig)
    return [genome[at : at + contig] for at in dice.sample(starts, round(share * len(starts)))]


def index_of_contigs(home, genomes, *options):
    """An index without a filter, of genomes that are each a list of contigs."""
    for name, contigs in genomes.items():
        write(home / name, fasta(enumerate(contigs)))
    seine("build", "--no-filter", "-o", "x.seine", *genomes, *options, cwd=home)
    return home / "x.seine"


def wrap(text, width):
    return "".join(text[i : i + width] + "\n" for i in range(0, len(text), width))


def fasta(records, width=70):
    return "".join(f">{name}\n{wrap(sequence, width)}" for name, sequence in records)


def fastq(records):
    return "".join(f"@{name}\n{sequence}\n+\n{'I' * len(sequence)}\n" for name, sequence in records)


def kmers(sequence, k, alphabet="dna", both_strands=True):
    """Yields (position in letters, k-mer) for each valid window."""
    sequence = sequence.upper()
    step = 3 if alphabet == "codon" else 1
    if alphabet != "protein":
        sequence = sequence.replace("U", "T")
    for at in range(0, len(sequence) - k * step + 1, step):
        word = sequence[at : at + k * step]
        if alphabet == "protein":
            if word.isalpha():
                yield at, word
        elif not word.strip("ACGT"):
            yield at, min(word, reverse_complement(word)) if both_strands else word


class Collection:
    """Five genomes: two are kin, and all share a repeat that crowds its blocks."""

    def __init__(self, home):
        dice = random.Random(1)
        repeat = bases(dice, 300)
        self.genomes = [
            bases(dice, size) + "".join(mutate(dice, repeat, 0.05) for _ in range(30))
            for size in (90000, 40000, 20000, 5000)
        ]
        self.genomes.append(mutate(dice, self.genomes[1], 0.02))
        self.folder = home / "genomes"
        self.index = home / "refs.seine"
        for i, genome in enumerate(self.genomes):
            text = fasta([(f"g{i}", genome[:3000]), (f"g{i}_rest", genome[3000:])]).encode()
            write(self.folder / f"g{i}.fa{'.gz' * (i % 2)}", gzip.compress(text) if i % 2 else text)

    def piece(self, dice, length):
        start = dice.randrange(3000, 90000 - length)
        letters = self.genomes[0][start : start + length]
        return reverse_complement(letters) if dice.random() < 0.5 else letters

    def reads(self, dice, count, length=100, suffix=""):
        """Names starting with "in" match, and those starting with "out" do not."""
        return [
            (f"in{i}{suffix}", self.piece(dice, length))
            if i % 3
            else (f"out{i}{suffix}", bases(dice, length))
            for i in range(count)
        ]


def matching(records):
    return [record for record in records if record[0].startswith("in")]


def foreign(records):
    return [record for record in records if record[0].startswith("out")]
