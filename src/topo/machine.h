/* The hwloc side of seine_topo. */
#ifndef SEINE_TOPO_MACHINE_H
#define SEINE_TOPO_MACHINE_H

#include <hwloc.h>
#include <hwloc/glibc-sched.h>

#include "src/topo/topo.h"

struct seine_topo {
    hwloc_topology_t machine;
};

#endif
