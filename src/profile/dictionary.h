/* An inverted index, from a marker to its places in the genomes that a run's samples have needed so
 * far. A small sample looks its few markers up here, where a large one is asked for every marker of
 * every candidate. It never changes a result. */
#ifndef SEINE_PROFILE_DICTIONARY_H
#define SEINE_PROFILE_DICTIONARY_H

#include "src/profile/counts.h"
#include "src/profile/genome_markers.h"

/* The samples of a run share it. It only grows, and what it has never moves. */
typedef struct seine_dictionary seine_dictionary;

/* Null when out of memory. */
seine_dictionary *seine_dictionary_create(const seine_index *index);
void seine_dictionary_destroy(seine_dictionary *dictionary);

/* One sample's use of the dictionary. Starts zeroed, and may serve one sample after another. */
typedef struct {
    seine_dictionary *dictionary;  /* null if the sample does without */
    uint32_t n_entries, n_genomes; /* that the dictionary had when the sample came */
    seine_found_markers found;     /* of all those genomes, one after another */
    uint32_t *n_before;            /* how many are found before each 64 entries */
    seine_buffer shared;           /* a buffer of seine_shared_word for each genome */
    seine_buffer bits;             /* one for each entry, and clear between calls */
    seine_buffer memory, hits;
} seine_dictionary_search;

/* Adds the genomes that the dictionary lacks, and looks the sample up. The sample does without if
 * `dictionary` is null, if it is not small, or if memory would not do. */
SEINE_MUST_CHECK seine_status seine_search_dictionary(seine_dictionary_search *search,
                                                      seine_dictionary *dictionary,
                                                      const uint64_t *genomes, size_t n_genomes,
                                                      const seine_sample_counts *sample,
                                                      seine_error *err);
void seine_dictionary_search_free(seine_dictionary_search *search);

/* The rest are for the genomes that the search was given. */

const seine_genome_markers *seine_dictionary_markers(const seine_dictionary_search *search,
                                                     uint64_t genome);
/* Those that the sample has. The search keeps the lists. */
seine_found_markers seine_dictionary_found(const seine_dictionary_search *search, uint64_t genome);

/* Notes in every genome, and in this one too, which markers it shares with this one. `label` is the
 * `other` of those words. */
SEINE_MUST_CHECK seine_status seine_dictionary_note_shared(seine_dictionary_search *search,
                                                           uint64_t genome, uint32_t label,
                                                           seine_error *err);
/* The seine_shared_word that were noted in a genome, in that order. */
const seine_buffer *seine_dictionary_shared(const seine_dictionary_search *search, uint64_t genome);

#endif
