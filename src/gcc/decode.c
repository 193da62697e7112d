/* GCC lists the descriptors and pointers through which a kernel reaches Fortran's arrays, and many of them are its own
 * temporaries. They get no entry, which would outlive them or go stale when pointers are swapped. A region has private
 * copies, and only those that lie in something else that is mapped are attached there. */
#include "gcc/decode.h"

#include "gcc/commons.h"
#include "gcc/hostframe.h"
#include "gcc/members.h"
#include "gcc/objects.h"
#include "mapping/presence.h"
#include "runtime/hostcode.h"
#include "runtime/launch.h"

#define NO_ITEM UINT32_MAX
#define REFRESHED (MAP_AUXILIARY | MAP_TO | MAP_ALWAYS)

typedef struct {
    Construct *construct;
    Target *target;
    const GccList *list;
    uint32_t extraFlags;
    bool isEntering;
    bool isCountedApart; /* OpenACC's enter data, exit data or update */
    size_t membersEnd;   /* the position after the latest struct's members */
    uint32_t span;       /* that struct's item */
    uint32_t latestData;
} Decoder;

static bool isPresent(const Decoder *decoder, Range host)
{
    Range extent;
    return findPresence(decoder->construct, (Range){host.begin, maxSize(host.end, host.begin + 1)}, &extent) ==
           MATCH_INSIDE;
}

static ALWAYS_INLINE void passAddress(const Decoder *decoder, size_t at, uint32_t item)
{
    if (decoder->construct->kind == CONSTRUCT_TARGET)
        *PUSH(decoder->construct->translations) =
            (Translation){(uint32_t)(FIRST_ARGUMENT + at), item, addressAt(decoder->list, at), false};
}

static ALWAYS_INLINE uint32_t addListed(const Decoder *decoder, size_t at, size_t size, uint32_t flags)
{
    uintptr_t begin = addressAt(decoder->list, at);
    uint32_t item = addItem(decoder->construct, begin, size, begin, gccNameAt(decoder->list, at),
                            flags | alignmentFlagAt(decoder->list, at));
    passAddress(decoder, at, item);
    if (OBSERVING && !(flags & MAP_AUXILIARY))
        *PUSH(decoder->construct->clauses) = decoder->construct->items.at[item];
    return item;
}

/* GCC names a pointer member, or a component's descriptor, beside the section that it points to. */
static bool onlyHoldsPointer(const GccList *list, size_t at)
{
    Meaning meaning = meaningAt(list, at);
    if (meaning.role != ROLE_DESCRIPTOR && (meaning.flags & (MAP_TO | MAP_FROM | MAP_PRESENT)))
        return false;
    for (size_t other = at + 1; other < list->count; other++) {
        Role role = meaningAt(list, other).role;
        if ((role == ROLE_ATTACH || role == ROLE_DETACH) && list->addresses[other] == list->addresses[at])
            return true;
    }
    return false;
}

static NOINLINE uint32_t adjustForOpenAcc(const Decoder *decoder, size_t at, uint32_t flags)
{
    const Construct *construct = decoder->construct;
    bool isForced = (decoder->list->kinds[at] & KIND_FORCED) != 0;
    if (construct->kind == CONSTRUCT_UPDATE)
        return flags | (isForced ? MAP_PRESENT : 0);
    /* A clause for `s.p[0:n]` does not change the counts of `s`. */
    if (onlyHoldsPointer(decoder->list, at))
        return MAP_LOOKUP | MAP_AUXILIARY;
    return flags | (isForced && construct->kind == CONSTRUCT_EXIT_DATA ? MAP_DELETE : 0);
}

static StaticUse staticUseOf(const Construct *construct, uint32_t flags)
{
    if (flags & MAP_PRESENT)
        return STATIC_PRESUMED;
    if (construct->kind != CONSTRUCT_UPDATE)
        return STATIC_MAPPED;
    return isOpenAcc(construct) ? STATIC_OPTIONAL : STATIC_PRESUMED;
}

/* The procedure may return while the region runs. An entry would give the next call this one's bounds. */
static NOINLINE bool isPassingBound(const Decoder *decoder, size_t at)
{
    const GccList *list = decoder->list;
    if (!mayBeBound(list, at) || at < decoder->membersEnd || isPresent(decoder, rangeAt(list, at)))
        return false;
    for (size_t other = 0; other < list->count; other++)
        if (other != at && list->addresses[other] == list->addresses[at]) /* such as an attachment */
            return false;
    return true;
}

