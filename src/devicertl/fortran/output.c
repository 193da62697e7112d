/* PRINT, WRITE and FLUSH. Each call becomes a record, and the host makes the same call of flang's own runtime once the
 * kernel has ended; see printing.h. A statement is known by its first record, so a thread needs no other state. */
#include "derived.h"
#include "numbers.h"

#include "devicertl/gpu/print.h"

/* Null if the buffer was full. Then none of its later records fits either. */
typedef const Record *Statement;

static void gather(char *to, const ArrayDescriptor *array)
{
    for (int64_t number = 0, count = countElements(array); number < count; number++)
        moveBytes(to + number * array->elementSize, elementAt(array, number), array->elementSize);
}

static OUT_OF_LINE bool appendValues(Statement statement, RecordKind kind, const ArrayDescriptor *values)
{
    Record *record = openRecord(kind, statement, countBytes(values));
    if (record) {
        record->type = values->type;
        record->count = (uint32_t)countElements(values);
        gather(contentsOfRecord(record), values);
        closeRecord(record);
    }
    return true;
}

static OUT_OF_LINE bool append(Statement statement, RecordKind kind, ElementType type, const void *values, size_t size,
                               int64_t count)
{
    VectorDescriptor vector = describeVector(values, type, size, count);
    return appendValues(statement, kind, (const ArrayDescriptor *)&vector);
}

static OUT_OF_LINE Statement begin(RecordKind kind, int unit, const ArrayDescriptor *format, Place place)
{
    const char *file = place.file ? place.file : "";
    size_t fileBytes = strlen(file) + 1;
    Record *record = openRecord(kind, NULL, sizeof(StatementStart) + fileBytes + (format ? countBytes(format) : 0));
    if (!record)
        return NULL;
    StatementStart *start = (StatementStart *)contentsOfRecord(record);
    *start = (StatementStart){unit, place.line};
    moveBytes(start + 1, file, fileBytes);
    if (format)
        gather((char *)(start + 1) + fileBytes, format);
    closeRecord(record);
    return record;
}

Statement FORTRAN(ioBeginExternalListOutput)(int unit, SOURCE_LINE)
{
    return begin(RECORD_LIST, unit, NULL, PLACE);
}

Statement FORTRAN(ioBeginExternalFormattedOutput)(const char *format, size_t length, const ArrayDescriptor *formatArray,
                                                  int unit, SOURCE_LINE)
{
    VectorDescriptor text = describeVector(format, CHARACTER_1, length, 1);
    return begin(RECORD_FORMATTED, unit, formatArray ? formatArray : (const ArrayDescriptor *)&text, PLACE);
}

Statement FORTRAN(ioBeginFlush)(int unit, SOURCE_LINE)
{
    return begin(RECORD_FLUSH, unit, NULL, PLACE);
}

int FORTRAN(ioCheckUnitNumberInRange64)(int64_t unit, bool hasHandler UNUSED, char *message UNUSED,
                                        size_t length UNUSED, SOURCE_LINE)
{
    require(unit == (int32_t)unit, "the unit number is out of range", PLACE);
    return 0;
}

/* IOSTAT is zero. An error shows only later on the host, and ends the program there. */
int FORTRAN(ioEndIoStatement)(Statement statement)
{
    append(statement, RECORD_END, CHARACTER_1, NULL, 0, 0);
    return 0;
}

/* CALL FLUSH, an extension. Without an argument the unit is -1. */
void FORTRAN(Flush)(int unit)
{
    enum { STANDARD_OUTPUT = 6 };
    FORTRAN(ioEndIoStatement)(begin(RECORD_FLUSH, unit == -1 ? STANDARD_OUTPUT : unit, NULL, NO_PLACE));
}

void FORTRAN(ioEnableHandlers)(Statement statement UNUSED, bool iostat UNUSED, bool err UNUSED, bool end UNUSED,
                               bool eor UNUSED, bool iomsg UNUSED)
{
}

