/* The taxa of an index's genomes, for the columns `taxid` and `lineage`. */
#ifndef SEINE_TAXONOMY_GENOME_TAXA_H
#define SEINE_TAXONOMY_GENOME_TAXA_H

#include "src/index/index.h"
#include "src/runtime/sink.h"
#include "src/taxonomy/assignment.h"

/* Both are text, so that a genome with no lineage can have NA. */
enum { SEINE_N_TAXON_COLUMNS = 2 };
#define SEINE_TAXON_COLUMNS {"taxid", SEINE_TEXTS, 0}, {"lineage", SEINE_TEXTS, 0}

/* Starts zeroed but for the first field, and stays so without a taxonomy. */
typedef struct {
    bool is_for_memory; /* so names are not escaped */
    const seine_index *index;
    seine_buffer cells;   /* two strings for each taxon that a genome has */
    seine_buffer offsets; /* in `cells`, for each genome; 0 for none */
    /* These are rank 0's. */
    seine_taxon_tree tree;
    seine_taxon_query *genomes;
} seine_genome_taxa;

/* Rank 0 reads the files. Free the taxa after a failure too. */
SEINE_MUST_CHECK seine_status seine_all_find_genome_taxa(const seine_index *index,
                                                         const seine_taxonomy_files *files,
                                                         seine_genome_taxa *taxa, seine_error *err);
void seine_genome_taxa_free(seine_genome_taxa *taxa);

/* On any rank. Leaves the cells alone if the genome has no taxon, or there is no taxonomy. */
void seine_taxon_cells(const seine_genome_taxa *taxa, uint64_t genome,
                       seine_value cells[SEINE_N_TAXON_COLUMNS]);

/* On rank 0. Names the genomes with no taxon, of those that `is_reported` marks; null is all. */
void seine_warn_of_missing_lineages(const seine_genome_taxa *taxa, const bool *is_reported);

#endif
