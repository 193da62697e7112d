#include "gcc/shortcut.h"

#include "device/async.h"
#include "gcc/objects.h"
#include "mapping/linked.h"
#include "mapping/unlisted.h"

enum { LARGEST_SCALAR = 16 };

typedef struct {
    Loan *loan;
    const GccList *list;
    Privates *privates;
    uint64_t *words;
    size_t membersEnd; /* the position after the latest struct's members */
} Borrower;

static bool passCopy(const Borrower *borrower, size_t at, size_t size)
{
    uintptr_t begin = addressAt(borrower->list, at);
    unsigned alignmentBits = borrower->list->kinds[at] >> 8;
    if (size > KEPT_ALIGNMENT || alignmentFlagAt(borrower->list, at))
        return false;
    borrower->words[at] =
        (uintptr_t)copyAbsent(borrower->privates, (Range){begin, begin + size}, (size_t)1 << alignmentBits);
    return borrower->words[at] != 0;
}

static ALWAYS_INLINE bool mapAbsentData(Loan *loan, const GccList *list, size_t at, uint32_t flags, uint64_t *words)
{
    uintptr_t begin = addressAt(list, at), offset = 0;
    if ((flags & MAP_FROM) && UNLIKELY(liesInConstants(begin)))
        flags &= ~(uint32_t)MAP_FROM;
    flags |= alignmentFlagAt(list, at);
    bool isMapped = mapUnlisted(loan, &(MapItem){begin, list->sizes[at], begin, NULL, flags, 0}, &offset);
    words[at] = begin + offset;
    return isMapped;
}

/* Scalars, and the bounds of Fortran's arrays, come as small items that are seldom present. */
static bool borrowSmallData(const Borrower *borrower, size_t at, uint32_t flags)
{
    size_t size = borrower->list->sizes[at];
    Range host = {addressAt(borrower->list, at), addressAt(borrower->list, at) + size};
    const Hint *entry = NULL;
    if (size <= LARGEST_SCALAR && !borrowIfPresent(borrower->loan, borrower->privates, host, &entry))
        return false;
    if (entry) {
        borrower->words[at] += entry->offset;
        return true;
    }
    if (at < borrower->membersEnd || (flags & MAP_PRESENT))
        return false;
    if (size <= LARGEST_SCALAR && !(flags & MAP_FROM) && !findLinkedRange(borrower->loan->table, host))
        return passCopy(borrower, at, size);
    return mapAbsentData(borrower->loan, borrower->list, at, flags, borrower->words);
}

static bool borrowEmptyData(const Borrower *borrower, size_t at)
{
    const Hint *entry = borrowEntry(borrower->loan, addressAt(borrower->list, at), 0);
    borrower->words[at] += entry ? entry->offset : 0;
    return entry != NULL;
}

/* `attached` gets what the device's copy of the pointer at this position should hold. */
static bool findAttached(const Borrower *borrower, size_t at, uintptr_t *attached)
{
    const GccList *list = borrower->list;
    *attached = pointerAt(list, at);
    if (!*attached)
        return true;
    uintptr_t section = *attached + list->sizes[at];
    /* A pointer follows its section, or its descriptor, and either may be a copy that the table knows nothing of. */
    for (size_t back = 1; back <= minSize(at, 2); back++) {
        size_t other = at - back;
        Role role = meaningAt(list, other).role;
        if (addressAt(list, other) == section && (role == ROLE_DATA || role == ROLE_DESCRIPTOR)) {
            *attached += borrower->words[other] - section;
            return true;
        }
    }
    const Hint *entry = borrowEntry(borrower->loan, section, 0);
    *attached += entry ? entry->offset : 0;
    return entry != NULL;
}

/* The item at `at` begins with the pointer at `pointer`, which is the same or the next. */
static bool borrowWithPointer(const Borrower *borrower, size_t at, size_t size, size_t pointer)
{
    Range host = {addressAt(borrower->list, at), addressAt(borrower->list, at) + size};
    uintptr_t attached, offset;
    if (!findAttached(borrower, pointer, &attached) ||
        !borrowDescriptor(borrower->loan, borrower->privates, host, attached, &offset))
        return false;
    borrower->words[at] = borrower->words[pointer] = host.begin + offset;
    /* Device code may name it directly. */
    return !findLinkedRange(borrower->loan->table, host) || !containsRange(borrower->privates->gap, host);
}

