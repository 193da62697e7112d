#include "runtime/fallback.h"

#include "dialect/names.h"
#include "support/log.h"

static void announce(const Construct *construct, const char *reason)
{
    static bool hasSaid;
    if (reason && !LOAD(hasSaid) && !__atomic_exchange_n(&hasSaid, true, __ATOMIC_SEQ_CST))
        say("target regions run on the host, because no device suits them: %s", reason);
    EMIT(.kind = EVENT_HOST_FALLBACK, .construct = construct, .text = reason);
}

static COLD Status failMandatory(void)
{
    addContext(FERRY_FAILED, "OMP_TARGET_OFFLOAD is mandatory, and no device suits the program");
    return addAdvice(FERRY_FAILED, "build it for a device that `ferry devices` lists, or unset OMP_TARGET_OFFLOAD");
}

Status fallBackWithoutDevice(const Site *site, int64_t deviceNumber, Status lookup)
{
    bool isForced = countTargets() == 0 && options.offload != OFFLOAD_DISABLED;
    if (isForced && options.offload == OFFLOAD_MANDATORY) {
        fail(FERRY_FAILED, "%s", whyNoTargets());
        return failMandatory();
    }
    if (lookup != FERRY_OK && (countTargets() > 0 || deviceNumber < 0))
        return lookup;
    if (!isForced && !OBSERVING)
        return FERRY_OK;
    Construct *construct = takeConstruct(site->kind, NULL);
    construct->place = site->place;
    construct->callSite = site->callSite;
    construct->kernelKey = site->kernelKey;
    announce(construct, isForced ? whyNoTargets() : NULL);
    returnConstruct(construct);
    return FERRY_OK;
}

Status fallBackWithoutKernel(const Construct *construct)
{
    if (options.offload == OFFLOAD_MANDATORY)
        return failMandatory();
    FOR_EACH (item, construct->items) {
        Sighting seen;
        if (item->begin && !(item->flags & MAP_FIRSTPRIVATE) &&
            lookupMapping(construct->table, rangeOf(item), &seen) != MATCH_ABSENT) {
            addContext(FERRY_FAILED,
                       "the region has no code for the device, and cannot run on the host because the device's copy of "
                       "%.*s may be newer",
                       SPAN_ARGUMENTS(itemName(item->name)));
            return addAdvice(FERRY_FAILED,
                             "build every part of the program for the same devices, or choose with FERRY_PLUGINS");
        }
    }
    announce(construct, failureText());
    return FERRY_OK;
}
