/* OpenMP's directives and routines, as GCC passes them. */
#include "gcc.h"

typedef struct {
    int before;
    int *values;
    double after;
} Holder;

static void mapTypesCopyWhatTheySay(void)
{
    int in[COUNT], out[COUNT], both[COUNT];
    for (int round = 0; round < 3; round++) {
        fillRising(in, COUNT, round);
        fillRising(both, COUNT, 10);
#pragma omp target teams distribute parallel for map(to : in) map(from : out)
        for (int i = 0; i < COUNT; i++) {
            out[i] = in[i] + round;
            in[i] = -1;
            both[i]++;
        }
        CHECK(isRising(in, COUNT, round) && isRising(out, COUNT, 2 * round) && isRising(both, COUNT, 11));
    }
}

static void negate(const int *from, int *to, int count)
{
#pragma omp target map(to : from[0 : count]) map(from : to[0 : count])
    to[0] = -from[0];
}

static void overlappingItemsShareTheirStorage(void)
{
    int values[8];
    for (int round = 0; round < 40; round++) {
        fillRising(values, 8, round);
        negate(values, values, round < 20 ? 2 : 8);
        CHECK(values[0] == -round && isRising(values + 1, 7, round + 1));
    }
}

static void countsAndModifiers(void)
{
    int *values = newRising(COUNT, 0);
#pragma omp target enter data map(to : values[0 : COUNT])
#pragma omp target data map(values[0 : COUNT])
    {
        writeOnDevice(values, 5);
        values[1] = 6;
#pragma omp target map(always, to : values[1 : 1])
        values[2] = values[1];
    }
    CHECK_EQUAL(values[0], 0);
#pragma omp target update from(values[0 : 3])
    CHECK(values[0] == 5 && values[2] == 6);
#pragma omp target enter data map(alloc : values[0 : COUNT])
#pragma omp target exit data map(delete : values[0 : 0])
    CHECK(!isPresent(values));
    free(values);
}

static void membersAndAttachedPointers(void)
{
    int *values = newRising(COUNT, 0);
    Holder holder = {1, values, 2};
#pragma omp target data map(holder.before, holder.after, holder.values[5 : 10])
    for (int round = 0; round < 3; round++) {
#pragma omp target map(holder.before, holder.after, holder.values[5 : 10])
        {
            holder.values[5] += holder.before;
            holder.after *= 2;
        }
        CHECK_EQUAL(values[5], 5);
    }
    CHECK(values[5] == 8 && holder.after == 16 && holder.values == values);
    free(values);
}

static void firstprivateStaysBehind(void)
{
    _Alignas(64) double small[3] = {1, 2, 3};
    int large[1000] = {4};
    for (int round = 0; round < 3; round++) {
        double sum = 0;
#pragma omp target firstprivate(small) map(sum)
        sum = ++small[2] + (double)((uintptr_t)small % 64);
#pragma omp target firstprivate(large) map(sum)
        sum += ++large[0];
        CHECK(sum == 9);
    }
}

static void smallVariablesKeepALargeAlignment(void)
{
    static _Alignas(1024) int alone[2], enclosed[2], copied[2];
    for (int round = 0; round < 3; round++) {
        volatile uintptr_t addresses = 1;
#pragma omp target data map(enclosed)
#pragma omp target map(alone, enclosed) firstprivate(copied) map(from : addresses)
        addresses = (uintptr_t)alone | (uintptr_t)enclosed | (uintptr_t)copied;
        CHECK_EQUAL(addresses % 1024, 0);
    }
}

static void aPointerFindsASectionThatBeginsBeyondIt(void)
{
    int *values = newRising(COUNT, 0);
    for (int round = 0; round < 3; round++) {
#pragma omp target data map(values[10 : 5])
#pragma omp target
        values[10]++;
    }
    CHECK_EQUAL(values[10], 13);
    free(values);
}

static void workArraysComeAndGo(void)
{
    int *kept = newRising(COUNT, 0), *dropped = newRising(COUNT, 0), rounds = 200;
    for (int round = 0; round < rounds; round++) {
#pragma omp target enter data map(to : kept[0 : COUNT], dropped[0 : COUNT])
#pragma omp target
        kept[0] += 1 + dropped[0]++;
        if (round % 50 == 49) {
#pragma omp target data map(kept[0 : COUNT])
            {
#pragma omp target exit data map(from : kept[0 : COUNT]) map(release : dropped[0 : COUNT])
                CHECK_EQUAL(kept[0], round);
            }
        } else {
#pragma omp target exit data map(delete : dropped[0 : COUNT]) map(from : kept[0 : COUNT])
        }
        CHECK(kept[0] == round + 1 && dropped[0] == 0);
    }
    CHECK(!omp_target_is_present(kept, 0) && !omp_target_is_present(dropped, 0));
    free(kept);
    free(dropped);
}

