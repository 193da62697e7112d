/* The memory that a driver double knows about. Every function is safe from any thread.
 *
 * A device's memory is mapped without access, and opened only while that device runs a kernel or one of its
 * variables is copied. Page protection is per process, so a host thread that touches it just then goes
 * unnoticed; a correct access is never refused.
 */
#ifndef DRIVERS_MEMORY_H
#define DRIVERS_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    REGION_DEVICE = 1,
    REGION_GLOBAL = 2, /* device memory that belongs to a module */
    REGION_PINNED = 4,
    REGION_MANAGED = 8,
    REGION_LOCKED = 16, /* the program's own memory */
    REGION_ON_DEVICE = REGION_DEVICE | REGION_GLOBAL,
    REGION_ON_HOST = REGION_PINNED | REGION_LOCKED,
    REGION_ANY = REGION_ON_DEVICE | REGION_ON_HOST | REGION_MANAGED,
} RegionKind;

typedef struct {
    char *begin;
    size_t size;
    RegionKind kind;
    int device;
    uint64_t flags; /* the vendor half's own; zero until setRegionFlags */
} Region;

/* Filled with rubbish, and aligned to 256 bytes; device memory to no more than that. Null when the device is full. */
void *allocateRegion(int device, RegionKind kind, size_t size);
/* Makes existing memory known. False if any of it is known already. */
bool addRegion(int device, RegionKind kind, void *begin, size_t size);
/* Undoes either. Aborts unless a region of one of the `kinds` starts at `begin`. */
void releaseRegion(const char *call, unsigned kinds, void *begin);
void setRegionFlags(const void *begin, uint64_t flags);

/* Finds a region that overlaps the range. */
bool findRegion(const void *address, size_t size, Region *region);
/* Aborts unless the whole range lies in one region of one of the `kinds`. */
Region requireRegion(const char *call, unsigned kinds, const void *address, size_t size);
/* What neither this process nor others hold. */
uint64_t deviceBytesFree(int device);
/* Device, pinned and managed memory together. Test programs find it with dlsym. */
__attribute__((visibility("default"))) uint64_t testDriverBytesAllocated(void);

/* The driver's own way to any memory, protected or not. */
void copyMemory(void *to, const void *from, size_t size);
void fillMemory(void *address, uint8_t value, size_t size);

/* For the twin runner. Guarded pages are opened and closed with the rest of the device's memory. */
void openDeviceMemory(int device);
void closeDeviceMemory(int device);
void guardPages(int device, void *begin, size_t size);
void unguardPages(int device, void *begin);
/* Takes no lock, so a signal handler may ask. */
bool isProtectedAddress(const void *address);

#endif
