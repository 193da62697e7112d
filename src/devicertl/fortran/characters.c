/* Comparing, searching and reshaping strings. */
#include "characters.h"

#include "numbers.h"

/* Blank beyond the end. */
INLINE uint32_t letterAt(String string, size_t index)
{
    const void *letter = string.letters + index * string.kind;
    if (index >= string.length)
        return ' ';
    return string.kind == 1   ? *(const uint8_t *)letter
           : string.kind == 2 ? *(const uint16_t *)letter
                              : *(const uint32_t *)letter;
}

INLINE String substring(String string, size_t first, size_t length)
{
    return (String){string.letters + first * string.kind, length, string.kind};
}

Order compareStrings(String left, String right)
{
    for (size_t at = 0; at < left.length || at < right.length; at++)
        if (letterAt(left, at) != letterAt(right, at))
            return letterAt(left, at) < letterAt(right, at) ? LESS : GREATER;
    return EQUAL;
}

void assignString(String to, String from)
{
    size_t kept = smallerOf(to.length, from.length) * to.kind;
    moveBytes(to.letters, from.letters, kept);
    /* Every device is little-endian. */
    for (size_t at = kept; at < to.length * to.kind; at++)
        to.letters[at] = (at & (to.kind - 1)) == 0 ? ' ' : 0;
}

INLINE size_t trimmedLength(String string)
{
    while (string.length > 0 && letterAt(string, string.length - 1) == ' ')
        string.length--;
    return string.length;
}

typedef enum { STARTS_PATTERN, IS_IN_SET, IS_NOT_IN_SET } Test;

INLINE bool passes(Test test, String string, size_t index, String other)
{
    if (test == STARTS_PATTERN)
        return compareStrings(substring(string, index, other.length), other) == EQUAL;
    bool isInSet = false;
    for (size_t at = 0; at < other.length && !isInSet; at++)
        isInSet = letterAt(other, at) == letterAt(string, index);
    return isInSet == (test == IS_IN_SET);
}

/* Counts from 1, and gives 0 if no position passes. */
INLINE size_t findPosition(Test test, String string, String other, bool back)
{
    size_t width = test == STARTS_PATTERN ? other.length : 1;
    for (size_t done = 0; done + width <= string.length; done++) {
        size_t index = back ? string.length - width - done : done;
        if (passes(test, string, index, other))
            return index + 1;
    }
    return 0;
}

#define DEFINE_SEARCH(name, kind, test)                                                                      \
    size_t FORTRAN(name##kind)(char *string, size_t length, char *other, size_t otherLength, bool back)      \
    {                                                                                                        \
        return findPosition(test, (String){string, length, kind}, (String){other, otherLength, kind}, back); \
    }
#define DEFINE_FOR_KIND(kind)                                                                                 \
    DEFINE_SEARCH(Index, kind, STARTS_PATTERN)                                                                \
    DEFINE_SEARCH(Scan, kind, IS_IN_SET)                                                                      \
    DEFINE_SEARCH(Verify, kind, IS_NOT_IN_SET)                                                                \
    int FORTRAN(CharacterCompareScalar##kind)(char *left, char *right, size_t leftLength, size_t rightLength) \
    {                                                                                                         \
        return compareStrings((String){left, leftLength, kind}, (String){right, rightLength, kind});          \
    }
DEFINE_FOR_KIND(1)
DEFINE_FOR_KIND(2)
DEFINE_FOR_KIND(4)

/* flang calls these instead where BACK is an optional argument, and passes scalars. */
#define DEFINE_DESCRIBED_SEARCH(name, test)                                                                    \
    void FORTRAN(name)(ArrayDescriptor * result, const ArrayDescriptor *string, const ArrayDescriptor *other,  \
                       const ArrayDescriptor *back, int kind, SOURCE_LINE)                                     \
    {                                                                                                          \
        establish(result, integerOfKind(kind, PLACE), (size_t)kind, 0);                                        \
        allocateOrStop(result, PLACE);                                                                         \
        storeInteger(result->data, result->type,                                                               \
                     (int64_t)findPosition(test, stringIn(string, string->data), stringIn(other, other->data), \
                                           back &&integerAt(back, 0)));                                        \
    }
DEFINE_DESCRIBED_SEARCH(Index, STARTS_PATTERN)
DEFINE_DESCRIBED_SEARCH(Scan, IS_IN_SET)
DEFINE_DESCRIBED_SEARCH(Verify, IS_NOT_IN_SET)

/* A scalar of the model's kind. */
static String allocateString(ArrayDescriptor *result, const ArrayDescriptor *model, size_t length, Place place)
{
    establish(result, model->type, saturatingProduct(length, stringIn(model, NULL).kind), 0);
    allocateOrStop(result, place);
    return stringIn(result, result->data);
}

void FORTRAN(Trim)(ArrayDescriptor *result, const ArrayDescriptor *source, SOURCE_LINE)
{
    String string = stringIn(source, source->data);
    assignString(allocateString(result, source, trimmedLength(string), PLACE), string);
}

void FORTRAN(Repeat)(ArrayDescriptor *result, const ArrayDescriptor *source, int64_t copies, SOURCE_LINE)
{
    require(copies >= 0, "REPEAT: NCOPIES is negative", PLACE);
    String string = stringIn(source, source->data);
    String whole = allocateString(result, source, saturatingProduct(string.length, (uint64_t)copies), PLACE);
    for (size_t at = 0; at < whole.length; at += string.length)
        assignString(substring(whole, at, string.length), string);
}

/* flang makes its own loop over an array for these two. */
void FORTRAN(Adjustl)(ArrayDescriptor *result, const ArrayDescriptor *source, SOURCE_LINE)
{
    String string = stringIn(source, source->data);
    size_t blanks = 0;
    while (blanks < string.length && letterAt(string, blanks) == ' ')
        blanks++;
    assignString(allocateString(result, source, string.length, PLACE),
                 substring(string, blanks, string.length - blanks));
}

void FORTRAN(Adjustr)(ArrayDescriptor *result, const ArrayDescriptor *source, SOURCE_LINE)
{
    String string = stringIn(source, source->data), whole = allocateString(result, source, string.length, PLACE);
    size_t length = trimmedLength(string), blanks = string.length - length;
    assignString(substring(whole, 0, blanks), substring(string, 0, 0));
    assignString(substring(whole, blanks, length), string);
}
