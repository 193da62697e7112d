/* The types and numbers of omp-tools.h, which a machine that builds Ferry need not have. */
#ifndef FERRY_READERS_OMPTTYPES_H
#define FERRY_READERS_OMPTTYPES_H

#include "support/base.h"

typedef union {
    uint64_t value;
    void *pointer;
} ToolData;

typedef void *Lookup(const char *name);
typedef void BufferRequest(int number, void **buffer, size_t *size);
typedef void BufferComplete(int number, void *buffer, size_t size, uint64_t cursor, int isOwned);

enum { BEGIN = 1, END = 2, BEGIN_AND_END = 3 };
enum { OP_ALLOC = 1, OP_TO_DEVICE, OP_FROM_DEVICE, OP_DELETE, OP_ASSOCIATE, OP_DISASSOCIATE };
enum { SET_ERROR = 0, SET_NEVER = 1, SET_ALWAYS = 5 };

/* A callback's number is also the type of its records. */
enum {
    CALLBACK_TARGET = 8,
    CALLBACK_OPERATION = 9,
    CALLBACK_SUBMIT = 10,
    CALLBACK_MAP = 22,
    CALLBACK_TARGET_EMI = 33,
    CALLBACK_OPERATION_EMI = 34,
    CALLBACK_SUBMIT_EMI = 35,
    CALLBACK_MAP_EMI = 36,
};

typedef struct {
    int kind;
    int endpoint;
    int number;
    uint64_t taskId;
    uint64_t targetId;
    const void *callSite;
} TargetRecord;

typedef struct {
    uint64_t id;
    int type;
    uintptr_t from;
    int fromNumber;
    uintptr_t to;
    int toNumber;
    size_t size;
    uint64_t endNs;
    const void *callSite;
} OperationRecord;

typedef struct {
    uint64_t id;
    unsigned requestedTeams;
    unsigned grantedTeams;
    uint64_t endNs;
} SubmitRecord;

typedef struct {
    uint64_t targetId;
    unsigned count;
    void **hosts;
    void **devices;
    size_t *sizes;
    unsigned *flags;
    const void *callSite;
} MapRecord;

typedef struct {
    int type;
    uint64_t ns;
    uint64_t threadId;
    uint64_t targetId;
    union {
        TargetRecord target;
        OperationRecord operation;
        SubmitRecord kernel;
        MapRecord map;
    };
} TraceRecord;

enum { MAP_ITEM_BYTES = 2 * sizeof(void *) + sizeof(size_t) + sizeof(unsigned) };

/* Lays a map's four arrays out in `count` times MAP_ITEM_BYTES, beginning with `hosts`. */
static inline void setMapArrays(MapRecord *map, void *memory, size_t count)
{
    map->hosts = (void **)memory;
    map->devices = map->hosts + count;
    map->sizes = (size_t *)(map->devices + count);
    map->flags = (unsigned *)(map->sizes + count);
}

#endif
