/* Correct programs that ask a lot of the operating system, or of the checker's capacity. */
#include "cases.h"

#include <dirent.h>
#include <fcntl.h>
#include <omp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SCRATCH_BYTES = 64 * 1024 };

static void scribble(char *bytes)
{
#pragma omp target map(to : bytes[0 : SCRATCH_BYTES])
    for (int i = 0; i < SCRATCH_BYTES; i++)
        bytes[i] += 1;
}

/* A kernel has changed all of it and nothing has come back, so the checker has closed its pages. */
static void *usedScratch(void)
{
    char *bytes = calloc(SCRATCH_BYTES, 1);
    scribble(bytes);
    return bytes;
}

static void reuseScratch(void)
{
    char *bytes = usedScratch();
    for (volatile char *byte = bytes; byte < bytes + SCRATCH_BYTES; byte += 512)
        *byte = 1;
    free(bytes);
}

static void *reuseScratchOnThread(void *unused)
{
    reuseScratch();
    return unused;
}

static sigset_t allSignals(void)
{
    sigset_t all;
    sigfillset(&all);
    return all;
}

CASE(blocksAllSignals)
{
    sigset_t all = allSignals(), before, now;
    sigprocmask(SIG_BLOCK, &all, &before);
    reuseScratch();
    sigprocmask(SIG_SETMASK, &before, &now);
    EXPECT(sigismember(&now, SIGSEGV) && sigismember(&now, SIGTRAP) && sigismember(&now, SIGINT));
    sigprocmask(SIG_BLOCK, NULL, &now);
    EXPECT(!sigismember(&now, SIGSEGV));
}

CASE(threadStartsWithSignalsBlocked)
{
    sigset_t all = allSignals();
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    EXPECT(pthread_create(&thread, &attributes, reuseScratchOnThread, NULL) == 0);
    pthread_join(thread, NULL);
}

static char *volatile handlersScratch;

static void noteSignal(int number)
{
    handlersScratch[5000] = (char)number;
}

CASE(handlerBlocksAllSignals)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = noteSignal, .sa_mask = allSignals()}, NULL);
    handlersScratch = usedScratch();
    raise(SIGUSR1);
    EXPECT(handlersScratch[5000] == SIGUSR1);
}

CASE(waitsForOneSignal)
{
    sigset_t mask = allSignals();
    signal(SIGUSR1, noteSignal);
    sigprocmask(SIG_BLOCK, &mask, NULL);
    raise(SIGUSR1);
    handlersScratch = usedScratch();
    sigdelset(&mask, SIGUSR1);
    sigsuspend(&mask);
    EXPECT(handlersScratch[5000] == SIGUSR1);
}

CASE(scratchAsSignalStack)
{
    handlersScratch = calloc(SCRATCH_BYTES, 1);
    EXPECT(sigaltstack(&(stack_t){.ss_sp = usedScratch(), .ss_size = SCRATCH_BYTES}, NULL) == 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = noteSignal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    EXPECT(handlersScratch[5000] == SIGUSR1);
}

CASE(ignoresChildren)
{
    signal(SIGCHLD, SIG_IGN);
    reuseScratch();
}

CASE(closesAllDescriptors)
{
    reuseScratch();
    closefrom(3);
    int ends[2];
    EXPECT(pipe(ends) == 0);
    reuseScratch();
    EXPECT(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 0) == 0);
}

CASE(closesStandardDescriptors)
{
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
#pragma omp target
    printf("%d goes nowhere\n", n);
    reuseScratch();
    EXPECT(open("/dev/null", O_RDONLY) == STDIN_FILENO);
}

CASE(limitsFileSize)
{
    EXPECT(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4 << 20, 4 << 20}) == 0);
    reuseScratch();
}

CASE(changesDirectoryAndEnvironment)
{
    reuseScratch();
    EXPECT(chdir("/") == 0 && clearenv() == 0);
    reuseScratch();
}

CASE(keepsTheLoadersError)
{
    char *scratch = usedScratch();
    EXPECT(!dlsym(RTLD_DEFAULT, "noSuchFunction"));
    EXPECT(getcwd(scratch, 4096) && access("/", F_OK) == 0);
    EXPECT(strstr(dlerror(), "noSuchFunction"));
}

CASE(scratchAsPath)
{
    EXPECT(getcwd(usedScratch(), 4096)[0] == '/');
    EXPECT(readlink("/proc/self/exe", (char *)usedScratch() + 4090, 4096) > 6);
    EXPECT(strcmp(realpath("/proc/..", usedScratch()), "/") == 0);
}

CASE(scratchAsStreamBuffer)
{
    FILE *stream = fopen("/proc/self/status", "r");
    char line[64];
    EXPECT(setvbuf(stream, usedScratch(), _IOFBF, SCRATCH_BYTES) == 0);
    EXPECT(fgets(line, sizeof line, stream) && strncmp(line, "Name:", 5) == 0);
    fclose(stream);
}

