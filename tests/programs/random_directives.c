// expects: long random runs of directives, which look at the device only now and then, agree with a model.
// compilers: 19 22
#include "check.h"

#include <pthread.h>

enum { CELLS = 96, STEPS = 3000, SEEDS = 4, LONGEST_RUN = 40, LARGE_LENGTH = 300000 };

typedef struct {
    int *values;
    long padding[3];
} Cell;

/* What the host and the device should hold for one cell. */
typedef struct {
    int length;
    int count;
    int *host;
    int *device;
} Model;

static Cell cells[CELLS];
static Model models[CELLS];
static uint64_t state;

static int randomBelow(int limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)((state >> 33) % (unsigned)limit);
}

static void changeOnHost(int k)
{
    int at = randomBelow(models[k].length);
    cells[k].values[at] = models[k].host[at] = randomBelow(1000);
}

static void checkOnHost(int k)
{
    CHECK(memcmp(cells[k].values, models[k].host, models[k].length * sizeof(int)) == 0);
}

static void enter(int k)
{
    Model *model = &models[k];
#pragma omp target enter data map(to : cells[k].values[0 : model->length])
    if (model->count++ == 0)
        memcpy(model->device, model->host, model->length * sizeof(int));
    changeOnHost(k);
}

static void leaveWithResults(int k)
{
    Model *model = &models[k];
    int *values = cells[k].values;
#pragma omp target exit data map(from : values[0 : model->length])
    if (model->count == 1)
        memcpy(model->host, model->device, model->length * sizeof(int));
    model->count -= model->count > 0;
    checkOnHost(k);
}

static void release(int k)
{
    int *values = cells[k].values;
#pragma omp target exit data map(release : values[0 : models[k].length])
    models[k].count -= models[k].count > 0;
}

static void sendPart(int k)
{
    Model *model = &models[k];
    int *values = cells[k].values;
    int first = randomBelow(model->length), length = 1 + randomBelow(model->length - first);
#pragma omp target update to(values[first : length])
    memcpy(model->device + first, model->host + first, length * sizeof(int));
    changeOnHost(k);
}

static void fetch(int k)
{
    Model *model = &models[k];
    int *values = cells[k].values;
#pragma omp target update from(values[0 : model->length])
    if (model->count > 0)
        memcpy(model->host, model->device, model->length * sizeof(int));
    checkOnHost(k);
}

/* Through the attached pointer, with an array that is mapped for the region alone. */
static void addInKernel(int k)
{
    Model *model = &models[k];
    if (model->count == 0)
        return;
    int at = randomBelow(model->length);
    int amounts[8] = {[5] = randomBelow(1000)};
#pragma omp target map(to : amounts) map(alloc : cells)
    cells[k].values[at] += amounts[5]++;
    model->device[at] += amounts[5];
}

/* One step is a run of the same directive over neighbouring cells, upwards or downwards. */
static void *takeSteps(void *count)
{
    static void (*const directives[])(int) = {enter, enter, leaveWithResults, release, sendPart, fetch, addInKernel};
    for (intptr_t left = (intptr_t)count; left > 0;) {
        void (*directive)(int) = directives[randomBelow(LENGTH(directives))];
        int k = randomBelow(CELLS), direction = randomBelow(2) ? 1 : CELLS - 1;
        for (int run = randomBelow(3) ? 1 : randomBelow(LONGEST_RUN); run > 0; run--, left--) {
            directive(k);
            k = (k + direction) % CELLS;
        }
    }
    return NULL;
}

static void runSeeds(void (*run)(void))
{
    for (int seed = 0; seed < SEEDS; seed++) {
        state = seed;
        for (int k = 0; k < CELLS; k++) {
            int length = k == 0 ? LARGE_LENGTH : 1 + randomBelow(k % 32 == 1 ? 30000 : 100);
            models[k] = (Model){length, 0, newRising(length, k), newRising(length, 0)};
            cells[k].values = newRising(length, k);
        }
#pragma omp target enter data map(to : cells)
        run();
        for (int k = 0; k < CELLS; k++) {
            while (models[k].count > 0)
                leaveWithResults(k);
            free(cells[k].values);
            free(models[k].host);
            free(models[k].device);
        }
#pragma omp target exit data map(delete : cells)
    }
}

static void runHere(void)
{
    takeSteps((void *)STEPS);
}

static void runInTurns(void)
{
    enum { TURN = 20 };
    for (int turn = 0; turn < STEPS / TURN / 2; turn++) {
        pthread_t other;
        takeSteps((void *)TURN);
        CHECK(!pthread_create(&other, NULL, takeSteps, (void *)TURN) && !pthread_join(other, NULL));
    }
}

static void oneThreadAgreesWithTheModel(void)
{
    runSeeds(runHere);
}

static void threadsThatTakeTurnsAgreeWithTheModel(void)
{
    runSeeds(runInTurns);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(oneThreadAgreesWithTheModel);
    RUN(threadsThatTakeTurnsAgreeWithTheModel);
    return endChecks();
}
