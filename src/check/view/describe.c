#include "check/view/debug.h"
#include "check/view/finding.h"

#include "dialect/names.h"
#include "tools/text.h"
#include "tools/variables.h"
#include "tools/wording.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* $A is the access, $E the element, $V the variable, $I the list item, $B its bounds and $X an address. */
typedef struct {
    const char *kind;
    bool isWarning;
    const char *message;
    const char *fix;
    const char *userBlockFix; /* for memory from omp_target_alloc, if it differs */
} Wording;

static const Wording wordings[CAUSE_COUNT] = {
    [CAUSE_UNMAPPED_ITEM] = {"unmapped-access", false, "a kernel $A $E, which is host memory that is not mapped",
                             "add map(tofrom: $V[first:length]) to the region, or map it in an enclosing target data"},
    [CAUSE_UNMAPPED_MEMBER] = {"unmapped-access", false,
                               "a kernel $A host memory through the pointer in $E, whose target is not mapped",
                               "map the pointer's target too, as in map(tofrom: $P[0:length]), or declare a mapper"},
    [CAUSE_UNMAPPED_ADDRESS] = {"unmapped-access", false, "a kernel $A $X, which is not device memory",
                                "map the data that the pointer leads to, as in map(tofrom: pointer[0:length])"},
    [CAUSE_BEFORE_SECTION] = {"out-of-bounds", false, "a kernel $A $E, before the start of $I ($B)",
                              "begin the section earlier in the map of $V, or correct the index", "correct the index"},
    [CAUSE_AFTER_SECTION] = {"out-of-bounds", false, "a kernel $A $E, past the end of $I ($B)",
                             "lengthen the section in the map of $V, or correct the index",
                             "allocate more, or correct the index"},
    [CAUSE_UNWRITTEN] = {"uninitialized", false, "a kernel reads $E, which nothing has written on the device",
                         "use map(to: $I) or tofrom where it is first mapped, or add target update to($I)",
                         "fill it first, with omp_target_memcpy or in a kernel"},
    [CAUSE_UNWRITTEN_ON_HOST] =
        {"uninitialized", true,
         "the host reads $E, which was copied back although nothing had written it on the device",
         "use map(tofrom: $I), or copy back only what the kernels write"},
    [CAUSE_STALE_DEVICE] = {"stale-device", false,
                            "a kernel reads $E, which the host has changed since the last transfer",
                            "add target update to($I) after the change, or use map(always, to: $I)"},
    [CAUSE_STALE_HOST] = {"stale-host", true, "the host reads $E, whose newer value is on the device",
                          "add target update from($I) before the read, or use map(always, from: $I)"},
    [CAUSE_DROPPED] = {"stale-host", true, "the host reads $E, whose newer value was dropped on the device",
                       "use map(from: $I) or tofrom where it is unmapped"},
    [CAUSE_RESENT] = {"stale-host", true, "a kernel reads $E, which the host sent without an earlier kernel's changes",
                      "copy it back first, with map(from: $I) or target update from($I)"},
    [CAUSE_DEVICE_POINTER] = {"device-pointer-on-host", false, "the host $A $E through its device address",
                              "use the host's pointer outside use_device_ptr, after target update from($I)",
                              "copy it with omp_target_memcpy, or use it in a region with is_device_ptr"},
    [CAUSE_RELEASED] = {"use-after-unmap", false, "a kernel $A $E, whose device memory has been released",
                        "keep $I mapped until its last use, or map it again so that the pointer is attached anew",
                        "call omp_target_free after the last kernel that uses it"},
    [CAUSE_OVERSIZED] = {"oversized-map", false, "$I ($B) runs past the end of the host's block, which ends before $E",
                         "shorten the section; it is written [first:length], and counts elements, not bytes"},
    [CAUSE_LEAK] = {"leak", true, "$I ($B) is still on the device at exit",
                    "add target exit data map(release: $I), once for each enter data", "call omp_target_free"},
};

typedef struct {
    const CheckFinding *finding;
    bool isNamed;
    char *item;
    const char *variable; /* the item without its section */
    VariableShape shape;
} Subject;

