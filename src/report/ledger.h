/* What a recorded process leaves for `ferry report`: a file that the process keeps mapped and updates in
 * place, so that it is current however the process ends. Only the build that wrote it reads it.
 * The file is locked with flock until the mapping goes, which tells the command when the process died. */
#ifndef FERRY_REPORT_LEDGER_H
#define FERRY_REPORT_LEDGER_H

#include "tools/clues.h"

#define LEDGER_MAGIC 0x316764656c797266ULL

/* A record's offset in the file. Zero is none. */
typedef uint32_t Ref;

typedef enum {
    RECORD_TEXT = 1,
    RECORD_DEVICE,
    RECORD_ROW,
    RECORD_STACK,
    RECORD_CLUES,
    RECORD_FLOW,
    RECORD_LINK
} RecordType;

typedef struct {
    RecordType type;
    uint32_t size; /* of the whole record; a multiple of 8 */
} Record;

typedef struct {
    Record record;
    char text[]; /* valid UTF-8 without control characters */
} TextRecord;

typedef struct {
    Record record;
    int number;
    Ref name;
    uint64_t startupNs;
    uint64_t peakBytes;
} DeviceRecord;

typedef struct {
    Ref modulePath; /* of an ELF file */
    uint64_t offset;
} FileAddress;

enum { STACK_LIMIT = 32 };

typedef struct {
    Record record;
    uint64_t depth;
    uint64_t isWhole;               /* it reaches the beginning of the thread, and not through libomp or libgomp */
    FileAddress calls[STACK_LIMIT]; /* the innermost first */
} StackRecord;

/* The totals of one directive, or of one call of a routine that copies, when it is reached by one stack of calls. The
 * report adds up the rows that have one fingerprint. */
typedef struct {
    Record record;
    uint64_t fingerprint;
    Ref kind; /* in the words of its language */
    bool isRoutine;
    bool isExit;    /* `exit data`, or the end of a data region */
    bool isFromGcc; /* in either language */
    bool isOpenAcc;
    Ref function;
    Ref site;  /* module+offset */
    Ref items; /* the names in its list, with ", " between them, by which it is known after lines have moved */
    /* These three are a Directive; see tools/places.h. */
    Ref place;
    Ref kernelName;
    FileAddress call;
    Ref stack; /* zero in the row that takes the executions whose stacks are not known */
    Ref hostReason;
    uint64_t hostCount;
    uint64_t count;
    uint64_t finishedCount;
    uint64_t latestBeginNs;
    uint64_t estimatedCount;
    uint64_t kernelNs;
    uint64_t copyNs;
    uint64_t overheadNs;
    uint64_t bytesBetween;
} RowRecord;

typedef struct {
    Record record;
    ItemClues clues;
} CluesRecord;

/* Why a transfer or allocation was wasted. Each cause has its own advice; see advice/waste.c. */
typedef enum {
    CAUSE_MAPPED_AGAIN,
    CAUSE_UPDATED_AGAIN,
    CAUSE_PRIVATE_AGAIN,
    CAUSE_RETURNED_UNCHANGED,
    CAUSE_RETURNED_AGAIN,
    CAUSE_BOUNCED_BY_MAP,
    CAUSE_BOUNCED_BY_UPDATE,
    CAUSE_ALLOCATED_AGAIN,
    CAUSE_OVERWRITTEN,
    CAUSE_DROPPED,
    CAUSE_SENT_FOR_NOTHING,
    CAUSE_ALLOCATED_FOR_NOTHING,
    CAUSE_COUNT
} Cause;

typedef struct {
    uint64_t count;
    uint64_t bytes;
    uint64_t ns;
    uint64_t firstNs; /* of the first execution, which pays for touching new memory */
} Tally;

static inline void addTime(Tally *tally, uint64_t ns)
{
    tally->firstNs = tally->ns ? tally->firstNs : ns;
    tally->ns += ns;
}

typedef enum { TALLY_TO, TALLY_FROM, TALLY_ALLOCATED, TALLY_COUNT } TallyKind;

typedef struct {
    uint64_t count;
    uint64_t bytes;
} Amount;

static inline void addAmount(Amount *amount, uint64_t bytes)
{
    amount->count++;
    amount->bytes += bytes;
}

/* A flow: what one row did with one list item. */
typedef struct {
    Record record;
    Ref row;
    Ref name;  /* encoded; see dialect/names.h */
    Ref label; /* the item with its section, or words for a nameless one */
    /* The next three may name a nameless item. */
    Ref clues;
    Ref mappedBy; /* a flow */
    FileAddress staticData;
    uintptr_t firstHost;
    uint64_t position;    /* tells the nameless items of a directive apart */
    uint64_t variableKey; /* a hash of the name without its section */
    bool isFortran;
    bool isPrivate;
    bool isConstant;        /* its first mapping was of read-only memory */
    bool isTemporary;       /* GCC's own, such as a bound or a descriptor, and none of the program's variables */
    bool hasFetchedUploads; /* some that no kernel read were copied back, so they can go only with their mapping */
    bool isRequired;        /* without its mapping, a data directive would have failed or made its own */
    Tally tallies[TALLY_COUNT];
    Range smallHost; /* holds its mappings that are too small to be waste */

    /* The rest counts only what is large enough to be waste. */
    uint64_t largeCopies[TALLY_ALLOCATED];
    Amount waste[CAUSE_COUNT];
    /* A GPU's bytes are sampled. The uploads that were not are waste if some were found to be, and none refuted. */
    Amount presumedWaste[CAUSE_COUNT];
    uint64_t refutedCount;
    uint64_t chancesToSample;
    Amount mappings;    /* that it made */
    Range host;         /* that holds them all, and what a map clause copied */
    Amount entryCopies; /* of the whole range, when it was mapped */
    Amount exitCopies;  /* and when it was unmapped */
    uint64_t unmappingCount;
    /* Its mappings, by whether the device still held the bytes of their last copy at their end, where that is known. */
    uint64_t endsUnchanged;
    uint64_t endsChanged;
} FlowRecord;

/* How often a range that one flow had mapped was next mapped by another, or by the same. */
typedef struct {
    Record record;
    Ref earlier;
    Ref later;
    uint64_t count;
    uint64_t changedCount; /* the host had changed it in between */
} LinkRecord;

enum { MEMORY_LANE = UINT16_MAX, SLICE_CAPACITY = 16384 };

/* A piece of the timeline: some of one lane's work, or of a device's memory use. Times count from the process's start.
 */
typedef struct {
    uint64_t beginNs;
    uint64_t endNs;
    union {
        struct {
            uint64_t kernelNs;
            uint64_t copyNs;
        };
        struct {
            uint64_t peakBytes;
            uint64_t lastBytes;
        };
    };
    uint64_t count;
    Ref row; /* if several were joined, one that took long */
    uint16_t device;
    uint16_t lane;
} Slice;

typedef struct {
    uint64_t magic; /* written last */
    uint64_t size;  /* up to the end of the last whole record */
    int pid;
    int rank;
    Ref program;
    Ref host;
    Ref whyLibgomp; /* ran the directives from GCC; zero if it did not */
    uint64_t startUnixNs;
    uint64_t latestNs;
    bool hasExited;          /* as opposed to being killed, or still running */
    uint64_t avoidableWaits; /* that `ferry run --ahead` would leave out */
    uint64_t aheadSavingNs;
    uint64_t resolutionNs; /* slices that span no more than this have been joined */
    uint64_t sliceCount;
    Slice slices[SLICE_CAPACITY];
} Ledger;

#endif
