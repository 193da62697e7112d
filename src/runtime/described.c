#include "runtime/described.h"

#include "device/exposure.h"

#include <string.h>

Status passDescriptors(Construct *construct)
{
    Queue *queue = construct->queue;
    size_t bytes = 0;
    FOR_EACH (described, construct->describedArguments)
        bytes += described->descriptor.end - described->descriptor.begin;
    TRY(reserveConstants(queue, bytes));
    FOR_EACH (described, construct->describedArguments) {
        const MapItem *data = &construct->items.at[described->data];
        size_t size = described->descriptor.end - described->descriptor.begin;
        uint64_t words[LARGEST_CONSTANT / sizeof(uint64_t)];
        memcpy(words, (const void *)described->descriptor.begin, size);
        words[0] += useOf(construct, data)->offset; /* the first word is the data's address */
        if (queue->examinesWords && !data->use && data->size)
            queue->mayRunAhead &= !examineArgument(queue->device, words[0]);
        construct->arguments.at[described->slot] = placeConstant(queue, words, size, described->isUnchanging);
    }
    return FERRY_OK;
}
