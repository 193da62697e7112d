/* Words a finding's variable, element and bounds as the program's language does. */
#include "check/view/describe.h"

#include "tools/text.h"
#include "tools/wording.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool isInFortran(const SavedSite *site)
{
    Directive directive = directiveOf(site);
    const char *file = *site->call.path ? findDirective(&directive).file : NULL;
    return file ? isFortranFile(file) : strstr(site->kernelName, "__Q") != NULL;
}

/* These are the bounds of this run. The debug information has only those that are constants. */
static void takeBounds(VariableShape *shape, const ArrayBounds *bounds)
{
    if (!bounds->rank)
        return;
    shape->rank = bounds->rank;
    shape->elementSize = bounds->elementSize;
    for (size_t at = 0; at < bounds->rank; at++)
        shape->dimensions[at] =
            (ShapeDimension){true, bounds->dimensions[at].lowerBound, bounds->dimensions[at].extent};
}

/* If a whole array is mapped, its size gives the one extent that is missing. */
static void deduceExtent(Subject *subject)
{
    VariableShape *shape = &subject->shape;
    ShapeDimension *missing = NULL;
    int64_t others = (int64_t)shape->elementSize;
    for (ShapeDimension *each = shape->dimensions; each < shape->dimensions + shape->rank; each++) {
        if (!each->extent && missing)
            return;
        missing = each->extent ? missing : each;
        others *= each->extent ? each->extent : 1;
    }
    if (missing && others && strcmp(subject->name.item, subject->name.variable) == 0)
        missing->extent = (int64_t)subject->finding->size / others;
}

/* `s` of `s.inner.a`, and `s.p` of `s.p->a`: what an offset counts from. A bare name is a member of `this`. */
static ItemName enclosingName(ItemName member)
{
    const char *end = NULL;
    for (const char *arrow = member.variable; (arrow = strstr(arrow, "->")); arrow++)
        end = arrow;
    end = end ? end : strchr(member.variable, '.');
    const char *name = end ? withoutSection(keepText("%.*s", (int)(end - member.variable), member.variable)) : "this";
    return (ItemName){name, name, member.file, 0, false};
}

static VariableShape shapeOf(const CheckFinding *finding, const ItemName *name)
{
    const Frame *units[] = {&finding->mapped.call, &finding->construct.call, &finding->stack.frames[0]};
    VariableShape shape = {0};
    for (size_t at = 0; name->item && at < COUNT_OF(units) && !shape.isKnown; at++)
        shape = findShape(units[at]->path, units[at]->address, name, finding->offset);
    return shape;
}

/* Such as "s.a" or "p->a". Null if the byte is in no member. */
static const char *wordMember(const Subject *subject)
{
    const char *members = subject->shape.members, *whole = subject->name.variable;
    if (!members || (subject->shape.elementSize && elementAt(subject, subject->finding->offset) != 0))
        return NULL;
    if (strcmp(whole, "this") == 0)
        return members + 1;
    return keepText("%s%s%s", whole, subject->shape.elementSize ? "->" : ".", members + 1);
}

/* In C, a mapping of members has the base of their struct. So a finding is about that, if the mapping has no name of
 * its own, or if the access has left it. */
static void turnToStruct(Subject *subject)
{
    const CheckFinding *finding = subject->finding;
    const char *item = subject->name.item;
    bool isStray = finding->cause == CAUSE_BEFORE_SECTION || finding->cause == CAUSE_AFTER_SECTION;
    bool isWholeMember = item && strpbrk(item, ".>") && strcmp(item, subject->name.variable) == 0;
    if (!item || subject->name.isFortran || !(finding->isNamedByMember || (isStray && isWholeMember)))
        return;
    subject->name = enclosingName(subject->name);
    subject->shape = shapeOf(finding, &subject->name);
    const char *member = finding->hasOffset ? wordMember(subject) : NULL;
    subject->isOtherMember = isStray && member;
    subject->name.item = member ? withoutSection(member) : item;
}

Subject subjectOf(const CheckFinding *finding)
{
    Directive mapping = directiveOf(&finding->mapped);
    Subject subject = {.finding = finding,
                       .name = findItemName(*finding->name ? finding->name : NULL, &finding->clues, &mapping)};
    subject.isFortran = subject.name.isFortran || (!subject.name.item && isInFortran(&finding->construct));
    subject.shape = shapeOf(finding, &subject.name);
    turnToStruct(&subject);
    ArrayBounds bounds = finding->bounds.rank ? finding->bounds : findDeclaredBounds(&subject);
    takeBounds(&subject.shape, &bounds);
    if (subject.name.item)
        deduceExtent(&subject);
    return subject;
}