static ALWAYS_INLINE void decodeData(Decoder *decoder, size_t at, uint32_t flags)
{
    const Construct *construct = decoder->construct;
    size_t size = decoder->list->sizes[at];
    if (decoder->isCountedApart)
        flags = adjustForOpenAcc(decoder, at, flags);
    else if (UNLIKELY(construct->gcc.staysRunning) && isPassingBound(decoder, at))
        flags = MAP_FIRSTPRIVATE | MAP_TO;
    if ((flags & MAP_TO) && (flags & MAP_FROM) && UNLIKELY(liesInConstants(addressAt(decoder->list, at))))
        flags &= ~(uint32_t)MAP_FROM;
    /* An array of no elements is never mapped, and so cannot be missed. */
    if (UNLIKELY(size == 0))
        flags = (flags & ~(uint32_t)MAP_PRESENT) | (isOpenAcc(construct) ? MAP_LOOKUP : 0);
    else if (UNLIKELY(hasUnlistedVariables(decoder->target)))
        noteUnlistedVariable(decoder->target, rangeAt(decoder->list, at), staticUseOf(construct, flags));
    decoder->latestData = addListed(decoder, at, size, flags & MAP_LOOKUP ? flags : flags | decoder->extraFlags);
}

/* Keeps the members' distances from each other. */
static Status decodeStruct(Decoder *decoder, size_t at)
{
    const GccList *list = decoder->list;
    if (list->sizes[at] >= list->count - at)
        return fail(FERRY_FAILED, "a struct in the compiler's list has more members than the list has items");
    decoder->membersEnd = at + 1 + list->sizes[at];
    decoder->span = NO_ITEM;
    Range span = {UINTPTR_MAX, 0};
    bool isNamed = !decoder->isCountedApart;
    for (size_t member = at + 1; member < decoder->membersEnd; member++) {
        span = list->addresses[member] ? unionOf(span, rangeAt(list, member)) : span;
        isNamed = isNamed || !onlyHoldsPointer(list, member);
    }
    if (!decoder->isEntering || !isNamed || span.begin > span.end)
        return FERRY_OK;
    decoder->span = addItem(decoder->construct, span.begin, span.end - span.begin, addressAt(list, at), NULL,
                            MAP_SPANS_MEMBERS | alignmentFlagAt(list, at) | (decoder->extraFlags & MAP_HOLD));
    passAddress(decoder, at, decoder->span);
    return FERRY_OK;
}

static bool liesInListedData(const GccList *list, Range host)
{
    for (size_t at = 0; at < list->count; at++)
        if (containsRange(rangeAt(list, at), host) && meaningAt(list, at).role == ROLE_DATA && list->addresses[at])
            return true;
    return false;
}

/* For a descriptor, or a pointer without one. Returns the item that holds the pointer. */
static uint32_t addAuxiliary(Decoder *decoder, size_t at, size_t size)
{
    const Construct *construct = decoder->construct;
    Range host = {addressAt(decoder->list, at), addressAt(decoder->list, at) + size};
    if (UNLIKELY(hasUnlistedVariables(decoder->target)))
        noteUnlistedVariable(decoder->target, host, STATIC_DESCRIBES);
    bool isThere = isPresent(decoder, host);
    if (construct->kind == CONSTRUCT_TARGET && !isThere && at >= decoder->membersEnd &&
        !liesInListedData(decoder->list, host))
        return addListed(decoder, at, size, MAP_AUXILIARY | MAP_FIRSTPRIVATE | MAP_TO);
    /* OpenMP's exit data will release it. */
    bool isCounted = isThere && construct->kind == CONSTRUCT_ENTER_DATA && !isOpenAcc(construct) &&
                     !construct->gcc.isStructured && meaningAt(decoder->list, at).role == ROLE_DESCRIPTOR;
    return addListed(decoder, at, size, REFRESHED | (isCounted ? 0 : MAP_LOOKUP));
}

static uint32_t findHolder(const Decoder *decoder, uintptr_t pointer)
{
    Construct *construct = decoder->construct;
    if (decoder->span != NO_ITEM &&
        containsRange(rangeOf(&construct->items.at[decoder->span]), (Range){pointer, pointer + sizeof pointer}))
        return decoder->span;
    return addItem(construct, pointer, sizeof pointer, pointer, NULL, MAP_LOOKUP | MAP_AUXILIARY);
}

