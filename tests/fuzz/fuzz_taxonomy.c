/* Any file is refused as a taxonomy or a map, or gives a tree whose lineages end. */
#include "src/taxonomy/assignment.h"
#include "src/taxonomy/pruned_tree.h"
#include "tests/fuzz/memory_file.h"

static void assign(const char *taxonomy, const char *map) {
    seine_error err;
    seine_taxon_tree tree = {0};
    seine_taxon_query queries[] = {{.name = "a"},
                                   {.name = "kraken:taxid|2"},
                                   {.name = "x/GCF_000000001.1.fa.gz", .is_genome = true}};
    seine_taxonomy_files files = {.taxonomy = taxonomy, .taxids = {&map, map != NULL}};
    if (!seine_assign_taxa(&files, (seine_stop){0}, queries, 3, &tree, &err)) {
        uint32_t taxa[] = {queries[0].taxon, queries[1].taxon, queries[2].taxon,
                           seine_n_taxa(&tree)};
        seine_buffer lineage = {0};
        seine_taxonomy pruned;
        seine_add_lineage(&lineage, &tree, taxa[3], true);
        if (memchr(lineage.data, '\t', lineage.size)) abort();
        if (!seine_prune_tree(&tree, taxa, 4, &pruned, &err))
            for (uint32_t node = SEINE_ROOT_NODE; node < pruned.n_nodes; node++)
                if (pruned.nodes[node].parent >= node) abort();
        seine_taxonomy_free(&pruned);
        seine_buffer_free(&lineage);
    }
    seine_tree_free(&tree);
}

/* The one file stands for both parts of a dump. */
static void assign_from_dump(const char *path) {
    char folder[] = "/tmp/seine-fuzz-XXXXXX", nodes[64], names[64];
    if (!mkdtemp(folder)) abort();
    (void)snprintf(nodes, sizeof nodes, "%s/nodes.dmp", folder);
    (void)snprintf(names, sizeof names, "%s/names.dmp", folder);
    if (symlink(path, nodes) || symlink(path, names)) abort();
    assign(folder, NULL);
    if (unlink(nodes) || unlink(names) || rmdir(folder)) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = as_file(data, size);
    assign(path, NULL);
    assign(path, path);
    if (memchr(data, '|', size)) assign_from_dump(path);
    return 0;
}