static int64_t divideDown(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

int64_t elementAt(const Subject *subject, int64_t offset)
{
    return divideDown(offset, (int64_t)subject->shape.elementSize);
}

static const char *variableOf(const Subject *subject)
{
    if (subject->name.variable)
        return subject->name.variable;
    if (!subject->finding->isUserBlock)
        return "an unnamed variable";
    return subject->finding->isOpenAcc ? "a block from acc_malloc" : "a block from omp_target_alloc";
}

/* Such as "a(0,3)". Null unless the bounds are known. What lies outside the array is so in its last subscript. */
static const char *fortranElement(const Subject *subject, int64_t offset)
{
    const VariableShape *shape = &subject->shape;
    if (!subject->isFortran || !subject->name.variable || !shape->rank || !shape->elementSize)
        return NULL;
    const char *text = subject->name.variable;
    int64_t rest = elementAt(subject, offset);
    for (size_t at = 0; at < shape->rank; at++) {
        const ShapeDimension *dimension = &shape->dimensions[at];
        bool isLast = at + 1 == shape->rank;
        if (!dimension->hasLowerBound || (!isLast && dimension->extent <= 0))
            return NULL;
        int64_t carried = isLast ? 0 : divideDown(rest, dimension->extent);
        text =
            keepText("%s%c%" PRId64, text, at ? ',' : '(', dimension->lowerBound + rest - carried * dimension->extent);
        rest = carried;
    }
    return keepText("%s)", text);
}

/* Such as "grid[3].cells" or "op%weights". Null if it needs subscripts that are not known. */
static const char *designator(const Subject *subject)
{
    const char *whole = variableOf(subject), *members = subject->shape.members ? subject->shape.members : "";
    int64_t offset = subject->finding->offset;
    if (subject->shape.elementSize)
        whole = subject->isFortran ? fortranElement(subject, offset)
                                   : keepText("%s[%" PRId64 "]", whole, elementAt(subject, offset));
    if (!subject->isFortran && wordMember(subject))
        return wordMember(subject);
    return whole ? keepText("%s%s", whole, members) : NULL;
}

static const char *wordElement(const Subject *subject)
{
    const CheckFinding *finding = subject->finding;
    const VariableShape *shape = &subject->shape;
    const char *text = variableOf(subject);
    if (!finding->hasOffset)
        return text;
    bool isThis = strcmp(text, "this") == 0 && shape->members;
    if ((isThis || (subject->isFortran && (shape->elementSize || shape->members))) && designator(subject))
        return designator(subject);
    if (shape->elementSize && subject->isFortran)
        text = keepText("element %" PRId64 " (counting from 1 in storage order) of %s",
                        elementAt(subject, finding->offset) + 1, text);
    else if (shape->elementSize)
        text = keepText("element %" PRId64 " of %s", elementAt(subject, finding->offset), text);
    else if (!shape->members && ((uint64_t)finding->offset >= finding->size || finding->size > sizeof(double)))
        text = keepText("byte %" PRId64 " of %s", finding->offset, text);
    if (shape->members)
        return keepText("%s %s of %s", subject->isFortran ? "component" : "member", shape->members + 1, text);
    return text;
}

static const char *wordBounds(const Subject *subject)
{
    int64_t first = subject->finding->firstOffset, last = first + (int64_t)subject->finding->size - 1;
    if (fortranElement(subject, first))
        return keepText("%s to %s", fortranElement(subject, first), fortranElement(subject, last));
    if (subject->shape.elementSize)
        return keepText("elements %" PRId64 " to %" PRId64, elementAt(subject, first) + subject->isFortran,
                        elementAt(subject, last) + subject->isFortran);
    return keepText("bytes %" PRId64 " to %" PRId64, first, last);
}

static const char *wordAccess(const CheckFinding *finding)
{
    if (*finding->mpiCall)
        return finding->isWrite ? "receives into" : "sends";
    bool isUse = finding->cause >= CAUSE_UNWRITTEN && finding->cause <= CAUSE_UNWRITTEN_COPY_ON_HOST;
    return isUse ? "uses" : finding->isWrite ? "writes" : "reads";
}

static const char *wordField(char field, const Subject *subject, bool isCode)
{
    const CheckFinding *finding = subject->finding;
    const char *variable = isCode && !subject->name.item ? "variable" : variableOf(subject);
    const char *other =
        field == 'O' && *finding->otherName ? findItemName(finding->otherName, NULL, NULL).variable : NULL;
    switch (field) {
    case 'A':
        return wordAccess(finding);
    case 'B':
        return wordBounds(subject);
    case 'D':
        return finding->isDeferredWrite ? "writes" : "reads";
    case 'E':
        return wordElement(subject);
    case 'H':
    case 'K':
        return *finding->mpiCall ? finding->mpiCall : field == 'H' ? "the host" : "a kernel";
    case 'I':
        return subject->name.item ? subject->name.item : variable;
    case 'L':
        return finding->isOnHeap      ? "its heap block has been freed"
               : finding->isCandidate ? "its scope has ended"
                                      : "its stack frame has ended";
    case 'N':
        return finding->isOpenAcc          ? "an async construct"
               : finding->isDeferredByTask ? "a construct in a task"
                                           : "a nowait construct";
    case 'O':
        return other ? other : "another variable";
    case 'P':
        return designator(subject)
                   ? designator(subject)
                   : keepText("%s(i)%s", variable, subject->shape.members ? subject->shape.members : "");
    case 'S':
        return subject->isFortran ? variable : keepText("%s[first:length]", variable);
    case 'T':
        return keepText("%s%s", wordField('P', subject, isCode), subject->isFortran ? "" : "[0:length]");
    case 'X':
        return subject->name.item ? wordElement(subject) : keepText("address %#zx", finding->address);
    default:
        return variable;
    }
}

const char *fillIn(const char *pattern, const Subject *subject, bool isCode)
{
    const char *field = strchr(pattern, '$');
    if (!field)
        return pattern;
    return keepText("%.*s%s%s", (int)(field - pattern), pattern, wordField(field[1], subject, isCode),
                    fillIn(field + 2, subject, isCode));
}