/* Its pointer is checked with the item that attaches it. */
static bool borrowComponentDescriptor(const Borrower *borrower, size_t at)
{
    uintptr_t begin = addressAt(borrower->list, at);
    size_t size = borrower->list->sizes[at];
    const Hint *entry = size > sizeof begin ? borrowEntry(borrower->loan, begin, size) : NULL;
    if (!entry)
        return false;
    borrower->words[at] += entry->offset;
    return hasSameBounds((Range){begin, begin + size}, entry->offset);
}

/* Then the region leaves its attachment count as it found it. It needs a count if another thread may detach. */
static bool isAttachedAlready(const Borrower *borrower, size_t at)
{
    uintptr_t attached;
    if (!findAttached(borrower, at, &attached))
        return false;
    const Hint *holder = borrowEntry(borrower->loan, addressAt(borrower->list, at), sizeof attached);
    return holder &&
           memcmp((const void *)(addressAt(borrower->list, at) + holder->offset), &attached, sizeof attached) == 0 &&
           (isOnlyOffloadingThread() || !LOAD(borrower->loan->table->countsAttachments));
}

static bool borrowStruct(Borrower *borrower, size_t at)
{
    const GccList *list = borrower->list;
    if (list->sizes[at] - 1 >= list->count - at - 1)
        return false;
    borrower->membersEnd = at + 1 + list->sizes[at];
    Range span = {UINTPTR_MAX, 0};
    for (size_t member = at + 1; member < borrower->membersEnd; member++)
        span = unionOf(span, (Range){addressAt(list, member), addressAt(list, member) + list->sizes[member]});
    const Hint *entry = borrowEntry(borrower->loan, span.begin, span.end - span.begin);
    borrower->words[at] += entry ? entry->offset : 0;
    return entry != NULL;
}

/* Returns how many items it has taken, or zero if it gave up. */
static NOINLINE size_t borrowOther(Borrower *borrower, size_t at, Meaning meaning)
{
    const GccList *list = borrower->list;
    size_t size = list->sizes[at];
    switch (meaning.role) {
    case ROLE_DATA:
        if (isMislabelledAttachment(list, at))
            return isAttachedAlready(borrower, at);
        return !(meaning.flags & MAP_ACTS_WHEN_PRESENT) && size <= KEPT_ALIGNMENT &&
               (size ? borrowSmallData(borrower, at, meaning.flags) : borrowEmptyData(borrower, at));
    case ROLE_FIRSTPRIVATE:
        return passCopy(borrower, at, size);
    case ROLE_DEVICE_POINTER:
        return !isDevicePointerVariable(list, at) || passCopy(borrower, at, size);
    case ROLE_STRUCT:
        return borrowStruct(borrower, at);
    case ROLE_DESCRIPTOR:
        if (isFollowedByItsPointer(list, at))
            return borrowWithPointer(borrower, at, size, at + 1) ? 2 : 0;
        return borrowComponentDescriptor(borrower, at);
    case ROLE_POINTER:
        return borrowWithPointer(borrower, at, sizeof(void *), at);
    case ROLE_ATTACH:
        return isAttachedAlready(borrower, at);
    default:
        return 0;
    }
}

/* Items that overlap have to share their storage. */
static NOINLINE bool copiesUnlisted(Loan loan, GccList list, const Privates *privates, const uint64_t *words)
{
    for (size_t at = 0; at < list.count; at++) {
        Role role = meaningAt(&list, at).role;
        size_t size = role == ROLE_POINTER ? sizeof(void *) : list.sizes[at];
        if (words[at] - (uintptr_t)privates->bytes < privates->used && role != ROLE_FIRSTPRIVATE &&
            overlapsUnlistedItem(&loan, (Range){addressAt(&list, at), addressAt(&list, at) + size}))
            return true;
    }
    return false;
}

