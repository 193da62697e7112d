/* Constructs under the tracing tool of tracer.h. Each case needs a process of its own. */
#include "tracer.h"

#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SMALL = 100, LARGE = 1 << 18, REGIONS = 64 };
static int first[REGIONS][SMALL], second[REGIONS][SMALL], large[LARGE];

#define REGION_STORY "[aattkffdd]"

static void runRegion(void)
{
#pragma omp target map(tofrom : first[0], second[0])
    first[0][0] += second[0][0] + 1;
}

static char letterOf(const Record *record)
{
    if (isTarget(record))
        return record->record.target.endpoint == ompt_scope_begin ? '[' : ']';
    return isKernel(record) ? 'k' : isOperation(record) ? " atfd+-"[record->record.target_data_op.optype] : 'm';
}

/* The records so far are `story`, so many times over. It forgets them. Within a construct, no two overlap. */
static void expectRecords(const char *story, int times)
{
    int length = (int)strlen(story);
    CHECK_EQUAL(recordCount, length * times);
    for (int at = 0; at < recordCount; at++) {
        CHECK_EQUAL(letterOf(&records[at]), story[at % length]);
        CHECK(at % length == 0 || endOf(&records[at - 1]) <= records[at].time);
    }
    recordCount = 0;
}

static void flushAndExpect(const char *story, int times)
{
    CHECK(flush_trace(devices[0]));
    CHECK_EQUAL(buffersOut, 0);
    expectRecords(story, times);
}

static void runNowaitRegions(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int at = 0; at < REGIONS; at++) {
#pragma omp target nowait map(tofrom : first[at], second[at])
        first[at][0] = second[at][0] + 1;
    }
    for (int at = 0; at < REGIONS; at++)
        CHECK_EQUAL(first[at][0], 1);
}

/* The tool's callbacks do the checking in these two. */
static void nowaitPairsStayOnOneThread(void)
{
#pragma omp target enter data map(to : first)
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int at = 0; at < REGIONS; at++) {
#pragma omp target nowait
        first[at][0] = 1;
    }
#pragma omp target exit data map(from : first)
    CHECK(first[REGIONS - 1][0] == 1 && lastId > REGIONS && !openTarget && !openStep);
}

static void copyBlocks(void *block)
{
    size_t volume[] = {2, 2, 2}, origin[] = {0, 0, 0}, extents[] = {4, 4, 4};
    CHECK(!omp_target_memcpy_rect(block, large, 4, 3, volume, origin, origin, extents, extents, 0,
                                  omp_get_initial_device()));
}

static void operationsDoNotOverlap(void)
{
    runRegion();
    void *block = omp_target_alloc(256, 0);
    copyBlocks(block);
    omp_target_free(block, 0);
    CHECK(lastId > 10 && !openTarget && !openStep);
}

static void recordsTellTheStory(void)
{
    startTracing(devices[0]);
    ompt_device_time_t before = get_device_time(devices[0]);
#pragma omp target enter data map(to : large)
    runRegion();
#pragma omp target update from(large[0 : 8 : 2])
#pragma omp target update to(large[8 : 8])
#pragma omp target exit data map(from : large)
    char *block = omp_target_alloc(512, 0);
    CHECK(!omp_target_memcpy(block, large, 256, 0, 0, 0, omp_get_initial_device()));
    CHECK(!omp_target_memcpy(block, block, 256, 256, 0, 0, 0));
    copyBlocks(block);
    CHECK(!omp_target_associate_ptr(large, block, 256, 0, 0) && !omp_target_disassociate_ptr(large, 0));
    omp_target_free(block, 0);
    CHECK(flush_trace(devices[0]));
    CHECK(before <= records[0].time && endOf(&records[recordCount - 1]) <= get_device_time(devices[0]));
    CHECK(endOf(&records[2]) > records[2].time);
    for (int at = 0; at < recordCount; at++)
        CHECK(isEmi || !isKernel(&records[at]) || records[at].record.target_kernel.host_op_id == plainKernelId);
    expectRecords("[at]" REGION_STORY "[f][t][fd]atftt+-d", 1);
}

static void threadsKeepTheirRecordsTogether(void)
{
    startTracing(NULL);
    runNowaitRegions();
    CHECK(flush_trace(NULL));
    CHECK_EQUAL(records[0].record.target.kind, ompt_target_nowait);
    expectRecords(REGION_STORY, REGIONS);
}

static double spinOnDevice(double seconds)
{
    double spent = 0;
#pragma omp target map(tofrom : spent, large)
    for (double begin = omp_get_wtime(); spent < seconds;)
        spent = omp_get_wtime() - begin;
    return spent;
}

/* No bound here depends on the machine's speed. */
static void kernelsHaveTheirTimes(void)
{
    enum { KERNEL = 5 };
    startTracing(devices[0]);
    double tolerance = 2e-4;
    double before = omp_get_wtime();
    double spent = spinOnDevice(0.02);
    double after = omp_get_wtime();
    flushAndExpect(REGION_STORY, 1);
    double begin = translate_time(devices[0], records[KERNEL].time);
    double end = translate_time(devices[0], endOf(&records[KERNEL]));
    CHECK(before - tolerance < begin && end < after + tolerance && end - begin > spent - tolerance);
    time_t earlier = time(NULL);
    time_t seconds = (time_t)(get_device_time(devices[0]) / 1000000000);
    CHECK(earlier - 1 <= seconds && seconds <= time(NULL) + 1);
}

