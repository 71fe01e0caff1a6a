/* What `bench wide` runs. In these commands `seine` is the program with the run's backend and
 * threads, and $program is the program alone. */
#include <string.h>

#include "bench/wide.h"

const seine_wide_recipe seine_wide_recipes[] = {
    {"host.seine", "seine build -o host.seine host.fa"},
    {"bacteria.seine", "seine build -o bacteria.seine bacteria"},
    {"phages.seine", "seine build --no-filter --per-record -o phages.seine phages"},
    {"db", "seine build-kraken --read-lengths 150 -o db --taxonomy lineages.tsv bacteria"},
    {"R1.fq.zst", "zstd -q -T0 R1.fq"},
    {"R2.fq.zst", "zstd -q -T0 R2.fq"},
    {"frames_R1.fq.zst", "seine filter -d -r 1 host.seine R1.fq -o frames_R1.fq.zst"},
    {"few.fq.gz", "gzip -k1 few.fq"},
    {"few.fq.xz", "xz -k1 -T0 few.fq"},
    {"few.fq.bz2", "bzip2 -k few.fq"},
    {"part.fa.gz", "pigz -k1 part.fa"},
    {"barcode01",
     "mkdir barcode01; seq 1000 | xargs -I N cp tiny_R1.fq.gz barcode01/reads_N.fastq.gz"},
    {"ten.csv",
     "{ echo sample,fastq_1,fastq_2; seq -f 's%g,tenth_R1.fq.gz,tenth_R2.fq.gz' 10; } > ten.csv"},
    {"many.csv",
     "{ echo sample,fastq_1,fastq_2; seq -f 's%g,tiny_R1.fq.gz,tiny_R2.fq.gz' 500; } > many.csv"},
    {0}};

#define PAIR " R1.fq.gz R2.fq.gz"
#define HOST_PAIR " host_R1.fq.gz host_R2.fq.gz"
#define WRITING "for file in out/*; do cat \"$file\" > \"$file.copy\" & done; wait"

#define DEPLETE "seine filter -d host.seine"
#define TO(suffix) " -o out/1." suffix " -O out/2." suffix
static const seine_wide_case filter[] = {
    {"gzip pair", NULL, false, DEPLETE PAIR TO("fq.gz"), WRITING},
    {"90% host", "gzip pair", false, DEPLETE HOST_PAIR TO("fq.gz")},
    {"keep the matches", "gzip pair", false, "seine filter host.seine" PAIR TO("fq.gz")},
    {"--rest", "gzip pair", true,
     DEPLETE PAIR TO("fq.gz") " --rest out/3.fq.gz --rest2 out/4.fq.gz"},
    {"--rename", "gzip pair", true, DEPLETE PAIR TO("fq.gz") " --rename"},
    {"--no-early-exit", "90% host", true, DEPLETE HOST_PAIR TO("fq.gz") " --no-early-exit"},
    {"counted hits", "gzip pair", false, DEPLETE PAIR TO("fq.gz") " -a 2"},
    {"--bins", "gzip pair", false, "seine filter host.seine --also bacteria.seine --bins out" PAIR},
    {"plain in", "gzip pair", true, DEPLETE " R1.fq R2.fq" TO("fq.gz")},
    {"plain out", "gzip pair", true, DEPLETE PAIR TO("fq"), WRITING},
    {"BGZF in", "gzip pair", true, DEPLETE " R1.fq.bgz R2.fq.bgz" TO("fq.gz")},
    {"zstd in", "gzip pair", true, DEPLETE " R1.fq.zst R2.fq.zst" TO("fq.gz"),
     "zstd -dc R1.fq.zst > /dev/null"},
    {"zstd out", "gzip pair", true, DEPLETE PAIR TO("fq.zst"),
     "zstd -c -T\"$threads\" R1.fq R2.fq > out/copy.zst"},
    {"FASTA", "gzip pair", true, DEPLETE " R1.fa.gz R2.fa.gz" TO("fa.gz")},
    {"wrapped FASTQ", "gzip pair", true, DEPLETE " wrapped_R1.fq.gz wrapped_R2.fq.gz" TO("fq.gz")},
    {"interleaved", "gzip pair", true, DEPLETE " --interleaved both.fq.gz -o out/1.fq.gz", WRITING},
    {"pipes", "interleaved", true, "cat both.fq.gz | " DEPLETE " --interleaved - | cat > /dev/null",
     "cat R1.fq R2.fq | cat > /dev/null"},
    {"paired BAM in", "interleaved", true, DEPLETE " both.bam -o out/1.fq.gz"},
    {"paired BAM out", "interleaved", true, DEPLETE " both.bam -o out/1.bam"},
    {"10 samples", "gzip pair", false, DEPLETE " --samples ten.csv -o out"},
    {"500 samples", "gzip pair", false, DEPLETE " --samples many.csv -o out"},
    {"a folder of 1,000 files", "interleaved", false, DEPLETE " barcode01 --pool -o out/1.fq.gz"},
    {"Nanopore", "gzip pair", false, DEPLETE " long.fq.gz -o out/1.fq.gz", WRITING},
    {"Nanopore BAM in", "Nanopore", true, DEPLETE " long.bam -o out/1.fq.gz"},
    {"Nanopore BAM out", "Nanopore", true, DEPLETE " long.bam -o out/1.bam"},
    {"few reads", NULL, false, DEPLETE " few.fq.gz -o out/1.fq.gz"},
    {"xz in", "few reads", true, DEPLETE " few.fq.xz -o out/1.fq.gz",
     "xz -dc few.fq.xz > /dev/null"},
    {"bzip2 in", "few reads", true, DEPLETE " few.fq.bz2 -o out/1.fq.gz",
     "bzip2 -dc few.fq.bz2 > /dev/null"},
    {"xz out", "few reads", true, DEPLETE " few.fq.gz -o out/1.fq.xz",
     "xz -c1 -T\"$threads\" few.fq > /dev/null"},
    {"bzip2 out", "few reads", true, DEPLETE " few.fq.gz -o out/1.fq.bz2",
     "bzip2 -c few.fq > /dev/null"},
    {0}};

