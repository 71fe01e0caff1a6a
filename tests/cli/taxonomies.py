"""A small taxonomy with its genomes, as NCBI and as GTDB would give it."""

import random

from sequences import bases, fasta, mutate
from support import write

# taxid: parent, rank, name
TAXA = {
    1: (1, "no rank", "root"),
    131567: (1, "no rank", "cellular organisms"),
    2: (131567, "superkingdom", "Bacteria"),
    1224: (2, "phylum", "Pseudomonadota"),
    561: (1224, "genus", "Escherichia"),
    562: (561, "species", "Escherichia coli"),
    83333: (562, "strain", "Escherichia coli K-12"),
    83334: (562, "strain", "Escherichia coli O157:H7"),
    564: (561, "species", "Escherichia fergusonii"),
    1386: (2, "genus", "Bacillus"),
    1423: (1386, "species", "Bacillus subtilis"),
    10239: (1, "superkingdom", "Viruses"),
    10710: (10239, "species", "Lambdavirus lambda"),
    9606: (131567, "species", "Homo sapiens"),
}
MERGED = {469598: 562}
ESCHERICHIA = "d__Bacteria;p__Pseudomonadota;c__;o__;f__;g__Escherichia"
# name: taxid, lineage
GENOMES = {
    "GCF_000005845.2_ASM584v2_genomic.fna": (83333, ESCHERICHIA + ";s__Escherichia coli"),
    "GCA_000008865.2_genomic.fna": (83334, ESCHERICHIA + ";s__Escherichia coli"),
    "fergusonii.fa": (564, ESCHERICHIA + ";s__Escherichia fergusonii"),
    "bin.1.fa": (1423, "d__Bacteria;p__;c__;o__;f__;g__Bacillus;s__Bacillus subtilis"),
    "lambda.fasta": (10710, "d__Viruses;p__;c__;o__;f__;g__;s__Lambdavirus lambda"),
}
TABLE_NAMES = ["RS_GCF_000005845.2", "GB_GCA_000008865.2", "fergusonii", "bin.1", "lambda.fasta"]
LINEAGE_ROWS = [(name, lineage) for name, (_, lineage) in zip(TABLE_NAMES, GENOMES.values())]


def rows(cells, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in cells)


def write_dump(folder, taxa=TAXA):
    def dump(cells):
        return rows(cells, "\t|\t").replace("\n", "\t|\n")

    nodes = [(taxid, parent, rank, "") for taxid, (parent, rank, _) in taxa.items()]
    names = [(taxid, name, "", "scientific name") for taxid, (_, _, name) in taxa.items()]
    write(f"{folder}/nodes.dmp", dump(nodes))
    synonyms = [(562, "E. coli", "", "synonym")] * (562 in taxa)
    write(f"{folder}/names.dmp", dump([*synonyms, *names]))
    write(f"{folder}/merged.dmp", dump(row for row in MERGED.items() if row[1] in taxa))


def lineage_in(taxa, taxid):
    """From the root down."""
    return [taxid] if taxid == 1 else [*lineage_in(taxa, taxa[taxid][0]), taxid]


class Community:
    """Kin at every level, with ambiguous letters, simple repeats and records shorter than k."""

    def __init__(self, home, size=30000):
        dice = random.Random(7)
        coli, shared = bases(dice, size), bases(dice, 1500)
        genomes = [
            coli + "CAG" * 60 + shared,
            mutate(dice, coli, 0.01) + "N" * 5 + bases(dice, 900),
            mutate(dice, coli, 0.05),
            shared + bases(dice, size) + "A" * 90 + bases(dice, 500),
            shared[:400] + bases(dice, size // 3),
        ]
        self.genomes, self.dump = home / "genomes", home / "taxonomy"
        self.taxids, self.lineages = home / "taxids.tsv", home / "lineages.tsv"
        self.sequences = []  # of name, letters and taxid
        for number, (genome, (name, (taxid, _))) in enumerate(zip(genomes, GENOMES.items())):
            cuts = [0, 20, 55, 200, 4000, len(genome)]
            records = [(f"s{number}_{a}", genome[a:b]) for a, b in zip(cuts, cuts[1:])]
            write(self.genomes / name, fasta([(f"{n} about it", s) for n, s in records]))
            self.sequences += [(*record, taxid) for record in records]
        write_dump(self.dump)
        write(self.taxids, rows((name, taxid) for name, (taxid, _) in GENOMES.items()))
        write(self.lineages, rows(LINEAGE_ROWS))