static void kernelsHaveTheirTeams(void)
{
    startTracing(devices[0]);
    int teams = 0;
#pragma omp target teams num_teams(3)
    {
    }
#pragma omp target teams map(tofrom : teams)
    if (omp_get_team_num() == 0)
        teams = omp_get_num_teams();
    flushAndExpect("[k][atkfd]", 1);
    CHECK_EQUAL(records[1].record.target_kernel.requested_num_teams, 3);
    CHECK_EQUAL(records[1].record.target_kernel.granted_num_teams, 3);
    CHECK(get_device_num_procs(devices[0]) > 0);
    printf("granted %u, ran %d\n", records[6].record.target_kernel.granted_num_teams, teams);
}

static void manyShortRegions(void)
{
    enum { COUNT = 500 };
    startTracing(devices[0]);
    for (int at = 0; at < COUNT; at++)
        runRegion();
    flushAndExpect(REGION_STORY, COUNT);
    for (int at = 0; at < COUNT; at++) {
        const Record *kernel = &records[at * strlen(REGION_STORY) + strcspn(REGION_STORY, "k")];
        CHECK(endOf(kernel) > kernel->time);
    }
}

static void pauseAndStop(void)
{
    startTracing(devices[0]);
    runRegion();
    CHECK(pause_trace(devices[0], 1) && pause_trace(devices[0], 1));
    runRegion();
    flushAndExpect(REGION_STORY, 1);
    CHECK(pause_trace(devices[0], 0));
    runRegion();
    CHECK(stop_trace(devices[0]) && buffersOut == 0);
    expectRecords(REGION_STORY, 1);
    runRegion();
    CHECK(!pause_trace(devices[0], 1) && !start_trace(devices[0], NULL, NULL));
    flushAndExpect("", 0);
    startTracing(devices[0]);
    runRegion();
    flushAndExpect(REGION_STORY, 1);
}

static void onlyChosenRecords(void)
{
    startTracing(devices[0]);
    CHECK(!lookUp("ompt_set_callback") && !get_record_abstract(records));
    CHECK_EQUAL(set_trace_native(devices[0], 1, ompt_native_kernel_execution), ompt_set_never);
    CHECK_EQUAL(set_trace_ompt(devices[0], 1, ompt_callback_parallel_begin), ompt_set_never);
    CHECK_EQUAL(set_trace_ompt(devices[0], 0, ompt_callback_target_data_op_emi), ompt_set_always);
    runRegion();
    flushAndExpect("[k]", 1);
    set_trace_ompt(devices[0], 0, 0);
    set_trace_ompt(devices[0], 1, ompt_callback_target_submit_emi);
    runRegion();
    flushAndExpect("k", 1);
}

static void mapsLieInTheBuffer(void)
{
    startTracing(devices[0]);
    CHECK_EQUAL(set_trace_ompt(devices[0], 1, ompt_callback_target_map_emi), ompt_set_always);
    runRegion();
    flushAndExpect("[aamttkffdd]", 1);
    bufferBytes = sizeof(Record) + 32; /* room for one item */
    runRegion();
    flushAndExpect("[aammttkffdd]", 1);
    CHECK(mappedItems == 4 && mappedBytes == 4 * sizeof first[0]);
}

static void toolMayRefuseBuffers(void)
{
    startTracing(devices[0]);
    for (bufferBytes = 0; bufferBytes < sizeof(Record); bufferBytes += sizeof(Record) / 2) {
        runRegion();
        flushAndExpect("", 0);
    }
    runRegion();
    flushAndExpect("", 0);
    startTracing(devices[0]);
    runRegion();
    flushAndExpect(REGION_STORY, 1);
}

static void flushInLastCallback(void)
{
    startTracing(devices[0]);
    bufferBytes = 100 * sizeof(Record);
    flushesAtEnd = true;
    runRegion();
    expectRecords("[aattkffdd", 1);
    flushAndExpect("]", 1);
}

static void devicesAreTracedApart(void)
{
    void *here = omp_target_alloc(64, 0), *there = omp_target_alloc(64, 1);
    startTracing(devices[1]);
    runRegion();
    CHECK(!omp_target_memcpy(here, there, 64, 0, 0, 0, 1));
    omp_set_default_device(1);
    runRegion();
    CHECK(stop_trace(devices[1]));
    expectRecords("f" REGION_STORY, 1);
}

static void childHasOnlyItsOwnRecords(void)
{
    startTracing(devices[0]);
    bufferBytes = 100 * sizeof(Record);
    runRegion();
    pid_t child = fork();
    if (child == 0)
        runRegion();
    flushAndExpect(REGION_STORY, 1);
    if (child == 0)
        _exit(0);
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void recordsComeBeforeFinalize(void)
{
    startTracing(devices[0]);
    expectsRecordsAtExit = true;
    runRegion();
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    beginChecks(argc, argv);
    RUN(nowaitPairsStayOnOneThread);
    RUN(operationsDoNotOverlap);
    RUN(recordsTellTheStory);
    RUN(threadsKeepTheirRecordsTogether);
    RUN(kernelsHaveTheirTimes);
    RUN(kernelsHaveTheirTeams);
    RUN(manyShortRegions);
    RUN(pauseAndStop);
    RUN(onlyChosenRecords);
    RUN(mapsLieInTheBuffer);
    RUN(toolMayRefuseBuffers);
    RUN(flushInLastCallback);
    RUN(devicesAreTracedApart);
    RUN(childHasOnlyItsOwnRecords);
    RUN(recordsComeBeforeFinalize);
    return endChecks();
}
