/* Room in the print buffer; see printing.h. */
#include "print.h"

HOST_VISIBLE PrintBuffer __ferry_printBuffer;

Record *openRecord(RecordKind kind, const Record *first, size_t size)
{
    markKernelAsPrinting();
    KernelOutput *output = __ferry_output;
    if (!output)
        return NULL;
    uint64_t bytes = sizeOfRecord(smallerOf(size, PRINT_BUFFER_BYTES));
    uint64_t offset = RELAXED(fetch_add, __ferry_printBuffer.used, bytes, __ATOMIC_RELAXED);
    if (offset == 0)
        output->hasRecords = true;
    if (offset + bytes > PRINT_BUFFER_BYTES) {
        if (kind == RECORD_PRINTF || kind == RECORD_END)
            ATOMIC_COUNT(__ferry_printBuffer.lostStatements);
        return NULL;
    }
    Record *record = (Record *)(output->records + offset);
    uint32_t statement = (uint32_t)((const char *)(first ? first : record) - output->records);
    *record = (Record){.size = (uint32_t)size, .kind = (uint8_t)kind, .statement = statement};
    /* Contents without their header would be taken for one. */
    fenceSystem();
    return record;
}
