"""`profile` on real genomes and reads, and on reads that ART simulates from them."""

import gzip
import subprocess

import pytest
from sequences import bases, fastq
from support import need, read, read_json, seine, table, write

STRAINS = ["ecoli_DH1", "saureus_COL", "vcholerae_O1_biovar", "hpylori_G27"]


@pytest.fixture(scope="module")
def index(data, tmp_path_factory, backend):
    path = tmp_path_factory.mktemp("real") / "all.seine"
    seine("build", "--no-filter", "--short-names", "-o", path, data / "genomes", data / "viruses")
    return path


def art(source, depth, seed=1):
    need("art_illumina")
    name = source.name.partition(".")[0]
    write(f"{name}.fa", gzip.decompress(read(source)) + b"\n")
    how = f"-ss HS25 -p -l 150 -m 400 -s 40 -na -q -rs {seed} -f {depth} -i {name}.fa -o {name}_"
    subprocess.run(["art_illumina", *how.split()], check=True, capture_output=True)
    return [f"{name}_1.fq", f"{name}_2.fq"]


def profile(index, *arguments):
    rows = table(seine("profile", index, "--pool", *arguments).stdout)
    return {row["genome"]: row for row in rows if row["genome"] != "NA"}


@pytest.mark.parametrize("depth", [2.5, 0.5, 0.15, 0.03])
def test_one_strain_of_each_species(data, index, depth):
    files = [path for name in STRAINS for path in art(data / f"genomes/{name}.fa.gz", depth)]
    rows = profile(index, *files)
    assert sorted(name.split("_")[0] for name in rows) == sorted(
        name.split("_")[0] for name in STRAINS
    )
    if depth < 0.1:
        return
    assert set(rows) == set(STRAINS)
    for row in rows.values():
        assert float(row["ani"]) >= 99.7
        assert float(row["coverage"]) == pytest.approx(depth, rel=0.2)


@pytest.mark.parametrize(
    "strain", ["saureus_RF122", "saureus_JKD6008", "hpylori_ELS37", "vcholerae_O395"]
)
def test_a_strain_that_is_not_in_the_index(data, shared, index, strain):
    seine("merge", "-o", "less.seine", index, "--remove", write("gone.txt", strain))
    ((name, row),) = profile("less.seine", *art(data / f"genomes/{strain}.fa.gz", 2.5)).items()
    exact = {
        (pair["a"] + pair["b"]).replace(f"{strain}.fa.gz", "")[: -len(".fa.gz")]: float(
            pair["ani_maxcont_k25"]
        )
        for pair in table(read(shared / "data/truth/genome_pairs.tsv"))
        if f"{strain}.fa.gz" in (pair["a"], pair["b"])
    }
    assert exact[name] > max(exact.values()) - 0.1
    assert float(row["ani"]) == pytest.approx(exact[name], abs=0.5)


def test_bacteria_among_human_and_malaria_reads(data, index):
    rows = profile(index, *sorted(data.glob("reads/host_mix_R*")), "-s", "summary.json")
    assert set(rows) == {"ecoli_DH1", "saureus_COL"}
    assert [float(row["read_share"]) for row in rows.values()] == pytest.approx([20, 20], abs=1)
    assert read_json("summary.json")["unexplained_proportion"] == pytest.approx(0.6, abs=0.03)


def test_a_sheet_gives_what_its_samples_give_alone(data, index):
    """The samples of a sheet share a dictionary of markers."""
    strains = ["saureus_COL", "saureus_N315", "hpylori_G27", "ecoli_DH1"]
    files = [art(data / f"genomes/{name}.fa.gz", 0.3)[0] for name in strains]
    samples = {"one": files[:1], "two": files[:2], "rest": files[1:]}
    samples["long"] = [data / "reads/nanopore_ecoli.fq.gz"]
    samples["bee"] = [data / "reads/bee_interleaved.fq.gz"]
    rows = [f"{name},{path}\n" for name, paths in samples.items() for path in paths]
    write("sheet.csv", "sample,fastq_1\n" + "".join(rows))
    alone = [
        row
        for name, paths in sorted(samples.items())
        for row in profile(index, *paths, "--name", name).values()
    ]
    assert {row["sample"] for row in alone} == set(samples)
    assert table(seine("profile", index, "--samples", "sheet.csv").stdout) == alone


def test_nanopore_reads(data, index):
    """minimap2 maps 329 of them, to a depth of 1.77."""
    ((name, row),) = profile(index, data / "reads/nanopore_ecoli.fq.gz").items()
    assert name.startswith("ecoli")
    assert float(row["coverage"]) == pytest.approx(1.77, rel=0.15)
    assert int(row["reads"]) == pytest.approx(329, rel=0.15)


def test_the_viruses_of_a_bee(data, index):
    """The two recombinants account for all that is seen of their parent vdv1."""
    reads = data / "reads/bee_interleaved.fq.gz"
    assert set(profile(index, reads)) == {"dwv", "vdv1dwv5", "vdv1dwv9"}
    assert set(profile(index, reads, "--all")) == {"dwv", "vdv1", "vdv1dwv5", "vdv1dwv9"}


def test_a_virus_among_many_human_and_random_reads(data, index, dice):
    others = [*art(data / "hosts/human_chrX.fa.gz", 1), "random.fq"]
    write("random.fq", fastq((f"r{i}", bases(dice, 150)) for i in range(60000)))
    assert not profile(index, *others)
    rows = profile(index, *others, *art(data / "viruses/vdv1.fa.gz", 20))
    assert list(rows) == ["vdv1"]
    assert float(rows["vdv1"]["coverage"]) == pytest.approx(20, rel=0.2)