CASE(streamBufferBesideAnArray)
{
    struct {
        char buffer[5000];
        double values[2000];
    } *s = calloc(1, sizeof *s);
    FILE *stream = fopen("/dev/zero", "r");
    EXPECT(setvbuf(stream, s->buffer, _IOFBF, sizeof s->buffer) == 0);
#pragma omp target data map(tofrom : s[0 : 1])
    {
#pragma omp target
        for (int i = 0; i < 2000; i++)
            s->values[i] = n;
        EXPECT(getc(stream) == 0);
    }
    fclose(stream);
}

CASE(scratchAsSystemsAnswer)
{
    struct stat *facts = usedScratch();
    EXPECT(stat("/", facts) == 0 && S_ISDIR(facts->st_mode));
    struct utsname *names = usedScratch();
    EXPECT(uname(names) == 0 && strcmp(names->sysname, "Linux") == 0);
    EXPECT(getrusage(RUSAGE_SELF, usedScratch()) == 0);
    EXPECT(pipe(usedScratch()) == 0);
    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, usedScratch()) == 0);
    EXPECT(sched_getaffinity(0, sizeof(cpu_set_t), usedScratch()) == 0);
    EXPECT(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, usedScratch()) == 0);
    EXPECT(getdents64(open("/", O_RDONLY), usedScratch(), SCRATCH_BYTES) > 0);
}

CASE(pathInsideAMappedStruct)
{
    struct {
        double before[1000];
        char path[16];
        double after[1000];
    } *s = calloc(1, sizeof *s);
    strcpy(s->path, "/dev/null");
#pragma omp target data map(tofrom : s[0 : 1])
    {
#pragma omp target
        for (int i = 0; i < 1000; i++)
            s->before[i] = s->after[i] = n;
        FILE *stream = fopen(s->path, "r");
        EXPECT(stream && fclose(stream) == 0);
    }
}

CASE(runsACommand)
{
    int *status = usedScratch();
    pid_t child = fork();
    if (child == 0)
        execl("/bin/sh", "sh", "-c", "exit 4", NULL);
    EXPECT(waitpid(child, status, 0) == child && WEXITSTATUS(*status) == 4);
    reuseScratch();
}

/* The checker lays out blocks differently once there are thousands. */
CASE(manySmallMappings)
{
    int count = 20000, **rows = (int **)malloc(count * sizeof *rows);
#pragma omp target enter data map(alloc : rows[0 : count])
    for (int i = 0; i < count; i++) {
        rows[i] = calloc(1 + i % 99, sizeof(int));
#pragma omp target enter data map(to : rows[i][0 : 1 + i % 99])
    }
    for (int i = 0; i < count; i += 7) {
        int *row = rows[i];
#pragma omp target
        row[i % 99] = i;
    }
    for (int i = 0; i < count; i++) {
#pragma omp target exit data map(from : rows[i][0 : 1 + i % 99])
        EXPECT(rows[i][i % 99] == (i % 7 ? 0 : i));
        free(rows[i]);
    }
#pragma omp target exit data map(release : rows[0 : count])
}

static int countOnes(const int *marks, int count)
{
    int ones = 0;
#pragma omp target map(tofrom : ones)
    for (int i = 0; i < count; i++)
        ones += marks[i];
    return ones;
}

CASE(oneThreadForEachElement)
{
    int *marks = malloc(1024 * sizeof *marks);
#pragma omp target data map(alloc : marks[0 : 1024])
    {
#pragma omp target teams num_teams(8) thread_limit(128)
#pragma omp parallel
        marks[omp_get_team_num() * 128 + omp_get_thread_num()] = 1;
        EXPECT(countOnes(marks, 1024) == 1024);
    }
}

CASE(oneTeamForEachBlock)
{
    int *marks = malloc(256 * sizeof *marks);
#pragma omp target data map(alloc : marks[0 : 256])
    {
#pragma omp target teams distribute thread_limit(64)
        for (int block = 0; block < 4; block++) {
#pragma omp parallel num_threads(64)
            marks[block * 64 + omp_get_thread_num()] = 1;
        }
        EXPECT(countOnes(marks, 256) == 256);
    }
}

CASE(teamsFromTheHostsSettings)
{
    int *marks = malloc(200 * sizeof *marks);
    omp_set_num_teams(5);
    omp_set_teams_thread_limit(2);
#pragma omp target data map(alloc : marks[0 : 10])
    {
#pragma omp target teams
#pragma omp parallel
        marks[omp_get_team_num() * 2 + omp_get_thread_num()] = omp_get_num_teams() == 5 && omp_get_num_threads() == 2;
        EXPECT(countOnes(marks, 10) == 10);
    }
}

CASE(limitOnTargetItself)
{
    int threads = 0;
#pragma omp target thread_limit(48) map(tofrom : threads)
#pragma omp parallel
#pragma omp atomic
    threads++;
    EXPECT(threads == 48);
}
