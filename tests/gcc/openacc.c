/* OpenACC's data clauses and routines. */
#include "gcc.h"

typedef struct {
    int count;
    int *values;
    int other;
} Holder;

static uintptr_t devicePointerIn(int **pointer)
{
    uintptr_t value = 0;
    acc_memcpy_from_device(&value, acc_deviceptr((void *)pointer), sizeof value);
    return value;
}

static void clausesCopyWhatTheySay(void)
{
    int in[COUNT], out[COUNT], both[COUNT], scratch[COUNT];
    for (int round = 0; round < 3; round++) {
        fillRising(in, COUNT, round);
        fillRising(both, COUNT, 10);
        fillRising(scratch, COUNT, 20);
#pragma acc parallel loop copyin(in) copyout(out) copy(both) create(scratch)
        for (int i = 0; i < COUNT; i++) {
            scratch[i] = in[i] + round;
            out[i] = scratch[i];
            in[i] = -1;
            both[i]++;
        }
        CHECK(isRising(in, COUNT, round) && isRising(out, COUNT, 2 * round));
        CHECK(isRising(both, COUNT, 11) && isRising(scratch, COUNT, 20));
        CHECK(!acc_is_present(in, sizeof in));
    }
}

static void presentDataStaysOnTheDevice(void)
{
    int *values = newRising(COUNT, 0);
    long total = 0;
#pragma acc data copyin(values[10 : 50])
    {
        for (int round = 1; round <= 4; round++) {
#pragma acc parallel loop copy(values[10 : 50]) reduction(+ : total)
            for (int i = 10; i < 60; i++) {
                values[i] += round;
                total += round;
            }
        }
        CHECK(isRising(values, COUNT, 0));
#pragma acc update self(values[20 : 5])
    }
    CHECK_EQUAL(total, 500);
    CHECK(isRising(values, 20, 0) && isRising(values + 20, 5, 30) && isRising(values + 25, 75, 25));
    free(values);
}

static void theTwoCountsAreApart(void)
{
    int values[COUNT] = {0};
#pragma acc data copy(values)
    {
        acc_copyin(values, sizeof values);
        acc_copyin(values, sizeof values);
#pragma acc serial present(values)
        values[0] = 1;
#pragma acc exit data copyout(values) finalize
#pragma acc exit data delete (values)
        CHECK(acc_is_present(values, sizeof values));
        CHECK_EQUAL(values[0], 0);
    }
    CHECK_EQUAL(values[0], 1);

#pragma acc data copy(values)
    acc_create(values, sizeof values);
    CHECK(acc_is_present(values, sizeof values));
    acc_delete(values, sizeof values);
    CHECK(!acc_is_present(values, 0));
}

static void aDataRegionKeepsWhatWasPresent(void)
{
    int first[COUNT] = {0}, second[COUNT] = {0}, third[COUNT] = {0};
#pragma acc enter data copyin(first, second, third)
#pragma acc data copy(first, second, third)
    {
#pragma acc parallel present(first, second, third)
        first[0] = second[0] = third[0] = 1;
#pragma acc exit data delete (second)
        CHECK(acc_is_present(second, sizeof second));
    }
    CHECK(first[0] == 0 && second[0] == 1 && third[0] == 0 && !acc_is_present(second, 1));
#pragma acc exit data copyout(first, third)
    CHECK(first[0] == 1 && third[0] == 1 && !acc_is_present(first, 1) && !acc_is_present(third, 1));
}

static void addInDataRegion(int *values, int at)
{
#pragma acc data copy(values[0 : COUNT])
#pragma acc parallel present(values[0 : COUNT])
    values[at]++;
}

static void threadsShareADataRegionsEntry(void)
{
    int values[COUNT] = {0}, rounds = getenv("FERRY_CHECK_DIRECTORY") ? 200 : 20000; /* `ferry check` is slower */
#pragma omp parallel num_threads(4)
    for (int round = 0; round < rounds; round++)
        addInDataRegion(values, omp_get_thread_num());
    CHECK(values[0] == rounds && values[3] == rounds && !acc_is_present(values, 1));
}

static void eachMemberHasItsOwnCount(void)
{
    Holder holder = {1, NULL, 2};
#pragma acc enter data copyin(holder.count, holder.other)
    acc_copyin(&holder.count, sizeof holder.count);
#pragma acc serial present(holder.count, holder.other)
    holder.count = holder.other = 5;
#pragma acc exit data copyout(holder.count) finalize
    CHECK(holder.count == 5 && holder.other == 2 && !acc_is_present(&holder.count, sizeof holder.count));
    holder.count = 6;
#pragma acc exit data copyout(holder.count)
#pragma acc enter data copyin(holder.count)
#pragma acc serial present(holder.count, holder.other)
    holder.other += holder.count;
#pragma acc exit data copyout(holder.other)
    CHECK(holder.other == 11 && acc_is_present(&holder.count, sizeof holder.count));
#pragma acc exit data delete (holder.count)
    CHECK(!omp_target_is_present(&holder, 0));
}