static void aRegionHasItsOwnThreadsAndTeams(void)
{
    int counts[8] = {0}, onHost = 0, numbers = 0, threads = 0, hostThreads = omp_get_max_threads();
    omp_set_num_threads(hostThreads + 5);
#pragma omp target teams num_teams(8) thread_limit(3) device(1) map(counts, onHost, numbers)
#pragma omp parallel num_threads(3)
    {
#pragma omp atomic
        counts[omp_get_team_num()]++;
#pragma omp atomic
        onHost += omp_is_initial_device();
#pragma omp atomic
        numbers += omp_get_device_num();
    }
    CHECK(counts[0] == 3 && counts[7] == 3 && onHost == 0 && numbers == 24);
    CHECK(omp_get_num_teams() == 1 && omp_get_thread_limit() > 3 && omp_get_max_threads() == hostThreads + 5);
#pragma omp target map(threads)
    threads = omp_get_max_threads();
    CHECK_EQUAL(threads, hostThreads);
    omp_set_num_threads(hostThreads);
#pragma omp parallel num_threads(2)
    {
        int level = -1;
#pragma omp target map(level)
        level = omp_get_level() + omp_is_initial_device();
        CHECK(level == 0 && omp_is_initial_device() && omp_get_device_num() == omp_get_initial_device());
    }
}

static void nowaitKeepsItsOrderAndItsValues(void)
{
    long totals[4] = {0};
#pragma omp parallel num_threads(3)
#pragma omp single
    for (long *total = totals; total < totals + 4; total++) {
#pragma omp target enter data map(to : total[0 : 1]) nowait depend(out : total[0])
        for (int step = 1; step <= 9; step++) {
            int digit[2] = {step};
#pragma omp target map(total[0 : 1]) firstprivate(digit) nowait depend(inout : total[0])
            total[0] = total[0] * 10 + digit[0];
        }
#pragma omp target exit data map(from : total[0 : 1]) depend(in : total[0])
        CHECK_EQUAL(total[0], 123456789);
    }
}

static void theDefaultDeviceBelongsToATask(void)
{
    int value = 0;
#pragma omp task shared(value)
    {
        omp_set_default_device(2);
#pragma omp target map(value)
        value = omp_get_device_num();
    }
#pragma omp taskwait
    CHECK(value == 2 && omp_get_default_device() == 0);
#pragma omp target map(to : value) device(omp_get_initial_device())
    value = 3;
#pragma omp target map(to : value) if (value < 0)
    value++;
    CHECK_EQUAL(value, 4);
}

static void devicePointers(void)
{
    int host = omp_get_initial_device(), values[COUNT], *pointer = values;
    int *device = omp_target_alloc(sizeof values, 0);
    fillRising(values, COUNT, 0);
    CHECK_EQUAL(omp_target_memcpy(device, values, sizeof values, 0, 0, 0, host), 0);
#pragma omp target is_device_ptr(device)
    device[0] = 9;
    CHECK_EQUAL(omp_target_associate_ptr(values, device, sizeof values, 0, 0), 0);
#pragma omp target data use_device_ptr(pointer)
    CHECK(pointer == device);
    CHECK_EQUAL(readOnDevice(values), 9);
    CHECK_EQUAL(omp_target_disassociate_ptr(values, 0), 0);
    omp_target_free(device, 0);
}

static void bothLanguagesShareTheirMappings(void)
{
    int value = 1;
#pragma acc enter data copyin(value)
    writeOnDevice(&value, 2);
#pragma acc exit data copyout(value)
    CHECK_EQUAL(value, 2);
}

int main(int argc, char **argv)
{
    beginGccChecks(argc, argv);
    RUN(mapTypesCopyWhatTheySay);
    RUN(overlappingItemsShareTheirStorage);
    RUN(countsAndModifiers);
    RUN(membersAndAttachedPointers);
    RUN(firstprivateStaysBehind);
    RUN(aPointerFindsASectionThatBeginsBeyondIt);
    RUN(workArraysComeAndGo);
    RUN(smallVariablesKeepALargeAlignment);
    RUN(aRegionHasItsOwnThreadsAndTeams);
    RUN(nowaitKeepsItsOrderAndItsValues);
    RUN(theDefaultDeviceBelongsToATask);
    RUN(devicePointers);
    if (HAS_BOTH_LANGUAGES)
        RUN(bothLanguagesShareTheirMappings);
    return endChecks();
}
