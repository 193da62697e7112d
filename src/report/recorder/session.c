#include "report/recorder/session.h"

#include "device/clock.h"
#include "device/device.h"
#include "support/log.h"
#include "tools/rank.h"
#include "tools/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

/* The ledger reserves this much address space at once, so that records never move as it grows. */
#define LEDGER_LIMIT (256 * MIB)
#define LEDGER_STEP MIB
enum { TEXT_LIMIT = 4096 };

const ToolCore *core;
Session session;
Lock sessionLock;

uint64_t readClock(void)
{
    return readNanoseconds(CLOCK_MONOTONIC) - session.startNs;
}

uintptr_t keyOf(const void *bytes, size_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, size, seed) >> 1 | 1;
}

static _Noreturn void abandonLedger(int error)
{
    fail(FERRY_FAILED, "cannot record the report in %s: %s", session.path ? session.path : "memory", strerror(error));
    addAdvice(FERRY_FAILED, "point TMPDIR at a directory with a few megabytes free");
    exitWithFailure();
}

/* The disk space is claimed now, because a store to a hole in a full file system is a SIGBUS. The file is
 * not kept open, because programs close descriptors that they do not know. Returns an error number. */
static int extendFile(size_t size)
{
    int file = open(session.path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return errno;
    int error = posix_fallocate(file, 0, (off_t)size);
    close(file);
    return error;
}

/* A long run must not die of a full disk, so what the file cannot take goes to plain memory. */
static void growLedger(void)
{
    if (session.capacity == LEDGER_LIMIT)
        abandonLedger(EFBIG);
    int error = extendFile(session.capacity + LEDGER_STEP);
    if (!error) {
        session.capacity += LEDGER_STEP;
        return;
    }
    say("the report leaves out the constructs and variables that are new from here on, because %s cannot grow: %s",
        session.path, strerror(error));
    if (mmap(recordAt((Ref)session.capacity), LEDGER_LIMIT - session.capacity, PROT_READ | PROT_WRITE,
             MAP_FIXED | MAP_NORESERVE | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        abandonLedger(errno);
    session.capacity = LEDGER_LIMIT;
}

/* A rank on another machine does not find the directory, and runs on unrecorded. */
static int createLedgerFile(void)
{
    const char *directory = core->options->reportDirectory;
    if (!*directory)
        return -1;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/XXXXXX", directory);
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        say("process %d is left out of the report, because it cannot write in %s: %s\n"
            "  fix: start `ferry report` under the launcher, once for each rank",
            getpid(), directory, strerror(errno));
    else
        session.path = copyText(path);
    return file;
}

void openSession(void)
{
    int file = createLedgerFile();
    Ledger *ledger = mmap(NULL, LEDGER_LIMIT, PROT_READ | PROT_WRITE,
                          MAP_NORESERVE | (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED), file, 0);
    if (ledger == MAP_FAILED)
        abandonLedger(errno);
    if (file >= 0) {
        flock(file, LOCK_EX | LOCK_NB);
        close(file);
    }
    session.capacity = session.path ? alignUp(sizeof *ledger, LEDGER_STEP) : LEDGER_LIMIT;
    int error = session.path ? extendFile(session.capacity) : 0;
    if (error)
        abandonLedger(error);
    session.startNs = readNanoseconds(CLOCK_MONOTONIC);
    ledger->startUnixNs = readNanoseconds(CLOCK_REALTIME);
    ledger->size = sizeof *ledger;
    ledger->pid = getpid();
    ledger->rank = findRank();
    STORE(session.ledger, ledger);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    ledger->host = addText("%s", host);
    ledger->program = addText("%s", program_invocation_short_name);
    STORE(ledger->magic, LEDGER_MAGIC);
}

/* While the child has the parent's ledger mapped, the parent would seem to live on. */
void leaveParentSession(void)
{
    if (session.ledger)
        munmap(session.ledger, LEDGER_LIMIT);
    session = (Session){0};
}

void *addRecord(RecordType type, const void *contents, size_t size)
{
    Ledger *ledger = session.ledger;
    size_t padded = alignUp(size, sizeof(uint64_t));
    if (ledger->size + padded > session.capacity)
        growLedger();
    Record *record = memcpy(recordAt((Ref)ledger->size), contents, size);
    *record = (Record){type, (uint32_t)padded};
    STORE(ledger->size, ledger->size + padded);
    return record;
}

Ref addText(const char *format, ...)
{
    struct {
        Record record;
        char text[TEXT_LIMIT];
    } contents;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(contents.text, sizeof contents.text, format, arguments);
    va_end(arguments);
    cleanText(contents.text);
    return refOf(addRecord(RECORD_TEXT, &contents, sizeof(Record) + strlen(contents.text) + 1));
}

DeviceState *stateOf(const Device *device)
{
    if (!session.devices[device->number]) {
        DeviceState *state = allocZeroed(1, sizeof *state);
        DeviceRecord record = {.number = device->number,
                               .name = addText("%s (%s)", device->info.name, device->info.architecture)};
        state->record = addRecord(RECORD_DEVICE, &record, sizeof record);
        session.devices[device->number] = state;
    }
    return session.devices[device->number];
}
