/* What every plugin that opens a vendor's library needs. Each such plugin links its own copy. */
#ifndef FERRY_PLUGINS_VENDOR_H
#define FERRY_PLUGINS_VENDOR_H

#include <ferry/plugin.h>

typedef struct {
    const char *name;
    size_t offset; /* of its pointer in the plugin's struct of functions */
} DriverSymbol;

typedef struct {
    const char *title; /* for messages: "the NVIDIA driver" */
    const char *soname;
    const DriverSymbol *symbols;
    size_t symbolCount;
} VendorLibrary;

extern const FerryCore *core;
/* Set in a child that was forked after the driver started. Drivers answer some calls there as if they worked. */
extern bool driverIsInParent;

/* Fills the struct of functions, for good. It is for the plugin's constructor, because `start` runs under a lock
 * for which a thread that holds the dynamic loader's may be waiting. */
void openVendorLibrary(const VendorLibrary *library, void *functions);
/* Sets `core`, and says whether the library was opened. */
FerryStatus startVendorLibrary(const FerryCore *services);

__attribute__((cold)) FerryStatus failInForkedChild(void);
__attribute__((cold)) FerryStatus failForHostMemory(void);

static inline FerryStatus refuseForkedChild(void)
{
    return driverIsInParent ? failInForkedChild() : FERRY_OK;
}

#define RETURN_IF_FAILED(expression)        \
    do {                                    \
        FerryStatus failure = (expression); \
        if (failure != FERRY_OK)            \
            return failure;                 \
    } while (0)

#endif
