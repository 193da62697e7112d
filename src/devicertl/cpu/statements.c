/* The host's half of Fortran's PRINT, WRITE and STOP in a kernel: flang's own runtime carries them out, on the
 * program's own units.
 *
 * That runtime is a static library, of which a program has only what it calls. A region's copy for the host makes
 * the same calls as its kernel, so these are the ones to make here. The linker exports them from the program because
 * this library refers to them. */
#include "devicertl/cpu/replay.h"

#include "devicertl/descriptor.h"

#include <string.h>

#define FROM_FLANG(Result, name, ...) __attribute__((weak, visibility("default"))) Result _FortranA##name(__VA_ARGS__)

typedef struct Statement Statement;

FROM_FLANG(Statement *, ioBeginExternalListOutput, int unit, const char *file, int line);
FROM_FLANG(Statement *, ioBeginExternalFormattedOutput, const char *format, size_t length, const void *formatArray,
           int unit, const char *file, int line);
FROM_FLANG(Statement *, ioBeginFlush, int unit, const char *file, int line);
FROM_FLANG(bool, ioSetAdvance, Statement *, const char *, size_t);
FROM_FLANG(bool, ioSetDecimal, Statement *, const char *, size_t);
FROM_FLANG(bool, ioSetDelim, Statement *, const char *, size_t);
FROM_FLANG(bool, ioSetRound, Statement *, const char *, size_t);
FROM_FLANG(bool, ioSetSign, Statement *, const char *, size_t);
FROM_FLANG(bool, ioOutputInteger8, Statement *, int8_t);
FROM_FLANG(bool, ioOutputInteger16, Statement *, int16_t);
FROM_FLANG(bool, ioOutputInteger32, Statement *, int32_t);
FROM_FLANG(bool, ioOutputInteger64, Statement *, int64_t);
FROM_FLANG(bool, ioOutputReal32, Statement *, float);
FROM_FLANG(bool, ioOutputReal64, Statement *, double);
FROM_FLANG(bool, ioOutputComplex32, Statement *, float, float);
FROM_FLANG(bool, ioOutputComplex64, Statement *, double, double);
FROM_FLANG(bool, ioOutputLogical, Statement *, bool);
FROM_FLANG(bool, ioOutputAscii, Statement *, const char *, size_t);
FROM_FLANG(bool, ioOutputDescriptor, Statement *, const VectorDescriptor *);
FROM_FLANG(int, ioEndIoStatement, Statement *);
FROM_FLANG(void, StopStatement, int code, bool isError, bool isQuiet);
FROM_FLANG(void, StopStatementText, const char *text, size_t length, bool isError, bool isQuiet);
FROM_FLANG(void, Exit, int status);

/* Both give null, or the name of the function if it is missing. */
#define CALL(name, ...) (_FortranA##name ? (_FortranA##name(__VA_ARGS__), NULL) : "_FortranA" #name)
#define BEGIN(name, ...) (_FortranA##name ? (*statement = _FortranA##name(__VA_ARGS__), NULL) : "_FortranA" #name)

/* Leaves the statement null if the record is damaged. */
static const char *beginStatement(const Record *record, Statement **statement)
{
    const StatementStart *start = (const StatementStart *)(record + 1);
    const char *file = (const char *)(start + 1), *end = (const char *)start + record->size;
    const char *nul = file < end ? memchr(file, '\0', (size_t)(end - file)) : NULL;
    switch (nul ? record->kind : 0) {
    case RECORD_LIST:
        return BEGIN(ioBeginExternalListOutput, start->unit, file, start->line);
    case RECORD_FORMATTED:
        return BEGIN(ioBeginExternalFormattedOutput, nul + 1, (size_t)(end - nul - 1), NULL, start->unit, file,
                     start->line);
    case RECORD_FLUSH:
        return BEGIN(ioBeginFlush, start->unit, file, start->line);
    default:
        return NULL;
    }
}

static const char *writeScalar(Statement *statement, const Record *record)
{
    union {
        int8_t integer1;
        int16_t integer2;
        int32_t integer4;
        int64_t integer8;
        float real4[2];
        double real8[2];
    } value = {.real8 = {0}};
    memcpy(&value, record + 1, record->size < sizeof value ? record->size : sizeof value);
    switch (record->type) {
    case INTEGER_1:
        return CALL(ioOutputInteger8, statement, value.integer1);
    case INTEGER_2:
        return CALL(ioOutputInteger16, statement, value.integer2);
    case INTEGER_4:
        return CALL(ioOutputInteger32, statement, value.integer4);
    case INTEGER_8:
        return CALL(ioOutputInteger64, statement, value.integer8);
    case REAL_4:
        return CALL(ioOutputReal32, statement, value.real4[0]);
    case REAL_8:
        return CALL(ioOutputReal64, statement, value.real8[0]);
    case COMPLEX_4:
        return CALL(ioOutputComplex32, statement, value.real4[0], value.real4[1]);
    case COMPLEX_8:
        return CALL(ioOutputComplex64, statement, value.real8[0], value.real8[1]);
    case LOGICAL_1:
        return CALL(ioOutputLogical, statement, value.integer1 != 0);
    default:
        return CALL(ioOutputAscii, statement, (const char *)(record + 1), record->size);
    }
}

static const char *continueStatement(Statement *statement, const Record *record)
{
    const char *contents = (const char *)(record + 1);
    VectorDescriptor values =
        describeVector(contents, record->type, record->count ? record->size / record->count : 0, record->count);
    switch (record->kind) {
    case RECORD_ADVANCE:
        return CALL(ioSetAdvance, statement, contents, record->size);
    case RECORD_DECIMAL:
        return CALL(ioSetDecimal, statement, contents, record->size);
    case RECORD_DELIM:
        return CALL(ioSetDelim, statement, contents, record->size);
    case RECORD_ROUND:
        return CALL(ioSetRound, statement, contents, record->size);
    case RECORD_SIGN:
        return CALL(ioSetSign, statement, contents, record->size);
    case RECORD_SCALAR:
        return writeScalar(statement, record);
    case RECORD_ARRAY:
        return CALL(ioOutputDescriptor, statement, &values);
    case RECORD_END:
        return CALL(ioEndIoStatement, statement);
    default:
        return NULL;
    }
}

const char *replayStatement(const Record *const *records, size_t count)
{
    Statement *statement = NULL;
    const char *missing = beginStatement(records[0], &statement);
    for (size_t at = 1; statement && !missing && at < count; at++)
        missing = continueStatement(statement, records[at]);
    return missing;
}

const char *replayStop(const StopNote *note)
{
    if (note->kind == STOPPED_WITH_TEXT)
        return CALL(StopStatementText, note->text, note->length % sizeof note->text, note->isError, note->isQuiet);
    return note->kind == STOPPED_BY_EXIT ? CALL(Exit, note->code)
                                         : CALL(StopStatement, note->code, note->isError, note->isQuiet);
}
