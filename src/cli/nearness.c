#include "cli/nearness.h"

#include "support/options.h"

#include <hwloc.h>
#include <limits.h>

/* Higher is nearer. Devices that are attached beside some of the cores are all equally near. */
static int rateNearness(hwloc_topology_t topology, hwloc_const_cpuset_t cores, const FerryDeviceInfo *device)
{
    hwloc_obj_t card = hwloc_get_pcidev_by_busidstring(topology, device->pciAddress);
    hwloc_obj_t home = card ? hwloc_get_non_io_ancestor_obj(topology, card) : hwloc_get_root_obj(topology);
    hwloc_obj_t own = hwloc_get_obj_covering_cpuset(topology, cores);
    if (!own || hwloc_bitmap_intersects(home->cpuset, cores))
        return INT_MAX;
    while (!hwloc_bitmap_intersects(home->cpuset, own->cpuset))
        home = home->parent;
    return hwloc_bitmap_isincluded(home->cpuset, own->cpuset) ? own->depth : home->depth;
}

static void rateAll(const FerryDeviceInfo *devices, int count, int *ratings)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return;
    /* Only the bus: asked for its operating system devices too, hwloc would start the GPUs' drivers. */
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_cpuset_t cores = hwloc_bitmap_alloc();
    bool isKnown = cores && hwloc_topology_load(topology) == 0 && hwloc_get_cpubind(topology, cores, 0) == 0;
    for (int at = 0; isKnown && at < count; at++)
        ratings[at] = rateNearness(topology, cores, &devices[at]);
    hwloc_bitmap_free(cores);
    hwloc_topology_destroy(topology);
}

int findNearDevices(const FerryDeviceInfo *devices, int count, bool *isNear)
{
    int ratings[MAX_DEVICES] = {0}, best = 0, nearCount = 0;
    if (count > 1 && *devices->pciAddress)
        rateAll(devices, count, ratings);
    for (int at = 0; at < count; at++)
        best = ratings[at] > best ? ratings[at] : best;
    for (int at = 0; at < count; at++) {
        isNear[at] = ratings[at] == best;
        nearCount += isNear[at];
    }
    return nearCount;
}
