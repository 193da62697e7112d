/* The main function of every benchmark program: times its workloads, alone or in turns that the driver hands out. */
#include "workload.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { MAX_WORKLOADS = 128, PAGE_BYTES = 4096 };

/* Long enough to hide the clock, and short enough that most samples escape being preempted. */
static const double sampleSeconds = 250e-6;

typedef struct {
    const Workload *workload;
    long count; /* repetitions per sample */
    long runs;  /* repetitions so far */
} Timing;

static const Workload *known[MAX_WORKLOADS];
static size_t knownCount;

void addWorkloads(const Workload *workloads, size_t count)
{
    CHECK(knownCount + count <= MAX_WORKLOADS);
    for (size_t i = 0; i < count; i++)
        known[knownCount++] = &workloads[i];
}

static _Noreturn void quit(void)
{
    fflush(stdout);
    _Exit(EXIT_FAILURE);
}

bool isOnStandIn(void)
{
    static enum { UNKNOWN, NO, YES } answer;
    if (answer == UNKNOWN) {
        void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
        answer = driver && dlsym(driver, "isPacedStandIn") ? YES : NO;
    }
    return answer == YES;
}

void reportWrong(const char *condition, const char *file, int line)
{
    printf("\nwrong %s:%d: %s\n", file, line, condition);
    quit();
}

void reportAbsent(const char *feature)
{
    printf("\nabsent %s\n", feature);
    quit();
}

void *allocateTouched(size_t bytes)
{
    void *memory = NULL;
    CHECK(posix_memalign(&memory, PAGE_BYTES, bytes) == 0);
    return memset(memory, 0, bytes);
}

double residentBytes(void)
{
    char line[128];
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(line, sizeof line, file))
        reportAbsent("/proc/self/statm");
    fclose(file);
    char *resident = NULL;
    (void)strtol(line, &resident, 10);
    return strtod(resident, NULL) * getpagesize();
}

char *siblingPath(const char *name)
{
    char *program = strdup(program_invocation_name);
    char *path = NULL;
    CHECK(program && asprintf(&path, "%s/%s", dirname(program), name) > 0);
    free(program);
    return path;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static const Workload *findWorkload(const char *name)
{
    for (size_t i = 0; i < knownCount; i++)
        if (strcmp(known[i]->name, name) == 0)
            return known[i];
    reportAbsent(name);
}

static Timing startTiming(const char *name)
{
    const Workload *workload = findWorkload(name);
    if (workload->start)
        workload->start(workload->size);
    workload->run(1); /* first use loads the kernel and fills pools */
    return (Timing){workload, workload->leastCount ? workload->leastCount : 1, 1};
}

/* Nanoseconds per unit, from the first batch of repetitions that lasts long enough. */
static double takeSample(Timing *timing)
{
    const Workload *workload = timing->workload;
    for (;; timing->count *= 2) {
        double begin = now();
        workload->run(timing->count);
        double seconds = now() - begin;
        timing->runs += timing->count;
        if (workload->figure)
            return workload->figure();
        if (seconds >= sampleSeconds)
            return seconds * 1e9 / (double)(timing->count * (workload->units ? workload->units : 1));
    }
}

static void finishTiming(const Timing *timing)
{
    if (timing->workload->finish)
        timing->workload->finish(timing->runs);
}

static void printSamples(Timing *timing, double seconds)
{
    double end = now() + seconds;
    printf("samples");
    do
        printf(" %.6g", takeSample(timing));
    while (now() < end && !timing->workload->figure);
    printf("\n");
}

/* Answers "start NAME", "turn SECONDS" and "finish" with a line each. */
static void serveDriver(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* between turns this process is stopped, and would not see its input end */
    Timing timing = {0};
    char line[256];
    while (fgets(line, sizeof line, stdin)) {
        char *argument = line;
        const char *command = strsep(&argument, " \n");
        if (strcmp(command, "start") == 0) {
            timing = startTiming(strsep(&argument, "\n"));
            printf("started ");
            printRuntime();
        } else if (timing.workload && strcmp(command, "turn") == 0) {
            printSamples(&timing, strtod(argument, NULL));
        } else {
            CHECK(timing.workload && strcmp(command, "finish") == 0);
            finishTiming(&timing);
            printf("finished\n");
        }
        fflush(stdout);
    }
}

static void runAlone(const char *name, double seconds)
{
    Timing timing = startTiming(name);
    double end = now() + seconds;
    double best = takeSample(&timing);
    while (now() < end) {
        double sample = takeSample(&timing);
        best = sample < best ? sample : best;
    }
    finishTiming(&timing);
    printf("%s: %.1f %s at best, on ", name, best, timing.workload->figure ? "B" : "ns");
    printRuntime();
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fprintf(stderr, "usage: %s WORKLOAD [SECONDS]\nworkloads:\n", argv[0]);
        for (size_t i = 0; i < knownCount; i++)
            fprintf(stderr, "  %s\n", known[i]->name);
        return 2;
    }
    if (strcmp(argv[1], "--serve") == 0)
        serveDriver();
    else
        runAlone(argv[1], argc > 2 ? strtod(argv[2], NULL) : 1);
    return 0;
}