json_t *packText(const char *text)
{
    if (!text)
        return json_null();
    char *clean = formatText("%s", text);
    cleanText(clean);
    json_t *packed = json_string(clean);
    free(clean);
    return packed;
}

static Subject subjectOf(const CheckFinding *finding)
{
    SourcePlace place = parseItemPlace(finding->name);
    /* flang calls a module's variable _QMmoduleEvariable. */
    const char *mark = strncmp(finding->name, "_QM", 3) == 0 ? strrchr(finding->name, 'E') : NULL;
    if (mark)
        place = parseItemPlace(mark + 1);
    Subject subject = {.finding = finding, .item = formatText("%.*s", SPAN_ARGUMENTS(place.name))};
    subject.isNamed = strcmp(subject.item, "unknown") != 0;
    if (!subject.isNamed) {
        free(subject.item);
        subject.item = formatText("%s", finding->isUserBlock ? "a block from omp_target_alloc" : "an unnamed variable");
    }
    subject.variable = withoutSection(subject.item);
    const Frame *units[] = {&finding->mapped.call, &finding->construct.call, &finding->stack.frames[0]};
    for (size_t at = 0; subject.isNamed && at < COUNT_OF(units) && !subject.shape.elementSize && !subject.shape.member;
         at++)
        subject.shape = findShape(units[at]->path, units[at]->address, lastIdentifier(subject.variable), place.line,
                                  finding->offset);
    return subject;
}

static int64_t elementAt(const Subject *subject, int64_t offset)
{
    int64_t size = (int64_t)subject->shape.elementSize;
    return offset / size - (offset % size < 0);
}

static void printElement(const Subject *subject, FILE *stream)
{
    const CheckFinding *finding = subject->finding;
    if (subject->shape.member)
        fprintf(stream, "member %s of ", subject->shape.member);
    if (finding->hasOffset && subject->shape.elementSize)
        fprintf(stream, "element %" PRId64 " of ", elementAt(subject, finding->offset));
    else if (finding->hasOffset && !subject->shape.member &&
             ((uint64_t)finding->offset >= finding->size || finding->size > sizeof(double)))
        fprintf(stream, "byte %" PRId64 " of ", finding->offset);
    fputs(subject->variable, stream);
}

static void printBounds(const Subject *subject, FILE *stream)
{
    int64_t first = subject->finding->firstOffset, last = first + (int64_t)subject->finding->size - 1;
    if (subject->shape.elementSize)
        fprintf(stream, "elements %" PRId64 " to %" PRId64, elementAt(subject, first), elementAt(subject, last));
    else
        fprintf(stream, "bytes %" PRId64 " to %" PRId64, first, last);
}

static void printPointer(const Subject *subject, FILE *stream)
{
    fputs(subject->isNamed ? subject->variable : "variable", stream);
    if (subject->shape.elementSize)
        fprintf(stream, "[%" PRId64 "]", elementAt(subject, subject->finding->offset));
    if (subject->shape.member || !subject->shape.elementSize)
        fprintf(stream, ".%s", subject->shape.member ? subject->shape.member : "pointer");
}

static void printField(char field, const Subject *subject, bool isCode, FILE *stream)
{
    switch (field) {
    case 'A':
        fputs(subject->finding->isWrite ? "writes" : "reads", stream);
        break;
    case 'B':
        printBounds(subject, stream);
        break;
    case 'E':
        printElement(subject, stream);
        break;
    case 'P':
        printPointer(subject, stream);
        break;
    case 'X':
        if (subject->isNamed)
            printElement(subject, stream);
        else
            fprintf(stream, "address %#zx", subject->finding->address);
        break;
    default:
        fputs(isCode && !subject->isNamed ? "variable" : field == 'I' ? subject->item : subject->variable, stream);
        break;
    }
}

static json_t *fillIn(const char *pattern, const Subject *subject, bool isCode)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    for (const char *at = pattern; stream && *at; at++) {
        if (*at == '$')
            printField(*++at, subject, isCode, stream);
        else
            fputc(*at, stream);
    }
    json_t *packed = packText(stream && fclose(stream) == 0 ? text : pattern);
    free(text);
    return packed;
}