/* The section usually comes just before its pointer, or one descriptor earlier. */
static uint32_t findPointee(const Decoder *decoder, uintptr_t value, size_t bias)
{
    Construct *construct = decoder->construct;
    uintptr_t section = value ? value + bias : 0;
    if (decoder->latestData != NO_ITEM && construct->items.at[decoder->latestData].begin == section) {
        construct->items.at[decoder->latestData].base = value;
        return decoder->latestData;
    }
    return addItem(construct, section, 0, value, NULL, MAP_LOOKUP | MAP_AUXILIARY);
}

static void addAttachment(const Decoder *decoder, size_t at, uint32_t holder, AttachRule rule)
{
    const Construct *construct = decoder->construct;
    uintptr_t value = pointerAt(decoder->list, at);
    uint32_t pointee;
    /* A pointer to a descriptor, as for an allocatable dummy argument. */
    const AttachItem *previous =
        construct->attaches.count ? &construct->attaches.at[construct->attaches.count - 1] : NULL;
    if (previous && previous->pointer == value && (construct->items.at[previous->holder].flags & MAP_FIRSTPRIVATE))
        pointee = previous->holder;
    else
        pointee = findPointee(decoder, value, decoder->list->sizes[at]);
    *PUSH(decoder->construct->attaches) = (AttachItem){addressAt(decoder->list, at), value, holder, pointee, rule};
}

/* Returns how many items it has taken. */
static size_t decodeDescriptor(Decoder *decoder, size_t at)
{
    const GccList *list = decoder->list;
    if (!isFollowedByItsPointer(list, at)) {
        bool isCounted = at < decoder->membersEnd && !decoder->isCountedApart;
        addListed(decoder, at, list->sizes[at], REFRESHED | (isCounted ? decoder->extraFlags & MAP_HOLD : MAP_LOOKUP));
        return 1;
    }
    uint32_t holder = addAuxiliary(decoder, at, list->sizes[at]);
    passAddress(decoder, at + 1, holder);
    addAttachment(decoder, at + 1, holder, ATTACH_ALWAYS);
    return 2;
}

/* The two latest items are the private copies of a descriptor and of its data. */
static void attachPrivateCopy(const Decoder *decoder, size_t at)
{
    const GccList *list = decoder->list;
    if (at < 2 || !list->addresses[at - 2] || !list->addresses[at - 1])
        return;
    uint32_t data = (uint32_t)decoder->construct->items.count - 1;
    *PUSH(decoder->construct->attaches) =
        (AttachItem){addressAt(list, at - 2) + list->sizes[at], addressAt(list, at - 1), data - 1, data, ATTACH_ALWAYS};
}

static void decodeAttach(const Decoder *decoder, size_t at)
{
    uintptr_t pointer = addressAt(decoder->list, at);
    if (UNLIKELY(hasUnlistedVariables(decoder->target)))
        noteUnlistedVariable(decoder->target, (Range){pointer, pointer + sizeof pointer}, STATIC_DESCRIBES);
    addAttachment(decoder, at, findHolder(decoder, pointer),
                  isOpenAcc(decoder->construct) ? ATTACH_COUNTED : ATTACH_ALWAYS);
}

static void decodeDetach(const Decoder *decoder, size_t at, bool isFinal)
{
    uintptr_t pointer = addressAt(decoder->list, at);
    uint32_t holder = findHolder(decoder, pointer);
    *PUSH(decoder->construct->attaches) =
        (AttachItem){pointer, 0, holder, holder, isFinal ? DETACH_FULLY : DETACH_ONCE};
}

static void decodeUseDevice(const Decoder *decoder, size_t at, uint32_t flags)
{
    /* OpenMP leaves an absent pointer as it is. */
    uint32_t item = addListed(decoder, at, 0, MAP_LOOKUP | (isOpenAcc(decoder->construct) ? flags : 0));
    *PUSH(decoder->construct->translations) = (Translation){(uint32_t)at, item, addressAt(decoder->list, at), false};
}

