/* The one stream of events. Each is emitted in one place, whoever reads it, and with no reader that
 * costs one predictable branch. Events are delivered on the thread that caused them, with no
 * mapping table locked. */
#ifndef FERRY_OBSERVE_EVENT_H
#define FERRY_OBSERVE_EVENT_H

#include "support/options.h"

struct Construct;
struct Device;
struct Kernel;
struct Library;
struct Queue;

/* Each kind lists the fields that it fills, besides `construct`, which is null outside constructs,
 * and `device`, which is null for the host. */
typedef enum {
    /* Instants. */
    EVENT_REGISTER,        /* library */
    EVENT_UNREGISTER,      /* library */
    EVENT_IMAGE_UNLOAD,    /* library */
    EVENT_HOST_FALLBACK,   /* text: the reason, or null if the program asked for the host */
    EVENT_LEFT_TO_LIBGOMP, /* text: why Ferry will see none of the directives from GCC */
    EVENT_MAP_CREATE,      /* entry: host, deviceAddress, size, name, counts, and the host base in value */
    EVENT_MAP_REMOVE,      /* entry; after its copy back, and before its storage is freed */
    EVENT_PRIVATE_CREATE,  /* entry; storage for a firstprivate item, which lasts as long as its region */
    EVENT_PRIVATE_REMOVE,  /* entry */
    EVENT_ASSOCIATE,       /* entry; omp_target_associate_ptr, or a declare-target variable */
    EVENT_DISASSOCIATE,    /* entry */
    EVENT_ATTACH,          /* host, deviceAddress: of the pointer; value: what the device's copy now holds; name */
    EVENT_DETACH,          /* OpenACC; the same without a name, and the value is the host's */
    EVENT_USER_ALLOC,      /* deviceAddress, size; value: the FerryMemoryKind */
    EVENT_USER_FREE,       /* the same */
    EVENT_EXPOSE,          /* deviceAddress: what omp_get_mapped_ptr gave the program */
    EVENT_SEND_COPIES,     /* queue: a GPU's plugin is about to get the copies that have begun */
    /* OpenACC. value: the queue that is waited for, or ALL_QUEUES; size: the queue that waits, or NO_QUEUE for the host
     */
    EVENT_ASYNC_WAIT,
    EVENT_ASYNC_COPY,   /* OpenACC. value: the queue of the routine whose copy follows, and after that NO_QUEUE */
    EVENT_FAILURE_EXIT, /* text; the process ends next, without exit handlers */
    /* Only while no reader NEEDS_EVERY_ENTRY. */
    EVENT_PINNED_RESULT, /* host, size, name: a reduction's variable that the queued kernel uses in pinned memory */
    /* Only once a reader NEEDS_AVOIDABLE_WAITS. */
    EVENT_AVOIDABLE_WAIT, /* queue: its construct is about to wait, which it would not under FERRY_RUN_AHEAD */
    /* Only once a reader NEEDS_ITEMS. */
    EVENT_MAP_RETAIN,     /* entry; a construct has found it present and raised its count */
    EVENT_MAP_RELEASE,    /* entry; a construct has lowered its count */
    EVENT_MAP_ABSENT,     /* host, size, name: an item without a counterpart, so nothing was done */
    EVENT_ITEMS_RESOLVED, /* every item of the construct has its use, and nothing has been copied yet */
    /* Spans: emitted once at their beginning and once, with the same id, at their end. */
    EVENT_DEVICE_START,
    EVENT_IMAGE_LOAD, /* library; host, size: the image */
    EVENT_CONSTRUCT,
    /* host, deviceAddress, size, name, rows. The end comes when the bytes have arrived, which on a
     * GPU is after the wait for the whole queue, or when an upload has joined the backlog (see device/backlog.h). */
    EVENT_COPY_TO_DEVICE,
    EVENT_COPY_FROM_DEVICE,
    EVENT_COPY_BETWEEN, /* device, deviceAddress: the source; peer, value: the target; size, rows */
    EVENT_FILL,         /* deviceAddress, size, value */
    EVENT_LAUNCH,       /* kernel, launch. On a GPU it ends when the kernel has been queued. */
    EVENT_WAIT,         /* for a GPU's queue */
    EVENT_KIND_COUNT
} EventKind;