static json_t *placeOf(const SavedSite *saved)
{
    SourcePlace place = parseConstructPlace(saved->place);
    json_t *places = json_array();
    if (hasFile(place)) {
        char *file = formatText("%.*s", SPAN_ARGUMENTS(place.file));
        char *function = formatText("%.*s", SPAN_ARGUMENTS(place.name));
        json_array_append_new(places, packPlace(file, place.line, strcmp(function, "unknown") ? function : NULL));
        free(file);
        free(function);
    } else {
        appendPlaces(places, &saved->call);
    }
    json_t *first = json_array_size(places) ? json_incref(json_array_get(places, 0)) : json_null();
    json_decref(places);
    return first;
}

static bool liesUnder(const Frame *frame, const char *directory)
{
    char *path = realpath(frame->path, NULL);
    bool isUnder = path && strncmp(path, directory, strlen(directory)) == 0;
    free(path);
    return isUnder;
}

/* An outlined region adds frames that only repeat its directive's line. */
static json_t *stackOf(const CallStack *calls, const char *ferryLibraries)
{
    json_t *stack = json_array();
    for (const Frame *frame = calls->frames; frame < calls->frames + FRAME_LIMIT; frame++)
        if (*frame->path && !liesUnder(frame, ferryLibraries))
            appendPlaces(stack, frame);
    for (size_t at = json_array_size(stack); at-- > 1;)
        if (json_is_null(json_object_get(json_array_get(stack, at - 1), "function")))
            json_array_remove(stack, at);
    return stack;
}

static json_t *firstOutsideLibraries(const json_t *stack)
{
    size_t at;
    json_t *place;
    json_array_foreach (stack, at, place) {
        const char *file = json_string_value(json_object_get(place, "file"));
        if (!isSystemFile(file))
            return place;
    }
    return NULL;
}

static void setMainPlace(json_t *described)
{
    json_t *place = firstOutsideLibraries(json_object_get(described, "stack"));
    if (!place)
        place = json_object_get(described, "region");
    if (json_is_null(place))
        place = json_object_get(described, "mapped");
    json_object_set(described, "file", json_is_null(place) ? place : json_object_get(place, "file"));
    json_object_set(described, "line", json_is_null(place) ? place : json_object_get(place, "line"));
}

json_t *describeFinding(const CheckFinding *finding, const char *ferryLibraries)
{
    const Wording *wording = &wordings[finding->cause];
    Subject subject = subjectOf(finding);
    const char *fix = finding->isUserBlock && wording->userBlockFix ? wording->userBlockFix : wording->fix;
    json_t *described =
        json_pack("{s:s,s:s,s:o,s:n,s:n}", "kind", wording->kind, "severity", wording->isWarning ? "warning" : "error",
                  "variable", packText(subject.isNamed ? subject.variable : NULL), "file", "line");
    bool hasElement = finding->hasOffset && subject.shape.elementSize;
    json_object_set_new(described, "element",
                        hasElement ? json_integer(elementAt(&subject, finding->offset)) : json_null());
    json_object_set_new(described, "offset", finding->hasOffset ? json_integer(finding->offset) : json_null());
    json_object_set_new(described, "message", fillIn(wording->message, &subject, false));
    json_object_set_new(described, "fix", fillIn(fix, &subject, true));
    json_object_set_new(described, "stack", stackOf(&finding->stack, ferryLibraries));
    json_object_set_new(described, "region", placeOf(&finding->construct));
    json_object_set_new(described, "mapped", placeOf(&finding->mapped));
    json_object_set_new(described, "moved", placeOf(&finding->moved));
    json_object_set_new(described, "movedTo",
                        packText(!*finding->moved.call.path ? NULL
                                 : finding->movedToDevice   ? "device"
                                                            : "host"));
    json_object_set_new(described, "released", placeOf(&finding->released));
    setMainPlace(described);
    free(subject.item);
    return described;
}
