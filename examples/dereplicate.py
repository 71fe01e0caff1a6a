#!/usr/bin/env python3
"""From a folder of MAGs and CheckM2's report to clusters of species and a heat map of ANI."""

import argparse

import pandas
import seine
from seine_plot import ani

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("mags", help="a folder with a FASTA file for each MAG")
parser.add_argument("report", help="CheckM2's quality_report.tsv")
arguments = parser.parse_args()

with seine.build(arguments.mags, no_filter=True, short_names=True) as index:
    clusters = pandas.DataFrame(
        index.cluster(priority=arguments.report, min_completeness=50, max_contamination=10)
    )
    pairs = pandas.DataFrame(index.pairs())

# A MAG that fails the limits has no representative.
clusters = clusters.dropna(subset=["representative"])
for representative, members in clusters.groupby("representative")["genome"]:
    print(f"{representative}: {', '.join(members)}")
if len(clusters) < 2:
    parser.exit(message="A heat map needs at least two MAGs that meet the limits.\n")

names = list(clusters["genome"])
matrix = pairs.pivot(index="query", columns="reference", values="ani")
matrix = matrix.reindex(index=names, columns=names)
matrix = matrix.combine_first(matrix.T)
for name in names:
    matrix.loc[name, name] = 100
ani.draw(names, matrix.to_numpy(float).tolist()).savefig("ani.png", bbox_inches="tight")