typedef struct {
    EventKind kind;
    bool isEnd;
    uint64_t id; /* of a span; never zero */
    const struct Construct *construct;
    struct Device *device;
    struct Queue *queue; /* for copies, fills, launches and waits */
    uintptr_t host;
    uintptr_t deviceAddress;
    size_t size;      /* of one row, if there are rows */
    const char *name; /* encoded; see dialect/names.h */
    uintptr_t value;
    struct {
        uint32_t dynamic;
        uint32_t hold;
        bool arePermanent;
    } counts;
    struct {
        size_t count; /* zero for a contiguous copy */
        size_t hostPitch;
        size_t devicePitch;
    } rows;
    struct Device *peer;
    const struct Library *library;
    const struct Kernel *kernel;
    const void *launch; /* a FerryLaunch */
    const char *text;
    uint64_t toolData; /* an OMPT tool's own word, kept from a span's beginning to its end */
} Event;

typedef void EventReader(const Event *event);

/* What a reader needs. Every reader gets what any of them has asked for. */
enum {
    NEEDS_EVENTS = 0x1,
    NEEDS_ITEMS = 0x2,       /* also what becomes of each list item */
    NEEDS_EVERY_STEP = 0x4,  /* each event as its work happens, which rules out the CPU device's shortcuts */
    NEEDS_EVERY_ENTRY = 0x8, /* an entry for every item, which rules out pinned results on a GPU */
    NEEDS_AVOIDABLE_WAITS = 0x10,
    NEEDS_ONE_THREAD = 0x20, /* a construct ends on the thread that began it, which does nothing else meanwhile */
};

typedef enum {
    READS_STORY = NEEDS_EVENTS | NEEDS_ITEMS, /* changes nothing in how a construct runs */
    READS_WORK = NEEDS_EVENTS | NEEDS_EVERY_STEP | NEEDS_AVOIDABLE_WAITS,
    READS_ITEMS = NEEDS_EVENTS | NEEDS_ITEMS | NEEDS_EVERY_STEP | NEEDS_EVERY_ENTRY,
    READS_NESTED_ITEMS = READS_ITEMS | NEEDS_ONE_THREAD,
} Interest;

extern uint8_t readersInterest;
#define READERS_NEED(need) (__atomic_load_n(&readersInterest, __ATOMIC_RELAXED) & (need))
#define OBSERVING UNLIKELY(READERS_NEED(NEEDS_EVENTS))
#define OBSERVING_ITEMS UNLIKELY(READERS_NEED(NEEDS_ITEMS))

/* For a shortcut that would leave out what a reader with this need relies on. */
static inline bool mayTakeShortcut(unsigned need)
{
    return LIKELY(options.shortcuts && !READERS_NEED(need));
}

/* A reader stays for good. Adding it again does nothing. */
void addEventReader(EventReader *reader, Interest interest);

/* The return address of this thread's latest call of a routine such as omp_target_alloc. */
extern THREAD_LOCAL const void *routineCallSite;
#define NOTE_ROUTINE_CALL(site) (void)(OBSERVING && (routineCallSite = (site)))

uint64_t newEventId(void);

/* Call these only if OBSERVING. */
COLD void emit(const Event *event);
COLD void beginSpan(Event *event);
COLD void endSpan(Event *event);

#define EMIT(...)                        \
    do {                                 \
        if (OBSERVING)                   \
            emit(&(Event){__VA_ARGS__}); \
    } while (0)

/* Evaluates `work`, a Status, inside a span. */
#define IN_SPAN(work, ...)               \
    __extension__({                      \
        Event span;                      \
        bool isObserved = OBSERVING;     \
        if (isObserved) {                \
            span = (Event){__VA_ARGS__}; \
            beginSpan(&span);            \
        }                                \
        __auto_type spanResult = (work); \
        if (isObserved)                  \
            endSpan(&span);              \
        spanResult;                      \
    })

#endif
