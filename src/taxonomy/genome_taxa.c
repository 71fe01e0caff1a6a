#include "src/taxonomy/genome_taxa.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/base/text.h"

enum { MOST_NAMED = 20 };

static seine_status make_cells(seine_genome_taxa *self, seine_error *err) {
    size_t *offset_of = calloc(seine_n_taxa(&self->tree) + 1ULL, sizeof *offset_of);
    if (!offset_of) return seine_no_memory(err);
    seine_buffer_add_char(&self->cells, '\0');
    for (uint64_t genome = 0; genome < seine_n_genomes(self->index); genome++) {
        uint32_t taxon = self->genomes[genome].taxon;
        if (taxon && !offset_of[taxon]) {
            offset_of[taxon] = self->cells.size;
            seine_add_integer(&self->cells, seine_taxon_at(&self->tree, taxon)->taxid);
            seine_buffer_add_char(&self->cells, '\0');
            seine_add_lineage(&self->cells, &self->tree, taxon, !self->is_for_memory);
            seine_buffer_add_char(&self->cells, '\0');
        }
        seine_buffer_add(&self->offsets, offset_of + taxon, sizeof *offset_of);
    }
    free(offset_of);
    SEINE_TRY(seine_buffer_check(&self->cells, err));
    return seine_buffer_check(&self->offsets, err);
}

static seine_status find_taxa(seine_genome_taxa *self, const seine_taxonomy_files *files,
                              seine_error *err) {
    uint64_t count = seine_n_genomes(self->index);
    if (!(self->genomes = calloc(count + 1, sizeof *self->genomes))) return seine_no_memory(err);
    for (uint64_t genome = 0; genome < count; genome++)
        self->genomes[genome] = (seine_taxon_query){
            .name = seine_given_name_of(self->index, genome), .is_genome = true};
    SEINE_TRY(seine_assign_taxa(files, seine_stop_of(&self->index->context->group), self->genomes,
                                count, &self->tree, err));
    return make_cells(self, err);
}

seine_status seine_all_find_genome_taxa(const seine_index *index, const seine_taxonomy_files *files,
                                        seine_genome_taxa *self, seine_error *err) {
    seine_group *group = &index->context->group;
    if (!files->taxonomy)
        return files->taxids.count ? seine_invalid(err, "--taxids needs --taxonomy") : SEINE_OK;
    self->index = index;
    SEINE_TRY(seine_all_agree(
        group, seine_is_root(index->context) ? find_taxa(self, files, err) : SEINE_OK, err));
    SEINE_TRY(seine_all_broadcast_buffer(group, &self->cells, 0, err));
    return seine_all_broadcast_buffer(group, &self->offsets, 0, err);
}

void seine_genome_taxa_free(seine_genome_taxa *self) {
    seine_buffer_free(&self->cells);
    seine_buffer_free(&self->offsets);
    seine_tree_free(&self->tree);
    free(self->genomes);
}

void seine_taxon_cells(const seine_genome_taxa *self, uint64_t genome,
                       seine_value cells[SEINE_N_TAXON_COLUMNS]) {
    size_t offset = self->index ? SEINE_ITEMS(size_t, self->offsets)[genome] : 0;
    if (!offset) return;
    cells[0] = seine_text_value(self->cells.data + offset);
    cells[1] = seine_text_value(self->cells.data + offset + cells[0].text.size + 1);
}

void seine_warn_of_missing_lineages(const seine_genome_taxa *self, const bool *is_reported) {
    seine_buffer names = {0};
    uint64_t count = 0;
    for (uint64_t genome = 0; self->index && genome < seine_n_genomes(self->index); genome++) {
        const seine_taxon_query *query = self->genomes + genome;
        if (query->taxon || (is_reported && !is_reported[genome]) || ++count > MOST_NAMED) continue;
        seine_buffer_printf(&names, "%s%.120s", count > 1 ? ", " : "", query->name);
        if (query->unknown_taxid)
            seine_buffer_printf(&names, " (its taxid %" PRIu64 " is not in the taxonomy)",
                                query->unknown_taxid);
    }
    if (count)
        seine_say(self->index->context, SEINE_WARNING, "%" PRIu64 " genome%s no lineage: %.*s%s",
                  count, count > 1 ? "s have" : " has", (int)names.size,
                  names.size ? names.data : "", count > MOST_NAMED ? ", ..." : "");
    seine_buffer_free(&names);
}