ALWAYS_INLINE bool borrowGccList(Loan *loan, const GccList *list, Privates *privates, uint64_t *words)
{
    size_t membersEnd = 0;
    clearPrivates(privates);
    for (size_t at = 0; at < list->count;) {
        Meaning meaning = meaningAt(list, at);
        uintptr_t begin = words[at] = addressAt(list, at);
        if (meaning.role == ROLE_VALUE ||
            UNLIKELY(!begin && meaning.role != ROLE_STRUCT && meaning.role != ROLE_UNKNOWN)) {
            at++;
            continue;
        }
        size_t size = meaning.role == ROLE_EMPTY_SECTION ? 0 : list->sizes[at];
        bool isSection =
            meaning.role == ROLE_DATA || meaning.role == ROLE_DATA_IF_PRESENT || meaning.role == ROLE_EMPTY_SECTION;
        bool isScalar = meaning.role == ROLE_DATA && size <= LARGEST_SCALAR;
        /* A region that maps one small array itself usually maps its neighbours too. */
        if (UNLIKELY(loan->unlistedCount) && meaning.role == ROLE_DATA && !isScalar && at >= membersEnd &&
            mapAbsentData(loan, list, at, meaning.flags, words)) {
            at++;
            continue;
        }
        const Hint *entry =
            isSection && !isScalar && !(meaning.flags & MAP_ACTS_WHEN_PRESENT) ? borrowEntry(loan, begin, size) : NULL;
        if (LIKELY(entry)) {
            words[at++] = begin + entry->offset;
            continue;
        }
        /* The call gets copies, so that the caller's stay in registers. */
        Loan loanCopy = *loan;
        GccList listCopy = *list;
        Borrower borrower = {&loanCopy, &listCopy, privates, words, membersEnd};
        size_t taken = borrowOther(&borrower, at, meaning);
        *loan = loanCopy;
        membersEnd = borrower.membersEnd;
        if (!taken)
            return false;
        at += taken;
    }
    return LIKELY(!loan->unlistedCount || !privates->used) || !copiesUnlisted(*loan, *list, privates, words);
}

NOINLINE bool awaitsCopyIntoGccList(Target *target, const GccList *list)
{
    Range read[LOAN_LIMIT];
    size_t readCount = 0, at = 0;
    Privates privates;
    clearPrivates(&privates);
    Loan loan = prepareLoan(&target->table);
    for (; at < list->count; at++) {
        Role role = meaningAt(list, at).role;
        if (role == ROLE_VALUE || role == ROLE_STRUCT || role == ROLE_EMPTY_SECTION || !list->addresses[at])
            continue;
        Range host = isAuxiliary(role) ? auxiliaryAt(list, at) : rangeAt(list, at);
        const Hint *entry;
        if (!borrowIfPresent(&loan, &privates, host, &entry))
            break;
        if (!entry || (role != ROLE_DATA && role != ROLE_DATA_IF_PRESENT))
            read[readCount++] = host;
        if (entry && isAuxiliary(role))
            read[readCount++] = (Range){host.begin + entry->offset, host.end + entry->offset};
    }
    closeLoan(&loan);
    return at < list->count || awaitsCopyInto(&target->device, read, readCount);
}

void *movePrivatesToHeap(const GccList *list, const Privates *privates, uint64_t *words)
{
    uintptr_t old = (uintptr_t)privates->bytes;
    char *block = resizeArray(NULL, privates->used + KEPT_ALIGNMENT, 1);
    char *moved = memcpy(block + (old - (uintptr_t)block) % KEPT_ALIGNMENT, privates->bytes, privates->used);
    uintptr_t shift = (uintptr_t)moved - old;
    for (size_t at = 0; at < list->count; at++) {
        Role role = meaningAt(list, at).role;
        if (role == ROLE_VALUE || words[at] - old >= privates->used)
            continue;
        words[at] += shift;
        /* Its target may be private too, as a descriptor is. The size leads from the pointer to that. */
        uintptr_t *pointer = (uintptr_t *)words[at];
        if (role == ROLE_POINTER && *pointer + list->sizes[at] - old < privates->used)
            *pointer += shift;
    }
    return block;
}

bool updateGccListOnLoan(Target *target, const GccList *list)
{
    if (!mayTryGccShortcut(target, list) || list->count == 0)
        return false;
    Loan loan = prepareLoan(&target->table);
    size_t at = 0;
    for (; at < list->count; at++) {
        Meaning meaning = meaningAt(list, at);
        if (meaning.role == ROLE_DESCRIPTOR || meaning.role == ROLE_POINTER)
            continue;
        MapItem item = {.begin = addressAt(list, at), .size = list->sizes[at], .flags = meaning.flags};
        if (meaning.role != ROLE_DATA || !(meaning.flags & (MAP_TO | MAP_FROM)) || !updateOnLoan(&loan, &item))
            break;
    }
    closeLoan(&loan);
    return at == list->count;
}

ALWAYS_INLINE bool translateGccListOnLoan(Target *target, const GccList *list)
{
    uintptr_t offsets[LOAN_LIMIT];
    Loan loan = prepareLoan(&target->table);
    size_t at = 0;
    for (const Hint *entry; at < list->count && meaningAt(list, at).role == ROLE_USE_DEVICE &&
                            (entry = borrowEntry(&loan, addressAt(list, at), 0));)
        offsets[at++] = entry->offset;
    closeLoan(&loan);
    if (at < list->count)
        return false;
    while (at--)
        list->addresses[at] = (void *)(addressAt(list, at) + offsets[at]);
    return true;
}
