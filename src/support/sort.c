#include "support/sort.h"

#include <string.h>

enum { INSERTION_LIMIT = 16 };

static void insertionSort(SortKey *keys, size_t count)
{
    for (size_t next = 1; next < count; next++) {
        SortKey key = keys[next];
        size_t at = next;
        for (; at > 0 && keys[at - 1].address > key.address; at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

/* GCC lists a directive's items backwards. */
static void reverseIfFalling(SortKey *keys, size_t count)
{
    for (size_t at = 1; at < count; at++)
        if (keys[at - 1].address <= keys[at].address)
            return;
    for (size_t at = 0; at < count / 2; at++) {
        SortKey key = keys[at];
        keys[at] = keys[count - 1 - at];
        keys[count - 1 - at] = key;
    }
}

static void mergeSort(SortKey *keys, size_t count, SortKey *scratch)
{
    if (count <= INSERTION_LIMIT) {
        insertionSort(keys, count);
        return;
    }
    size_t half = count / 2;
    mergeSort(keys, half, scratch);
    mergeSort(keys + half, count - half, scratch);
    if (keys[half - 1].address <= keys[half].address)
        return;
    memcpy(scratch, keys, half * sizeof *keys);
    for (size_t left = 0, right = half, out = 0; left < half; out++)
        keys[out] = right < count && keys[right].address < scratch[left].address ? keys[right++] : scratch[left++];
}

void sortByAddress(SortKeys *keys)
{
    if (keys->count <= INSERTION_LIMIT) {
        reverseIfFalling(keys->at, keys->count);
        insertionSort(keys->at, keys->count);
        return;
    }
    RESERVE(*keys, keys->count + keys->count / 2);
    mergeSort(keys->at, keys->count, keys->at + keys->count);
}