static void noCreateFallsBackOnTheHost(void)
{
    int absent[COUNT] = {0}, mapped[COUNT] = {0};
#pragma acc enter data copyin(mapped)
#pragma acc data no_create(absent, mapped)
    {
        CHECK(!acc_is_present(absent, sizeof absent));
        acc_copyin(absent, sizeof absent);
    }
    CHECK(acc_is_present(absent, sizeof absent));
    acc_delete(absent, sizeof absent);
    uintptr_t addresses[2] = {0};
#pragma acc serial no_create(absent, mapped) copyout(addresses)
    {
        addresses[0] = (uintptr_t)absent;
        addresses[1] = (uintptr_t)mapped;
    }
    CHECK_EQUAL(addresses[0], absent);
    CHECK_EQUAL(addresses[1], acc_deviceptr(mapped));
#pragma acc exit data delete (mapped)
}

static void attachmentsAreCounted(void)
{
    int *values = newRising(COUNT, 0);
    Holder holder = {COUNT, values, 0};
#pragma acc enter data copyin(holder)
#pragma acc enter data copyin(holder.values[2 : 10])
    uintptr_t attached = (uintptr_t)acc_deviceptr(values + 2) - 2 * sizeof *values;
    for (int round = 0; round < 3; round++) {
#pragma acc serial present(holder, holder.values[2 : 10])
        holder.values[2] += holder.count;
    }
    CHECK_EQUAL(devicePointerIn(&holder.values), attached);
#pragma acc update device(holder)
#pragma acc update self(holder)
    CHECK(holder.values == values);
#pragma acc exit data copyout(holder.values[2 : 10]) finalize
    CHECK_EQUAL(values[2], 302);
    CHECK_EQUAL(devicePointerIn(&holder.values), values);

    attached = (uintptr_t)acc_copyin(values, COUNT * sizeof *values);
    acc_attach((void **)&holder.values);
#pragma acc data attach(holder.values)
    acc_attach((void **)&holder.values);
    acc_detach((void **)&holder.values);
    CHECK_EQUAL(devicePointerIn(&holder.values), attached);
    acc_detach((void **)&holder.values);
    CHECK_EQUAL(devicePointerIn(&holder.values), values);
    acc_attach((void **)&holder.values);
    acc_attach((void **)&holder.values);
    acc_detach_finalize((void **)&holder.values);
    CHECK_EQUAL(devicePointerIn(&holder.values), values);
#pragma acc exit data delete (values[0 : COUNT], holder)
    CHECK(!acc_is_present(&holder, 1));
    free(values);
}

static void aDataRegionCountsPointersThatAreAttachedAlready(void)
{
    Holder holder = {COUNT, newRising(COUNT, 0), 0};
    int *first = holder.values, *second = newRising(COUNT, 0);
#pragma acc enter data copyin(holder, second[0 : COUNT])
    for (int round = 0; round < 3; round++) {
#pragma acc enter data copyin(holder.values[0 : COUNT])
#pragma acc data present(holder.values[0 : COUNT])
        CHECK(devicePointerIn(&holder.values) == (uintptr_t)acc_deviceptr(first));
        CHECK(devicePointerIn(&holder.values) == (uintptr_t)acc_deviceptr(first));
#pragma acc data present(holder.values[0 : COUNT])
        {
#pragma acc exit data delete (holder.values[0 : COUNT])
            CHECK(devicePointerIn(&holder.values) == (uintptr_t)acc_deviceptr(first));
        }
        CHECK(!acc_is_present(first, 1) && devicePointerIn(&holder.values) == (uintptr_t)first);
    }
#pragma acc data copyin(holder.values[0 : COUNT])
    {
        holder.values = second;
#pragma acc data present(holder.values[0 : COUNT])
        CHECK(devicePointerIn(&holder.values) == (uintptr_t)acc_deviceptr(second));
    }
#pragma acc exit data delete (holder, second[0 : COUNT])
    CHECK(!acc_is_present(&holder, 1) && !acc_is_present(first, 1) && !acc_is_present(second, 1));
    free(first);
    free(second);
}