#define QUERY "seine query host.seine -o out/hits.tsv"
static const seine_wide_case query[] = {
    {"gzip file", NULL, false, QUERY " R1.fq.gz", WRITING},
    {"--bed", "gzip file", true, QUERY " R1.fq.gz --bed out/hits.bed"},
    {"gzip out", "gzip file", true, QUERY ".gz R1.fq.gz --with-file"},
    {"zstd frames in", "gzip file", false, QUERY " frames_R1.fq.zst"},
    {"90% host", "gzip file", false, QUERY " host_R1.fq.gz"},
    {"90% host --bed", "90% host", true, QUERY " host_R1.fq.gz --bed out/hits.bed", WRITING},
    {"Nanopore", NULL, false, QUERY " long.fq.gz"},
    {"Nanopore --bed", "Nanopore", true, QUERY " long.fq.gz --bed out/hits.bed"},
    {"Nanopore BAM", "Nanopore", true, QUERY " long.bam"},
    {"assembly", "Nanopore", false, QUERY " host.fa"},
    {"assembly --bed", "assembly", true, QUERY " host.fa --bed out/hits.bed"},
    {0}};

#define BUILD "seine build -o out/index.seine"
static const seine_wide_case build[] = {
    {"random", NULL, false, BUILD " random.fa", WRITING},
    {"repeats", "random", true, BUILD " part.fa", WRITING},
    {"gzip in", "repeats", true, BUILD " part.fa.gz"},
    {"--exclude", "repeats", true, BUILD " part.fa --exclude piece.fa"},
    {"--blacklist", "repeats", true, BUILD " part.fa --blacklist piece.fa"},
    {"k of 21", "repeats", true, BUILD " part.fa -k 21", WRITING},
    {"codons", "repeats", true, BUILD " part.fa --preset codon", WRITING},
    {"--memory", "repeats", true, BUILD " part.fa --memory 64M --scratch ."},
    {"bacteria", "repeats", false, BUILD " bacteria"},
    {"phages", NULL, false, BUILD " --no-filter phages", WRITING},
    {"--per-record", "phages", false, BUILD " --no-filter --per-record phages", WRITING},
    {"a file for each phage", "--per-record", true, BUILD " --no-filter single_phages"},
    {0}};

#define PROFILE "seine profile bacteria.seine -o out/profile.tsv"
static const seine_wide_case profile[] = {
    {"gzip pair", NULL, false, PROFILE PAIR},
    {"90% host", "gzip pair", true, PROFILE HOST_PAIR},
    {"--all", "gzip pair", true, PROFILE PAIR " --all --min-ani 80 --taxonomy lineages.tsv"},
    {"paired BAM", "gzip pair", true, PROFILE " both.bam"},
    {"Nanopore", "gzip pair", false, PROFILE " long.fq.gz"},
    {"10 samples", "gzip pair", false, PROFILE " --samples ten.csv"},
    {"500 samples", "gzip pair", false, PROFILE " --samples many.csv"},
    {"against phages", "gzip pair", true, "seine profile phages.seine -o out/profile.tsv" PAIR},
    {0}};

