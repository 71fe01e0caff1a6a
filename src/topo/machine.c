/* Loading a topology, and applying a plan to the real machine. */
#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <pthread.h>

#include "src/base/pages.h"
#include "src/topo/topo.h"

/* hwloc unloads its plug-ins with the last topology, and loading them again takes most of a
 * context's start. So an empty topology lasts as long as the process. */
static void keep_plugins(void) {
    static hwloc_topology_t kept;
    (void)hwloc_topology_init(&kept);
}

seine_status seine_topo_open(const char *xml_path, bool with_pci, seine_topo **topo,
                             seine_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, keep_plugins);
    *topo = NULL;
    if (hwloc_topology_init(topo)) return seine_fail_errno(err, "hwloc");
    if (xml_path && hwloc_topology_set_xml(*topo, xml_path))
        return seine_fail_errno(err, "%s: not an hwloc topology", xml_path);
    if (with_pci)
        hwloc_topology_set_type_filter(*topo, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
#if HWLOC_API_VERSION >= 0x20300
    /* Or hwloc would move this thread to each CPU in turn, for facts that Linux has told it. */
    (void)hwloc_topology_set_flags(*topo, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
#endif
    if (hwloc_topology_load(*topo)) return seine_fail_errno(err, "hwloc cannot load the topology");
    return SEINE_OK;
}

void seine_topo_close(seine_topo *topo) {
    if (topo) hwloc_topology_destroy(topo);
}

void seine_topo_all_cpus(seine_topo *topo, cpu_set_t *cpus) {
    hwloc_cpuset_to_glibc_sched_affinity(topo, hwloc_topology_get_allowed_cpuset(topo), cpus,
                                         sizeof *cpus);
}

bool seine_topo_bind(seine_topo *topo, const cpu_set_t *cpus) {
    /* On a described topology, binding calls succeed and do nothing. */
    hwloc_bitmap_t wanted = hwloc_topology_is_thissystem(topo) ? hwloc_bitmap_alloc() : NULL;
    if (!wanted) return false;
    hwloc_cpuset_from_glibc_sched_affinity(topo, wanted, cpus, sizeof *cpus);
    cpu_set_t now;
    bool bound = !hwloc_set_cpubind(topo, wanted, HWLOC_CPUBIND_THREAD) &&
                 !sched_getaffinity(0, sizeof now, &now) && CPU_EQUAL(&now, cpus);
    hwloc_bitmap_free(wanted);
    return bound;
}

void *seine_topo_alloc(seine_topo *topo, int numa_node, size_t size_bytes, bool *placed) {
    hwloc_bitmap_t nodes = numa_node < 0 ? NULL : hwloc_bitmap_alloc();
    void *pages = NULL;
    if (nodes && !hwloc_bitmap_only(nodes, (unsigned)numa_node))
        pages = hwloc_alloc_membind(topo, size_bytes, nodes, HWLOC_MEMBIND_BIND,
                                    HWLOC_MEMBIND_STRICT | HWLOC_MEMBIND_BYNODESET);
    bool bound = pages != NULL;
    if (!pages) pages = hwloc_alloc(topo, size_bytes);
    if (pages) {
        seine_want_huge_pages(pages, size_bytes);
        memset(pages, 0, size_bytes);
    }
    *placed =
        bound && hwloc_topology_is_thissystem(topo) &&
        !hwloc_get_area_memlocation(topo, pages, size_bytes, nodes, HWLOC_MEMBIND_BYNODESET) &&
        hwloc_bitmap_weight(nodes) == 1 && hwloc_bitmap_first(nodes) == numa_node;
    hwloc_bitmap_free(nodes);
    return pages;
}

void seine_topo_free(seine_topo *topo, void *pages, size_t size_bytes) {
    if (pages) hwloc_free(topo, pages, size_bytes);
}

void seine_topo_format_cpus(const cpu_set_t *cpus, seine_buffer *out) {
    const char *separator = "";
    for (int first = 0; first < CPU_SETSIZE; first++) {
        if (!CPU_ISSET(first, cpus)) continue;
        int last = first;
        while (last + 1 < CPU_SETSIZE && CPU_ISSET(last + 1, cpus))
            last++;
        seine_buffer_printf(out, "%s%d", separator, first);
        if (last > first) seine_buffer_printf(out, "-%d", last);
        separator = ",";
        first = last;
    }
}

const char *seine_topo_library_version(void) { return HWLOC_VERSION; }
