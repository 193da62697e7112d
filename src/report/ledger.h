/* What a recorded process leaves for `ferry report`: a file that the process keeps mapped and updates in
 * place, so that it is current however the process ends. Only the build that wrote it reads it.
 * The file is locked with flock until the mapping goes, which tells the command when the process died. */
#ifndef FERRY_REPORT_LEDGER_H
#define FERRY_REPORT_LEDGER_H

#include "tools/clues.h"

#define LEDGER_MAGIC 0x316764656c797266ULL

/* A record's offset in the file. Zero is none. */
typedef uint32_t Ref;

typedef enum { RECORD_TEXT = 1, RECORD_DEVICE, RECORD_ROW, RECORD_VARIABLE, RECORD_CLUES, RECORD_FLOW } RecordType;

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

/* A row of the report: the totals of one directive, or of one call of a routine that copies. */
typedef struct {
    Record record;
    uint64_t fingerprint;
    Ref kind;
    Ref file;
    Ref function;
    Ref site;  /* module+offset */
    Ref items; /* the names in its list, with ", " between them, by which it is known after lines have moved */
    uint32_t line;
    /* These four are a Directive; see tools/places.h. */
    Ref place;
    Ref kernelName;
    Ref modulePath;
    uint64_t offset;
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
    Ref name;
    Ref encodedName; /* see dialect/names.h */
    Ref row;         /* that first named it */
    Ref clues;       /* for a name that flang left out */
} VariableRecord;

typedef struct {
    Record record;
    ItemClues clues;
} CluesRecord;

/* Why a transfer or allocation was wasted. Each cause has its own advice; see view/advice.c. */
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
} Tally;

/* ns * part / whole, and at most ns. */
static inline uint64_t shareOf(uint64_t ns, uint64_t part, uint64_t whole)
{
    return part >= whole ? ns : (uint64_t)((double)ns * (double)part / (double)whole);
}

typedef enum { TALLY_TO, TALLY_FROM, TALLY_ALLOCATED, TALLY_COUNT } TallyKind;

/* A flow: what one row did with one variable. */
typedef struct {
    Record record;
    Ref row;
    Ref variable;
    Ref item; /* as the clause has it, with its section */
    bool isFortran;
    Tally tallies[TALLY_COUNT];
    struct {
        uint64_t count;
        uint64_t bytes;
        Ref relatedRow; /* that last moved or mapped the same data */
    } waste[CAUSE_COUNT];
} FlowRecord;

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
    uint64_t startUnixNs;
    uint64_t latestNs;
    bool hasExited;        /* as opposed to being killed, or still running */
    uint64_t resolutionNs; /* slices that span no more than this have been joined */
    uint64_t sliceCount;
    Slice slices[SLICE_CAPACITY];
} Ledger;

#endif