static void eachItemOfAnExitIsCountedOnce(void)
{
    int twice[COUNT] = {0}, once[COUNT] = {0};
#pragma acc enter data copyin(twice, once)
#pragma acc enter data copyin(twice)
#pragma acc enter data copyin(twice, once)
    for (int left = 2; left >= 0; left--) {
#pragma acc exit data delete (twice, once)
        CHECK(acc_is_present(twice, 1) == (left > 0) && acc_is_present(once, 1) == (left > 1));
    }
#pragma acc enter data copyin(twice, once)
#pragma acc enter data copyin(once)
#pragma acc exit data delete (twice, once)
    CHECK(!acc_is_present(twice, 1) && acc_is_present(once, 1));
#pragma acc exit data delete (once)
}

static void deviceAddressesGoBothWays(void)
{
    int *values = newRising(COUNT, 0), *device = NULL, absent[2], *unchanged = absent;
#pragma acc data copy(values[0 : COUNT])
    {
#pragma acc host_data use_device(values)
        device = values;
#pragma acc host_data use_device(unchanged) if_present
        CHECK(unchanged == absent);
        CHECK(device != values && acc_hostptr(device + 3) == values + 3 && !acc_hostptr(values));
        for (int round = 0; round < 2; round++) {
#pragma acc parallel loop deviceptr(device)
            for (int i = 0; i < COUNT; i++)
                device[i]++;
        }
    }
    CHECK(isRising(values, COUNT, 2));

    size_t room = acc_get_property(0, acc_device_current, acc_property_free_memory);
    device = acc_malloc(COUNT * sizeof *device);
    CHECK(acc_get_property(0, acc_device_current, acc_property_free_memory) <= room - COUNT * sizeof *device);
    acc_memcpy_to_device(device, values, COUNT * sizeof *device);
    acc_map_data(values, device, COUNT * sizeof *device);
#pragma acc serial copy(values[0 : COUNT])
    values[0] += 5;
    CHECK_EQUAL(values[0], 2);
    acc_update_self(values, sizeof *values);
    CHECK_EQUAL(values[0], 7);
    acc_unmap_data(values);
    CHECK(!acc_is_present(values, 1));
    acc_free(device);
    free(values);
}

static int sumOfDeclared(int first)
{
    int table[4] = {first, 1, 1, 1}, sum = 0;
#pragma acc declare copyin(table)
#pragma acc serial present(table) copy(sum)
    sum = table[0] + table[1];
    return sum;
}

static void theHostCanBeChosen(void)
{
    int value = 0, where = -1;
#pragma acc serial copyin(value) copyout(where) if (where > 0)
    value = 1;
    CHECK_EQUAL(value, 1);
    acc_set_device_type(acc_device_host);
#pragma acc serial copyin(value)
    value = 2;
    CHECK(value == 2 && acc_get_device_type() == acc_device_host && acc_deviceptr(&value) == &value);
    acc_set_device_num(acc_get_num_devices(acc_device_nvidia) + 1, acc_device_nvidia);
    acc_copyin(&value, sizeof value);
    CHECK_EQUAL(acc_get_device_type(), acc_device_nvidia);
    CHECK(omp_target_is_present(&value, 1) && !omp_target_is_present(&value, 0));
#pragma acc serial copyout(where)
    where = acc_on_device(acc_device_not_host);
    CHECK(where == 1 && acc_on_device(acc_device_host));
    acc_shutdown(acc_device_default);
    CHECK(!acc_is_present(&value, sizeof value));
    acc_set_device_num(-1, acc_device_default);
    CHECK_EQUAL(acc_get_device_num(acc_device_default), 0);
}

/* Last, because the compiler leaves the variable mapped. */
static void aDeclaredLocalIsNeverStale(void)
{
    CHECK_EQUAL(sumOfDeclared(1), 2);
    CHECK_EQUAL(sumOfDeclared(5), 6);
}

int main(int argc, char **argv)
{
    beginGccChecks(argc, argv);
    RUN(clausesCopyWhatTheySay);
    RUN(presentDataStaysOnTheDevice);
    RUN(theTwoCountsAreApart);
    RUN(aDataRegionKeepsWhatWasPresent);
    if (HAS_BOTH_LANGUAGES)
        RUN(threadsShareADataRegionsEntry);
    RUN(eachMemberHasItsOwnCount);
    RUN(noCreateFallsBackOnTheHost);
    RUN(attachmentsAreCounted);
    RUN(aDataRegionCountsPointersThatAreAttachedAlready);
    RUN(eachItemOfAnExitIsCountedOnce);
    RUN(deviceAddressesGoBothWays);
    RUN(theHostCanBeChosen);
    RUN(aDeclaredLocalIsNeverStale);
    return endChecks();
}
