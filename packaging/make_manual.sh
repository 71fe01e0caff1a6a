#!/bin/sh
# Writes the manual page around the program's own help, so that the two cannot disagree.
# Usage: make_manual.sh PROGRAM PAGE
set -eu
# Under a launcher's variables the program would start MPI just to print its help.
seine() { SEINE_MPI=none "$program" "$@"; }
program=$1
{
  cat <<'PAGE'
.TH SEINE 1
.SH NAME
seine \- remove host reads, name the organisms in samples, and compare genomes
.SH SYNOPSIS
.RB [ "mpirun \-n"
.IR RANKS ]
.B seine
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
seine is a program for metagenomics and microbial genomics, which runs on NVIDIA GPUs or on CPUs.
.PP
Most work starts with
.BR "seine build" ,
which makes an index of reference genomes.
.B filter
then removes or keeps the reads that match those genomes, and
.B profile
tells which of them a sample holds.
.BR search ", " pairs " and " cluster
compare genomes by their average nucleotide identity (ANI).
.B classify
assigns reads to taxa, and uses a Kraken 2 database in place of an index.
.PP
Input is FASTA or FASTQ, plain or compressed, and reads may also be unaligned BAM.
\- stands for stdin.
An output is compressed if its name ends in a suffix such as .gz.
Sizes take the suffixes K, M, G and T.
Each option's default is shown in square brackets.
.PP
To use several GPUs or machines, start one process for each GPU with mpirun or srun.
MPI calls each process a rank.
The results are the same on GPUs and CPUs, and with any number of threads or ranks.
.SH COMMANDS
PAGE
  for command in $(seine --help | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p'); do
    printf '.SS %s\n.nf\n' "$command"
    seine "$command" --help | sed 's/-/\\-/g'
    printf '.fi\n'
  done
  cat <<'PAGE'
.SH ENVIRONMENT
.TP
.B SEINE_MPI
.B openmpi
or
.B mpich
chooses the MPI that joins a launcher's ranks.
.B none
says that a launcher's copies are independent jobs.
.TP
.B SEINE_NO_NCCL
set to 1 makes the ranks' GPUs exchange data through MPI instead of NCCL.
.TP
.B SEINE_NCCL_TIMEOUT
is the seconds that one transfer between GPUs may take. The default is 300.
.TP
.B SEINE_MAP
.B always
makes jobs without a GPU share one copy of an index or database in memory, even where that is slower.
.B never
gives each its own copy.
.TP
.B KRAKEN2_DEFAULT_DB
is the database of
.B classify
when none is named.
.TP
.B KRAKEN2_DB_PATH
lists, between colons, the folders in which
.B classify
looks for a database whose name has no slash.
.TP
.B KRAKEN2_NUM_THREADS
is the threads of
.B classify
when no number is given.
.SH EXIT STATUS
0 means that the run is complete, 1 that it failed, and 2 that the command line was wrong.
A failed run leaves no output that looks finished.
.SH SEE ALSO
.BR mpirun (1),
and the pages in the package's doc folder, on outputs, parameters, clusters and limits.
PAGE
} >"$2"
