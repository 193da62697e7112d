#include "check/view/describe.h"
#include "check/view/results.h"

#include "tools/rank.h"

static const json_t *firstOutsideLibraries(const json_t *stack)
{
    size_t at;
    const json_t *place;
    json_array_foreach (stack, at, place)
        if (textField(place, "file") && !isSystemFile(textField(place, "file")))
            return place;
    return NULL;
}

/* The file and line are of the first place that has them, and so is the function, which outlined code lacks. */
static void setMainPlace(json_t *described)
{
    const json_t *stack = json_object_get(described, "stack");
    const json_t *own = firstOutsideLibraries(stack);
    const json_t *places[] = {own ? own : json_array_get(stack, 0), json_object_get(described, "region"),
                              json_object_get(described, "deferred"), json_object_get(described, "mapped")};
    for (size_t at = COUNT_OF(places); at-- > 0;) {
        const char *file = textField(places[at], "file");
        if (file && (at > 0 || own)) {
            json_object_set(described, "file", json_object_get(places[at], "file"));
            json_object_set(described, "line", json_object_get(places[at], "line"));
        }
        if (textField(places[at], "function") && (!file || at > 0 || own))
            json_object_set(described, "function", json_object_get(places[at], "function"));
    }
}

/* Two variables cannot have the same address at once. */
static bool areDifferentVariables(const Subject *subject)
{
    const CheckFinding *finding = subject->finding;
    const Frame *mapped = &finding->mapped.call, *construct = &finding->construct.call;
    ItemName other = findItemName(finding->otherName, NULL, NULL);
    bool isSame =
        other.variable == subject->name.variable && other.line == subject->name.line; /* equal texts are one */
    return !isSame && hasOwnStorage(mapped->path, mapped->address, &subject->name, finding->isDescriptor) &&
           hasOwnStorage(construct->path, construct->address, &other, false);
}

/* Null if the entry is ruled out. */
static json_t *stackOf(const Subject *subject, const char *ferryLibraries)
{
    Cause cause = subject->finding->cause;
    if (cause == CAUSE_UNMAPPED_MEMBER && subject->shape.value == VALUE_NUMBER)
        return NULL;
    if (subject->finding->isCandidate && !areDifferentVariables(subject))
        return NULL;
    if (cause != CAUSE_FIRSTPRIVATE && cause != CAUSE_FIRSTPRIVATE_UNWRITTEN)
        return placesOfStack(&subject->finding->stack, ferryLibraries);
    json_t *assignment = findAssignment(subject);
    return assignment ? json_pack("[o]", assignment) : NULL;
}

json_t *describeFinding(const CheckFinding *finding, const char *ferryLibraries)
{
    Subject subject = subjectOf(finding);
    json_t *stack = stackOf(&subject, ferryLibraries);
    if (!stack)
        return NULL;
    Wording wording = wordingFor(&subject);
    bool hasElement = finding->hasOffset && subject.shape.elementSize;
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"kind", packText(wording.kind)},
        {"severity", packText(wording.isWarning ? "warning" : "error")},
        {"variable", packText(subject.name.variable)},
        {"file", json_null()},
        {"line", json_null()},
        {"function", json_null()},
        {"element", hasElement ? json_integer(elementAt(&subject, finding->offset)) : json_null()},
        {"offset", finding->hasOffset ? json_integer(finding->offset) : json_null()},
        {"message", packText(fillIn(wording.message, &subject, false))},
        {"fix", packText(fillIn(wording.fix, &subject, true))},
        {"stack", stack},
        {"region", placeOfSite(&finding->construct)},
        {"deferred", placeOfSite(&finding->deferred)},
        {"mapped", placeOfSite(&finding->mapped)},
        {"moved", placeOfSite(&finding->moved)},
        {"movedTo", packText(!*finding->moved.call.path ? NULL
                             : finding->movedToDevice   ? "device"
                                                        : "host")},
        {"released", placeOfSite(&finding->released)},
        {"ranks", finding->rank == NO_RANK ? json_array() : json_pack("[i]", finding->rank)},
        {"excusedBy", json_null()},
    };
    json_t *described = json_object();
    for (size_t at = 0; at < COUNT_OF(fields); at++)
        json_object_set_new(described, fields[at].key, fields[at].value);
    setMainPlace(described);
    return described;
}