/* Returns how many items it has taken. */
static NOINLINE size_t decodeOther(Decoder *decoder, size_t at, Meaning meaning)
{
    const GccList *list = decoder->list;
    bool isAcc = isOpenAcc(decoder->construct);
    switch (meaning.role) {
    case ROLE_DATA_IF_PRESENT:
        if (isPresent(decoder, rangeAt(list, at)))
            decodeData(decoder, at, 0);
        break;
    case ROLE_EMPTY_SECTION:
        decoder->latestData = addListed(decoder, at, 0, isAcc ? MAP_LOOKUP : meaning.flags);
        break;
    case ROLE_FIRSTPRIVATE:
        addListed(decoder, at, list->sizes[at], meaning.flags);
        break;
    case ROLE_DEVICE_POINTER:
        if (decoder->construct->kind == CONSTRUCT_TARGET && isDevicePointerVariable(list, at))
            addListed(decoder, at, sizeof(void *), MAP_FIRSTPRIVATE | MAP_TO);
        break;
    case ROLE_DESCRIPTOR:
        return decoder->isEntering ? decodeDescriptor(decoder, at) : 1;
    case ROLE_POINTER:
        if (decoder->isEntering)
            addAttachment(decoder, at, addAuxiliary(decoder, at, sizeof(void *)), ATTACH_ALWAYS);
        break;
    case ROLE_ATTACH:
        if (pointsIntoList(list, at))
            attachPrivateCopy(decoder, at);
        else if (decoder->isEntering)
            decodeAttach(decoder, at);
        break;
    case ROLE_DETACH: /* in OpenMP, a pointer stays attached as long as it is mapped */
        if (isAcc)
            decodeDetach(decoder, at, meaning.flags & MAP_DELETE);
        break;
    case ROLE_USE_DEVICE:
        decodeUseDevice(decoder, at, meaning.flags);
        break;
    default:
        break;
    }
    return 1;
}

static COLD Status failUnknownKind(const GccList *list, size_t at)
{
    fail(FERRY_UNSUPPORTED, "the compiler passes map kind %#x, which none of GCC 12 to 15 is known to",
         list->kinds[at] & 0xff);
    return addAdvice(FERRY_UNSUPPORTED, "build the program with one of those releases");
}

static COLD void recordValue(Construct *construct, const GccList *list, size_t at)
{
    *PUSH(construct->clauses) = (MapItem){.begin = addressAt(list, at),
                                          .base = addressAt(list, at),
                                          .name = gccNameAt(list, at),
                                          .flags = MAP_FIRSTPRIVATE | MAP_TO};
}

Status decodeGccList(Construct *construct, Target *target, const GccList *list, uint32_t extraFlags)
{
    bool isUnstructured = construct->kind != CONSTRUCT_TARGET && !construct->gcc.isStructured;
    Decoder decoder = {.construct = construct,
                       .target = target,
                       .list = list,
                       .extraFlags = extraFlags,
                       .isEntering = construct->kind <= CONSTRUCT_ENTER_DATA,
                       .isCountedApart = isOpenAcc(construct) && isUnstructured,
                       .span = NO_ITEM,
                       .latestData = NO_ITEM};
    if (construct->kind == CONSTRUCT_TARGET) {
        RESERVE(construct->arguments, FIRST_ARGUMENT + list->count);
        construct->arguments.count = FIRST_ARGUMENT + list->count;
        for (size_t at = 0; at < list->count; at++)
            construct->arguments.at[FIRST_ARGUMENT + at] = addressAt(list, at);
        if (UNLIKELY(beginsWithUnmappableFrame(construct, list))) {
            list->addresses[0] = NULL;
            construct->arguments.at[FIRST_ARGUMENT] = MISSING_FRAME;
            watchForMissingFrame();
        }
    }
    for (size_t at = 0, taken; at < list->count; at += taken) {
        Meaning meaning = meaningAt(list, at);
        taken = 1;
        if (UNLIKELY(meaning.role == ROLE_UNKNOWN))
            return failUnknownKind(list, at);
        if (meaning.role == ROLE_VALUE) {
            if (OBSERVING)
                recordValue(construct, list, at);
        } else if (UNLIKELY(!list->addresses[at])) { /* absent, unallocated or disassociated */
            taken += meaning.role == ROLE_STRUCT ? minSize(list->sizes[at], list->count) : 0;
        } else if (UNLIKELY(isMislabelledAttachment(list, at)) && !isOpenAcc(construct)) {
            decodeAttach(&decoder, at);
        } else if (LIKELY(meaning.role == ROLE_DATA)) {
            decodeData(&decoder, at, meaning.flags);
            if ((meaning.flags & MAP_IMPLICIT) && UNLIKELY(isPartlyPresentBlock(construct, list, at)))
                TRY(completeBlock(construct, list, at, meaning.flags));
        } else if (meaning.role == ROLE_STRUCT) {
            TRY(decodeStruct(&decoder, at));
        } else {
            taken = decodeOther(&decoder, at, meaning);
        }
    }
    if (construct->kind == CONSTRUCT_TARGET && construct->attaches.count)
        mapAttachedMembers(construct, list);
    return FERRY_OK;
}