void FORTRAN(ioGetIoMsg)(Statement statement UNUSED, char *message UNUSED, size_t length UNUSED)
{
}

#define DEFINE_TEXT(name, kind)                                              \
    bool FORTRAN(name)(Statement statement, const char *text, size_t length) \
    {                                                                        \
        return append(statement, kind, CHARACTER_1, text, length, 1);        \
    }
DEFINE_TEXT(ioSetAdvance, RECORD_ADVANCE)
DEFINE_TEXT(ioSetDecimal, RECORD_DECIMAL)
DEFINE_TEXT(ioSetDelim, RECORD_DELIM)
DEFINE_TEXT(ioSetRound, RECORD_ROUND)
DEFINE_TEXT(ioSetSign, RECORD_SIGN)
DEFINE_TEXT(ioOutputAscii, RECORD_SCALAR)

#define DEFINE_SCALAR(name, code, Type)                                         \
    bool FORTRAN(ioOutput##name)(Statement statement, Type value)               \
    {                                                                           \
        return append(statement, RECORD_SCALAR, code, &value, sizeof value, 1); \
    }
DEFINE_SCALAR(Integer8, INTEGER_1, int8_t)
DEFINE_SCALAR(Integer16, INTEGER_2, int16_t)
DEFINE_SCALAR(Integer32, INTEGER_4, int32_t)
DEFINE_SCALAR(Integer64, INTEGER_8, int64_t)
DEFINE_SCALAR(Real32, REAL_4, float)
DEFINE_SCALAR(Real64, REAL_8, double)
DEFINE_SCALAR(Logical, LOGICAL_1, bool)

#define DEFINE_COMPLEX(name, code, Part)                                         \
    bool FORTRAN(ioOutput##name)(Statement statement, Part real, Part imaginary) \
    {                                                                            \
        Part parts[] = {real, imaginary};                                        \
        return append(statement, RECORD_SCALAR, code, parts, sizeof parts, 1);   \
    }
DEFINE_COMPLEX(Complex32, COMPLEX_4, float)
DEFINE_COMPLEX(Complex64, COMPLEX_8, double)

bool FORTRAN(ioOutputDescriptor)(Statement statement, const ArrayDescriptor *array)
{
    require(array->type != DERIVED, "a kernel cannot write a value of this derived type", NO_PLACE);
    return appendValues(statement, RECORD_ARRAY, array);
}

/* The procedures for defined input and output that are not bound to their types. */
typedef struct {
    size_t count;
    const struct {
        const DerivedType *type;
        void *procedure;
        uint32_t operation;
        uint8_t flags;
    } *entries;
} DefinedIoTable;

INLINE void refuseDefinedOutput(const DerivedType *type, const DefinedIoTable *table)
{
    bool isDefined = type->specialKinds & DEFINED_WRITE;
    for (size_t at = 0; table && at < table->count; at++)
        isDefined |= table->entries[at].type == type;
    require(!isDefined, "a kernel cannot call a type's defined output procedure; write its components", NO_PLACE);
}

bool FORTRAN(ioOutputDerivedType)(Statement statement, const ArrayDescriptor *array, const DefinedIoTable *table)
{
    const DerivedType *type = derivedTypeOf(array);
    refuseDefinedOutput(type, table);
    for (int64_t number = 0, count = countElements(array); number < count; number++) {
        Walk walk;
        startWalk(&walk, (Level){.left = {elementAt(array, number), 1, type}});
        FOR_EACH_COMPONENT (visit, &walk) {
            const Component *component = visit.component;
            Objects contents = contentsOf(visit, 0);
            if (contents.type) {
                refuseDefinedOutput(contents.type, table);
                enterLevel(&walk, (Level){.left = contents});
            } else {
                append(statement, RECORD_ARRAY, elementTypeOf(component->category, component->kind), contents.first,
                       elementSizeOf(component->category, component->kind, component->length.value), contents.count);
            }
        }
    }
    return true;
}