#define CLASSIFY "seine classify --db db --report out/report.txt"
#define REPORT CLASSIFY " -o - --paired"
static const seine_wide_case classify[] = {
    {"gzip pair", NULL, false, REPORT PAIR},
    {"90% host", "gzip pair", false, REPORT HOST_PAIR},
    {"lines", "gzip pair", true, CLASSIFY " --paired -o out/reads.txt" PAIR, WRITING},
    {"--use-names", "lines", true, CLASSIFY " --paired --use-names -o out/reads.txt.gz" PAIR},
    {"reads out", "gzip pair", true, REPORT PAIR " --classified-out 'out/#.fq.gz'", WRITING},
    {"minimizer data", "gzip pair", true, REPORT PAIR " --report-minimizer-data"},
    {"--abundance", "gzip pair", true, REPORT PAIR " --abundance out/species.tsv"},
    {"--confidence", "gzip pair", false, REPORT PAIR " --confidence 0.2 --minimum-base-quality 10"},
    {"--quick", "gzip pair", false, REPORT PAIR " --quick"},
    {"paired BAM", "gzip pair", true, CLASSIFY " -o - both.bam"},
    {"Nanopore", "gzip pair", false, CLASSIFY " -o - long.fq.gz"},
    {"Nanopore lines", "lines", false, CLASSIFY " -o out/reads.txt long.fq.gz", WRITING},
    {"bacteria", "lines", false, CLASSIFY " -o out/reads.txt bacteria/* --pool"},
    {"chromosomes", "lines", false, CLASSIFY " -o out/reads.txt part.fa bacteria/g0.fa --pool"},
    {"500 samples", "gzip pair", false, CLASSIFY " --samples many.csv --no-read-lines -o out"},
    {0}};

#define BUILD_KRAKEN "seine build-kraken -o out/database --taxonomy lineages.tsv"
static const seine_wide_case build_kraken[] = {
    {"bacteria", NULL, false, BUILD_KRAKEN " --read-lengths none bacteria"},
    {"distributions", "bacteria", true, BUILD_KRAKEN " bacteria"},
    {"--no-masking", "bacteria", false, BUILD_KRAKEN " --read-lengths none --no-masking bacteria"},
    {"--max-size", "bacteria", false, BUILD_KRAKEN " --read-lengths none --max-size 100K bacteria"},
    {"random", NULL, false, BUILD_KRAKEN " --read-lengths none random.fa",
     "cat out/database/hash.k2d > out/copy"},
    {"repeats", "random", false, BUILD_KRAKEN " --read-lengths none part.fa"},
    {0}};

#define PAIRS "seine pairs -o out/pairs.tsv"
#define SEARCH "seine search -o out/pairs.tsv"
static const seine_wide_case compare[] = {
    {"pairs", NULL, false, PAIRS " bacteria.seine"},
    {"--exhaustive", "pairs", true, PAIRS " bacteria.seine --exhaustive"},
    {"--top", "pairs", false, PAIRS " bacteria.seine --top 2"},
    {"--all", "pairs", false, PAIRS " bacteria.seine --all"},
    {"phylip", "pairs", false, PAIRS " bacteria.seine --format phylip 2> /dev/null"},
    {"search an index", "pairs", false, SEARCH " bacteria.seine bacteria.seine"},
    {"search files", NULL, false, SEARCH " bacteria.seine bacteria"},
    {"search --top", "search files", false, SEARCH " bacteria.seine bacteria --top 1"},
    {"pairs of phages", NULL, false, PAIRS " phages.seine --min-ani 95"},
    {"--no-refine", "pairs of phages", false, PAIRS " phages.seine --min-ani 95 --no-refine"},
    {"search --per-record", "pairs of phages", false,
     SEARCH " phages.seine --per-record phages/g?.fa"},
    {0}};

#define CLUSTER "seine cluster -o out/clusters.tsv"
static const seine_wide_case cluster[] = {
    {"bacteria", NULL, false, CLUSTER " bacteria.seine"},
    {"--min-ani 99", "bacteria", false, CLUSTER " bacteria.seine --min-ani 99"},
    {"phages", NULL, false, CLUSTER " phages.seine"},
    {"phages at 99", "phages", false, CLUSTER " phages.seine --min-ani 99"},
    {0}};

/* These use no backend. */
static const seine_wide_case files[] = {
    {"verify", NULL, false, "\"$program\" verify -q host.seine > /dev/null",
     "cat host.seine > /dev/null"},
    {"info", "verify", false, "\"$program\" info phages.seine > out/info.txt"},
    {"info of a database", NULL, false, "\"$program\" info db > out/info.txt"},
    {"merge", NULL, false, "\"$program\" merge -q -o out/all.seine phages.seine bacteria.seine",
     WRITING},
    {0}};

const seine_wide_group seine_wide_groups[] = {{"filter", "seqs_out", filter},
                                              {"query", "hits", query},
                                              {"build", "genomes", build},
                                              {"profile", "seqs_in", profile},
                                              {"classify", "classified", classify},
                                              {"build-kraken", "minimizers", build_kraken},
                                              {"compare", "pairs_written", compare},
                                              {"cluster", "clusters", cluster},
                                              {"files", NULL, files},
                                              {0}};

bool seine_wide_mentions(const char *commands, const char *name) {
    for (const char *at = commands; at && (at = strstr(at, name)); at++)
        if ((at == commands || strchr(" ,", at[-1])) && strchr(" ,/'", at[strlen(name)]))
            return true;
    return false;
}
