/* MAXLOC, MINLOC and FINDLOC, and MAXVAL and MINVAL of strings. */
#include "searches.h"

typedef struct {
    const ArrayDescriptor *array;
    const ArrayDescriptor *mask;
    Order wanted; /* of an element against the best so far, or EQUAL against `target` */
    const ArrayDescriptor *target;
    bool prefersLast;
} Search;

typedef struct {
    const char *element; /* null if there is none */
    int64_t number;      /* among those searched, from 0 */
} Find;

static Order compareElements(const ArrayDescriptor *left, const char *leftElement, const ArrayDescriptor *right,
                             const char *rightElement)
{
    if (isCharacter(left->type))
        return compareStrings(stringIn(left, leftElement), stringIn(right, rightElement));
    Number a = loadNumber(leftElement, left->type), b = loadNumber(rightElement, right->type);
    /* An integer takes the kind of the real that it is compared with. */
    if (isInteger(right->type) && (left->type == REAL_4 || left->type == COMPLEX_4))
        b.real = (float)b.integer;
    if (isInteger(left->type) && (right->type == REAL_4 || right->type == COMPLEX_4))
        a.real = (float)a.integer;
    return compareNumbers(a, b, isFloating(left->type) || isFloating(right->type));
}

INLINE bool isNan(const ArrayDescriptor *array, const char *element)
{
    return isReal(array->type) && __builtin_isnan(loadNumber(element, array->type).real);
}

INLINE bool isBetter(const Search *search, const char *element, const char *best)
{
    const ArrayDescriptor *array = search->array;
    if (search->wanted == EQUAL)
        return (!best || search->prefersLast) &&
               compareElements(array, element, search->target, search->target->data) == EQUAL;
    if (!best)
        return true;
    if (isNan(array, best))
        return search->prefersLast || !isNan(array, element);
    Order order = compareElements(array, element, array, best);
    return order == search->wanted || (order == EQUAL && search->prefersLast);
}

/* Looks through `count` lines, from the one numbered `first`. */
static Find searchLines(const Search *search, int dimension, int64_t first, int64_t count)
{
    Find best = {NULL, 0};
    for (int64_t done = 0; done < count; done++) {
        Line line = lineAt(search->array, dimension, first + done);
        Selection selection = selectionAt(search->mask, dimension, first + done);
        for (int64_t at = 0; at < line.count; at++)
            if (isSelected(selection, at) && isBetter(search, along(line, at), best.element))
                best = (Find){along(line, at), done * line.count + at};
    }
    return best;
}

INLINE Find searchAll(const Search *search)
{
    return searchLines(search, 0, 0, countWithout(search->array, 0));
}

static void locate(ArrayDescriptor *result, Search search, int kind, Place place)
{
    const ArrayDescriptor *array = search.array;
    requireConforming(array, search.mask, place);
    establish(result, integerOfKind(kind, place), (size_t)kind, 1);
    result->dimensions[0].extent = array->rank;
    allocateOrStop(result, place);
    Find found = searchAll(&search);
    for (int at = 0; at < array->rank; at++) {
        int64_t extent = found.element ? array->dimensions[at].extent : 1;
        storeInteger(elementAt(result, at), result->type, found.element ? found.number % extent + 1 : 0);
        found.number /= extent;
    }
}

static void locateAlong(ArrayDescriptor *result, Search search, int kind, int dim, Place place)
{
    int dimension = chooseDimension(dim, search.array->rank, place);
    requireConforming(search.array, search.mask, place);
    establish(result, integerOfKind(kind, place), (size_t)kind, search.array->rank - 1);
    takeExtents(result, search.array, dimension);
    allocateOrStop(result, place);
    for (int64_t number = 0, lines = countElements(result); number < lines; number++) {
        Find found = searchLines(&search, dimension, number, 1);
        storeInteger(result->data + number * kind, result->type, found.element ? found.number + 1 : 0);
    }
}

void findExtremeStrings(ArrayDescriptor *result, const ArrayDescriptor *array, int dim, const ArrayDescriptor *mask,
                        Order wanted, Place place)
{
    Search search = {array, mask, .wanted = wanted};
    requireConforming(array, mask, place);
    establishLike(result, array, dim ? array->rank - 1 : 0);
    if (dim)
        takeExtents(result, array, chooseDimension(dim, array->rank, place));
    allocateOrStop(result, place);
    for (int64_t number = 0, count = countElements(result); number < count; number++) {
        Find found = dim ? searchLines(&search, dim - 1, number, 1) : searchAll(&search);
        char *string = result->data + number * result->elementSize;
        if (found.element)
            moveBytes(string, found.element, result->elementSize);
        else
            __builtin_memset(string, wanted == GREATER ? 0 : 0xff, result->elementSize);
    }
}

#define OPTIONS SOURCE_LINE, const ArrayDescriptor *mask, bool back

#define DEFINE_LOCATION(typeName, code, Type, name, order)                                                       \
    void FORTRAN(name##loc##typeName)(ArrayDescriptor * result, const ArrayDescriptor *array, int kind, OPTIONS) \
    {                                                                                                            \
        locate(result, (Search){array, mask, order, NULL, back}, kind, PLACE);                                   \
    }
#define DEFINE_EXTREMES(name, order)                                                                               \
    FOR_EACH_INTEGER(DEFINE_LOCATION, name, order)                                                                 \
    FOR_EACH_REAL(DEFINE_LOCATION, name, order)                                                                    \
    DEFINE_LOCATION(Character, , , name, order)                                                                    \
    void FORTRAN(name##locDim)(ArrayDescriptor * result, const ArrayDescriptor *array, int kind, int dim, OPTIONS) \
    {                                                                                                              \
        locateAlong(result, (Search){array, mask, order, NULL, back}, kind, dim, PLACE);                           \
    }                                                                                                              \
    void FORTRAN(name##valCharacter)(ArrayDescriptor * result, const ArrayDescriptor *array, SOURCE_LINE,          \
                                     const ArrayDescriptor *mask)                                                  \
    {                                                                                                              \
        findExtremeStrings(result, array, 0, mask, order, PLACE);                                                  \
    }
DEFINE_EXTREMES(Max, GREATER)
DEFINE_EXTREMES(Min, LESS)

void FORTRAN(Findloc)(ArrayDescriptor *result, const ArrayDescriptor *array, const ArrayDescriptor *target, int kind,
                      OPTIONS)
{
    locate(result, (Search){array, mask, EQUAL, target, back}, kind, PLACE);
}

void FORTRAN(FindlocDim)(ArrayDescriptor *result, const ArrayDescriptor *array, const ArrayDescriptor *target, int kind,
                         int dim, OPTIONS)
{
    locateAlong(result, (Search){array, mask, EQUAL, target, back}, kind, dim, PLACE);
}
