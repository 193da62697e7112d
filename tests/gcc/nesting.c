/* Data regions nest at random, with other directives and other threads inside them, beside a model of the rules. */
#include "gcc.h"

#include <pthread.h>

enum { ARRAYS = 40, LONGEST = 9000, ROUNDS = 1500, DEEPEST = 24, STEPS = 40 };

typedef struct {
    int *values;
    int length;
    int host, device; /* what each copy should hold in its first and last elements */
    int structured, dynamic;
} Array;

static Array arrays[ARRAYS];
static unsigned seed = 1;

static int randomBelow(int limit)
{
    return rand_r(&seed) % limit;
}

static bool isMapped(const Array *array)
{
    return array->structured + array->dynamic > 0;
}

static void noteEntry(Array *array, int *count)
{
    array->device = isMapped(array) ? array->device : array->host;
    ++*count;
}

static void noteExit(Array *array, int *count, bool copiesBack)
{
    --*count;
    array->host = !isMapped(array) && copiesBack ? array->device : array->host;
    CHECK_EQUAL(array->values[0], array->host);
    CHECK_EQUAL(array->values[array->length - 1], array->host);
}

static void *addOnDevice(void *argument)
{
    Array *array = argument;
    int *values = array->values, length = array->length, before = 0;
    uintptr_t address = 0;
    noteEntry(array, &array->structured);
#pragma acc serial copy(values[0 : length]) copyout(before, address)
    {
        address = (uintptr_t)values;
        before = values[length - 1];
        values[0] = values[length - 1] = before + 1;
    }
    CHECK_EQUAL(before, array->device++);
    CHECK(address != (uintptr_t)values && address % 16 == (uintptr_t)values % 16);
    noteExit(array, &array->structured, true);
    return NULL;
}

static void useRarely(Array *array)
{
    int *values = array->values, length = array->length;
    pthread_t other;
    switch (randomBelow(4)) {
    case 0:
        CHECK_EQUAL(acc_is_present(values, length * sizeof *values), isMapped(array));
        break;
    case 1:
        CHECK(pthread_create(&other, NULL, addOnDevice, array) == 0 && pthread_join(other, NULL) == 0);
        break;
    default:
        if (array->dynamic) {
#pragma acc exit data copyout(values[0 : length])
            noteExit(array, &array->dynamic, true);
        } else if (isMapped(array)) {
#pragma acc enter data copyin(values[0 : length])
            noteEntry(array, &array->dynamic);
        }
    }
}

static void nest(int depth, int rarity);

/* Usually the arrays leave together, as they came. */
static void useWorkArrays(Array *first, Array *second, int rarity)
{
    int *one = first->values, *two = second->values;
    noteEntry(first, &first->dynamic);
    noteEntry(second, &second->dynamic);
#pragma acc enter data copyin(one[0 : first->length], two[0 : second->length])
    addOnDevice(first);
    addOnDevice(second);
    if (randomBelow(STEPS) == 0)
        nest(0, rarity);
    if (randomBelow(rarity) == 0 || !first->dynamic || !second->dynamic)
        return;
    if (randomBelow(rarity) == 0) {
        noteEntry(first, &first->structured);
#pragma acc data copy(one[0 : first->length])
        {
#pragma acc exit data copyout(one[0 : first->length], two[0 : second->length]) finalize
            addOnDevice(first);
        }
        first->dynamic = 0;
        second->dynamic = 1;
        noteExit(first, &first->structured, true);
        noteExit(second, &second->dynamic, true);
        return;
    }
#pragma acc exit data delete (two[0 : second->length])copyout(one[0 : first->length])
    noteExit(first, &first->dynamic, true);
    noteExit(second, &second->dynamic, false);
}

static void use(Array *array, int rarity)
{
    int *values = array->values, length = array->length;
    if (randomBelow(rarity) == 0) {
        useRarely(array);
    } else if (randomBelow(4) == 0 && array > arrays) {
        for (int step = 0; step < STEPS && !isMapped(array) && !isMapped(array - 1); step++)
            useWorkArrays(array, array - 1, rarity);
    } else if (randomBelow(4) == 0) {
        values[0] = values[length - 1] = array->host += 1000;
    } else if (isMapped(array) && randomBelow(4) == 0) {
#pragma acc update self(values[0 : length])
        CHECK_EQUAL(values[length - 1], array->host = array->device);
    } else if (isMapped(array)) {
        addOnDevice(array);
    }
}

static void nest(int depth, int rarity)
{
    Array *first = &arrays[randomBelow(ARRAYS)], *second = &arrays[randomBelow(ARRAYS)];
    int *both = first->values, *in = second->values;
    noteEntry(first, &first->structured);
    noteEntry(second, &second->structured);
#pragma acc data copy(both[0 : first->length]) copyin(in[0 : second -> length])
    {
        use(first, rarity);
        if (depth)
            nest(depth - 1, rarity);
        use(second, rarity);
        use(&arrays[randomBelow(ARRAYS)], rarity);
    }
    second->structured -= first == second;
    noteExit(first, &first->structured, true);
    if (first != second)
        noteExit(second, &second->structured, false);
}

static void nestedRegionsFollowTheRules(void)
{
    int *all = calloc((size_t)ARRAYS * LONGEST, sizeof *all), *next = all;
    for (Array *array = arrays; array < arrays + ARRAYS; next += array++->length)
        *array = (Array){.values = next, .length = 2 + randomBelow(randomBelow(4) ? 60 : LONGEST - 2)};
    for (int round = 0; round < ROUNDS; round++) {
        nest(randomBelow(round % 8 ? 4 : DEEPEST), round % 2 ? 10 : 1000);
        for (Array *array = arrays; round % 10 == 0 && array < arrays + ARRAYS; array++)
            while (array->dynamic)
                useRarely(array);
    }
    free(all);
}

static int shared[COUNT], done;

static void *mapOnce(void *unused)
{
#pragma acc serial copy(shared[0 : COUNT])
#pragma acc atomic
    shared[1]++;
    __atomic_store_n(&done, 1, __ATOMIC_RELEASE);
    return unused;
}

static void aThreadMayArriveAtAnyMoment(void)
{
    int regions = 0;
    for (int round = 0; round < 200; round++) {
        pthread_t other;
        done = 0;
        CHECK(pthread_create(&other, NULL, mapOnce, NULL) == 0);
        for (int turn = 0; turn < 20000 && !__atomic_load_n(&done, __ATOMIC_ACQUIRE); turn++, regions++) {
#pragma acc data copy(shared[0 : COUNT])
#pragma acc serial present(shared[0 : COUNT])
            shared[0]++;
        }
        CHECK(pthread_join(other, NULL) == 0);
    }
    CHECK_EQUAL(shared[0], regions);
    CHECK_EQUAL(shared[1], 200);
}

int main(int argc, char **argv)
{
    beginGccChecks(argc, argv);
    RUN(nestedRegionsFollowTheRules);
    RUN(aThreadMayArriveAtAnyMoment);
    return endChecks();
}
