#!/usr/bin/env bash
# Runs every command in a folder of scripts/make_example.py, and prints the results' checksums,
# which must be the same for every kind of installation.
# Usage: every_command.sh [LAUNCHER ...] PROGRAM
set -euo pipefail
seine=("$@")
run() { "${seine[@]}" "$@" -q >&2; }
rm -rf out
mkdir out

run topo
run build -o out/host.seine host.fa.gz
run build -o out/refs.seine genomes
run verify out/refs.seine
run info out/refs.seine
run merge -o out/all.seine out/refs.seine out/host.seine
run filter -d out/host.seine R1.fq.gz R2.fq.gz -o out/clean_R1.fq -O out/clean_R2.fq
for codec in gz zst xz bz2; do
  run filter out/refs.seine reads.fq.gz -o "out/kept.fq.$codec"
  run query out/refs.seine "out/kept.fq.$codec" -o "out/hits_$codec.tsv"
done
run profile out/refs.seine --samples samples.csv -o out/profiles.tsv
run search out/refs.seine new_isolate.fa.gz -o out/nearest.tsv
run pairs out/refs.seine -o out/pairs.tsv
run cluster out/refs.seine -o out/clusters.tsv
run build-kraken -o out/db --taxonomy lineages.tsv genomes --read-lengths 150
run classify --db out/db --samples samples.csv -o out/taxa
sha256sum out/*.{seine,fq,tsv} out/db/hash.k2d out/taxa/*.tsv

# These two are programs of their own, and run on one rank.
program=${seine[-1]}
"$program" bench kernels --only filter --scale 0.001 -q >&2
"$program" plot ani out/pairs.tsv -o out/ani.png
"$program" plot profile out/profiles.tsv -o out/profile.png
"$program" plot classify out/taxa/samples.counts.tsv -o out/classify.png
grep -l PNG out/*.png
