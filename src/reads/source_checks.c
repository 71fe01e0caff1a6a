#include "src/reads/source_checks.h"

seine_status seine_check_alphabet(const seine_index *index, const seine_source_view *view,
                                  seine_error *err) {
    bool for_protein = index->params.alphabet == SEINE_PROTEIN;
    for (unsigned mate = 0; mate < 2 && view->heads[mate]; mate++)
        if (seine_head_look(view->heads[mate]) ==
            (for_protein ? SEINE_LOOKS_LIKE_DNA : SEINE_LOOKS_LIKE_PROTEIN))
            return seine_fail(err,
                              "%s: the reads look like %s, but the index is of %s, so none could "
                              "match; build one with --alphabet %s",
                              view->names[mate], for_protein ? "DNA" : "protein",
                              for_protein ? "protein" : "DNA", for_protein ? "dna" : "protein");
    return SEINE_OK;
}

/* Headers need not number the mates, but no two files of mates start with the same records. */
seine_status seine_check_mates_differ(const seine_source_view *view, seine_error *err) {
    const seine_head *first = view->heads[0], *second = view->heads[1];
    if (!second || !first->n_rows || !second->n_rows) return SEINE_OK;
    bool are_copies = first->text.size == second->text.size && first->n_letters >= 50 &&
                      !memcmp(first->text.data, second->text.data, first->text.size);
    if (!are_copies &&
        !seine_are_same_mate(seine_head_header(first, 0), seine_head_header(second, 0)))
        return SEINE_OK;
    return seine_fail(err,
                      "%s and %s hold the same mates, as when R1 is given twice, so they cannot "
                      "be mates of each other (--no-name-check skips this check)",
                      view->names[0], view->names[1]);
}
