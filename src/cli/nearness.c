#include "cli/nearness.h"

#include <hwloc.h>
#include <limits.h>

/* The part of the node that the device is attached to. */
static hwloc_obj_t findHome(hwloc_topology_t topology, const FerryDeviceInfo *device)
{
    hwloc_obj_t card = hwloc_get_pcidev_by_busidstring(topology, device->pciAddress);
    return card ? hwloc_get_non_io_ancestor_obj(topology, card) : hwloc_get_root_obj(topology);
}

/* Higher is nearer. Devices that are attached beside some of the cores are all equally near. */
static int rateNearness(hwloc_topology_t topology, hwloc_const_cpuset_t cores, hwloc_obj_t home)
{
    hwloc_obj_t own = hwloc_get_obj_covering_cpuset(topology, cores);
    if (!own || hwloc_bitmap_intersects(home->cpuset, cores))
        return INT_MAX;
    while (!hwloc_bitmap_intersects(home->cpuset, own->cpuset))
        home = home->parent;
    return hwloc_bitmap_isincluded(home->cpuset, own->cpuset) ? own->depth : home->depth;
}

/* True if the process is bound, and the devices are attached in more than one place. */
static bool rateAll(const FerryDeviceInfo *devices, int count, int *ratings)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return false;
    /* Only the bus: asked for its operating system devices too, hwloc would start the GPUs' drivers. */
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_cpuset_t cores = hwloc_bitmap_alloc();
    bool isKnown = cores && hwloc_topology_load(topology) == 0 && hwloc_get_cpubind(topology, cores, 0) == 0;
    bool areApart = false;
    for (int at = 0; isKnown && at < count; at++) {
        hwloc_obj_t home = findHome(topology, &devices[at]);
        ratings[at] = rateNearness(topology, cores, home);
        areApart |= home != findHome(topology, devices);
    }
    bool isBound = isKnown && !hwloc_bitmap_isincluded(hwloc_topology_get_allowed_cpuset(topology), cores);
    hwloc_bitmap_free(cores);
    hwloc_topology_destroy(topology);
    return isBound && areApart;
}

Nearness findNearDevices(const FerryDeviceInfo *devices, int count)
{
    Nearness nearness = {.areAllNear = true};
    int ratings[MAX_DEVICES] = {0}, best = 0;
    if (count > 1 && *devices->pciAddress)
        nearness.dependsOnCores = rateAll(devices, count, ratings);
    for (int at = 0; at < count; at++)
        best = ratings[at] > best ? ratings[at] : best;
    for (int at = 0; at < count; at++) {
        nearness.isNear[at] = ratings[at] == best;
        nearness.areAllNear &= nearness.isNear[at];
    }
    return nearness;
}
