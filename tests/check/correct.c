/* Correct programs that look like bugs. Each checks its own results, and `ferry check` must stay silent. */
#include "cases.h"

#include <malloc.h>
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#pragma omp declare target
double weights[9] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
const char *label = "label";
#pragma omp end declare target

static double *makeArray(int n, double value)
{
    double *array = malloc(n * sizeof *array);
    for (int i = 0; i < n; i++)
        array[i] = value;
    return array;
}

static double sumOf(const double *array, int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += array[i];
    return sum;
}

static void addOne(double *a, int n)
{
#pragma omp target teams distribute parallel for map(tofrom : a[0 : n])
    for (int i = 0; i < n; i++)
        a[i] += 1;
}

CASE(scratchArray)
{
    double *a = makeArray(n, 1), *scratch = makeArray(n, 0);
    for (int round = 0; round < 2; round++) {
#pragma omp target data map(tofrom : a[0 : n]) map(alloc : scratch[0 : n])
        {
#pragma omp target teams distribute parallel for
            for (int i = 0; i < n; i++)
                scratch[i] = 2 * a[i];
#pragma omp target teams distribute parallel for
            for (int i = 0; i < n; i++)
                a[i] = scratch[n - 1 - i];
        }
    }
    EXPECT(sumOf(a, n) == 4.0 * n);
    /* The host's own use of it, with the values that it had before. */
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        scratch[i] = 0;
    EXPECT(sumOf(scratch, n) == 0);
    free(a);
    free(scratch);
}

CASE(haloUpdates)
{
    double *a = makeArray(n + 2, 0);
#pragma omp target data map(tofrom : a[0 : n + 2])
    for (int step = 1; step <= 3; step++) {
#pragma omp target teams distribute parallel for
        for (int i = 1; i <= n; i++)
            a[i] += 1 + a[0] - a[n + 1];
#pragma omp target update from(a[1 : 1])
#pragma omp target update from(a[n : 1])
        a[0] = a[n];
        a[n + 1] = a[1];
#pragma omp target update to(a[0 : 1])
#pragma omp target update to(a[n + 1 : 1])
    }
    EXPECT(sumOf(a, n + 2) == 3.0 * (n + 2));
    free(a);
}

CASE(hostWorksOnTheOtherHalf)
{
    double *a = makeArray(2 * n, 1);
#pragma omp target data map(to : a[0 : 2 * n])
    {
        for (int i = n; i < 2 * n; i++)
            a[i] = 2;
        addOne(a, n);
        EXPECT(sumOf(a + n, n) == 2.0 * n);
#pragma omp target update from(a[0 : n])
    }
    EXPECT(sumOf(a, 2 * n) == 4.0 * n);
    free(a);
}

CASE(hostChangeUndoneOrOverwritten)
{
    double *a = makeArray(n, 1), *b = makeArray(n, 1);
#pragma omp target data map(tofrom : a[0 : n], b[0 : n])
    {
        a[0] = b[0] = 7;
#pragma omp target
        b[0] = 1;
        a[0] = 1;
        addOne(a, n);
        addOne(b, n);
    }
    EXPECT(sumOf(a, n) + sumOf(b, n) == 4.0 * n);
    free(a);
    free(b);
}

CASE(partlyMappedStruct)
{
    struct {
        int before, count;
        double between[3], *values;
        char *after;
    } s = {1, n, {0}, makeArray(n, 1), NULL};
#pragma omp target data map(to : s.count, s.values)
    {
        s.before = 2;
        s.between[1] = 3;
#pragma omp target map(to : s.count) map(tofrom : s.values[0 : n])
        for (int i = 0; i < s.count; i++)
            s.values[i] += 1;
    }
    EXPECT(sumOf(s.values, n) == 2.0 * n && s.between[1] == 3);
    free(s.values);
}

CASE(deepCopyByHand)
{
    struct {
        double *values;
    } s = {makeArray(n, 1)};
    double *values = s.values;
#pragma omp target data map(to : s) map(tofrom : values[0 : n])
    {
#pragma omp target
        s.values = values;
#pragma omp target
        s.values[n - 1] = 2;
    }
    EXPECT(sumOf(*(double *volatile *)&s.values, n) == n + 1);
    free(values);
}

int whereAmI(void)
{
    return omp_is_initial_device();
}
#pragma omp declare target to(whereAmI) indirect

CASE(indirectCall)
{
    int (*volatile function)(void) = whereAmI;
    int isOnHost = n;
#pragma omp target map(from : isOnHost) firstprivate(function)
    isOnHost = function();
    EXPECT(!isOnHost);
}

CASE(paddedStructs)
{
    typedef struct {
        char tag;
        double value;
    } Padded;
    Padded *a = malloc(n * sizeof *a), *b = malloc(n * sizeof *b);
#pragma omp target data map(alloc : a[0 : n]) map(from : b[0 : n])
    {
#pragma omp target
        for (int i = 0; i < n; i++)
            a[i].tag = (char)i, a[i].value = i;
#pragma omp target
        for (int i = 0; i < n; i++)
            b[n - 1 - i] = a[i];
    }
    volatile Padded first = b[0];
    EXPECT(first.value == n - 1);
    free(a);
    free(b);
}

static __attribute__((noinline)) int useStackScratch(int n)
{
    int scratch[9] = {0}, kept[9], result = 0;
#pragma omp target map(to : scratch) map(from : kept, result)
    {
        for (int i = 0; i < 9; i++)
            scratch[i] = kept[i] = i + n;
        result = scratch[n % 9];
    }
    return result - kept[n % 9];
}

CASE(stackArrays)
{
    char text[64];
    EXPECT(useStackScratch(n) == 0);
    EXPECT(snprintf(text, sizeof text, "%g %s", 1.5, "over the dead frame") == 23);
}

CASE(systemCalls)
{
    size_t size = n * sizeof(double);
    double *a = makeArray(n, 1);
    FILE *stream = tmpfile();
    int file = fileno(stream);
#pragma omp target data map(to : a[0 : n])
    {
        addOne(a, n);
#pragma omp target update from(a[0 : n])
        EXPECT(write(file, a, size) == (ssize_t)size);
    }
    for (int way = 0; way < 4; way++) {
#pragma omp target data map(tofrom : a[0 : n])
        {
            addOne(a, n);
            fseek(stream, 0, SEEK_SET);
            lseek(file, 0, SEEK_SET);
            EXPECT((way == 0   ? (size_t)read(file, a, size)
                    : way == 1 ? (size_t)readv(file, &(struct iovec){a, size}, 1)
                    : way == 2 ? (size_t)syscall(SYS_read, file, a, size)
                               : fread(a, 1, size, stream)) == size);
            EXPECT(sumOf(a, n) == 2.0 * n);
#pragma omp target update to(a[0 : n])
        }
    }
    fclose(stream);
    free(a);
}

CASE(currentPartOfStalePage)
{
    char *text = calloc(n + 2, 1);
    FILE *stream = tmpfile();
    for (int way = 0; way < 3; way++) {
        memset(text, '-', n + 2);
#pragma omp target data map(to : text[0 : n + 2])
        {
#pragma omp target
            for (int i = 0; i < n + 2; i++)
                text[i] = i == n ? '\0' : 'x';
#pragma omp target update from(text[0 : n + 1])
            int count = 0;
#pragma omp parallel for reduction(+ : count) num_threads(3)
            for (int i = 0; i < n; i++)
                count += text[i] == 'x';
            EXPECT(count == n);
            EXPECT(way == 0   ? write(fileno(stream), text, n) == n
                   : way == 1 ? syscall(SYS_write, fileno(stream), text, n) == n
                              : fwrite(text, n, 1, stream) == 1);
        }
    }
    fclose(stream);
    free(text);
}

CASE(threadsOverwriteWhatIsLeft)
{
    double *a = makeArray(n, 1), sum = 0;
#pragma omp target data map(to : a[0 : n])
    {
        addOne(a, n);
#pragma omp target update from(a[0 : n - 4])
    }
#pragma omp parallel for reduction(+ : sum) num_threads(3) schedule(static, 1)
    for (int i = 0; i < n; i++)
        sum += i < n - 4 ? a[i] : (a[i] = 1);
    EXPECT(sum == 2.0 * n - 4 && sumOf(a, n) == sum);
    free(a);
}

CASE(fileNamesBesideAnArray)
{
    struct {
        char first[8];
        double values[2000];
        char last[8];
    } *s = calloc(1, sizeof *s);
    s->first[0] = s->last[0] = '/';
#pragma omp target data map(tofrom : s[0 : 1])
    {
#pragma omp target
        for (int i = 0; i < 2000; i++)
            s->values[i] = n;
        EXPECT(access(s->first, F_OK) == 0 && access(s->last, F_OK) == 0);
    }
    free(s);
}

CASE(resizedBlocks)
{
    const int lengths[] = {n, 600, 5, 70000, 513, 512, 511, n};
    double *a = NULL;
    for (int at = 0, length = 0; at < 8; length = lengths[at++]) {
        double *resized = realloc(a, lengths[at] * sizeof *a);
        EXPECT(resized && malloc_usable_size(resized) >= lengths[at] * sizeof *a);
        a = resized;
        for (int i = 0; i < lengths[at]; i++) {
            EXPECT(i >= length || a[i] == i + at);
            a[i] = i + at;
        }
        addOne(a, lengths[at]);
    }
    void *volatile tooLarge = realloc(a, PTRDIFF_MAX);
    EXPECT(!tooLarge);
    free(a);
}

CASE(libraryCallsInKernels)
{
    char *text = malloc(n);
    double result;
    int exponent;
    memset(text, 'x', n - 1);
    text[n - 1] = '\0';
    printf("host ");
#pragma omp target map(to : text[0 : n]) map(from : result, exponent)
    {
        char *copy = malloc(n);
        memcpy(copy, text, n);
        printf("%.3s %s %d ", text, label, strlen(text) == strlen(copy));
        free(copy);
        frexp(n, &exponent);
        result = cbrt(exponent);
    }
    puts("host");
    EXPECT(result == cbrt(ilogb(n) + 1));
    free(text);
}

CASE(reductions)
{
    double *a = makeArray(n, 2), sum = 0;
    int counts[3] = {0}, total = 0;
#pragma omp target teams distribute parallel for map(to : a[0 : n]) map(total) reduction(+ : sum, counts[0 : 3])
    for (int i = 0; i < n; i++) {
        sum += a[i];
        counts[i % 3]++;
#pragma omp atomic
        total++;
    }
    EXPECT(sum == 2.0 * n && counts[0] + counts[1] + counts[2] == n && total == n);
    free(a);
}

CASE(globals)
{
    double sum = 0;
    weights[n % 9] += 1;
#pragma omp target update to(weights)
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < 9; i++)
        sum += weights[i]++;
#pragma omp target update from(weights)
    EXPECT(sum == 46 && sumOf(weights, 9) == 55);
}

static void *offloadOnThread(void *length)
{
    int n = *(int *)length;
    double *a = makeArray(n, 0);
#pragma omp target data map(tofrom : a[0 : n])
    for (int round = 0; round < 3; round++)
        addOne(a, n);
    EXPECT(sumOf(a, n) == 3.0 * n);
    free(a);
    return NULL;
}

CASE(threads)
{
    pthread_t threads[3];
    for (int at = 0; at < 3; at++)
        pthread_create(&threads[at], NULL, offloadOnThread, &n);
    for (int at = 0; at < 3; at++)
        pthread_join(threads[at], NULL);
}

CASE(nowait)
{
    double *a = makeArray(n, 0);
#pragma omp target enter data map(to : a[0 : n]) nowait depend(out : a[0])
    for (int round = 0; round < 3; round++) {
#pragma omp target teams distribute parallel for nowait depend(inout : a[0])
        for (int i = 0; i < n; i++)
            a[i] += 1;
    }
#pragma omp target exit data map(from : a[0 : n]) nowait depend(inout : a[0])
#pragma omp taskwait
    EXPECT(sumOf(a, n) == 3.0 * n);
    free(a);
}

CASE(memoryRoutines)
{
    size_t size = n * sizeof(double);
    int host = omp_get_initial_device();
    double *a = makeArray(n, 1), *first = omp_target_alloc(size, 0), *second = omp_target_alloc(size, 1);
    omp_target_memcpy(second, a, size, 0, 0, 1, host);
    omp_target_memcpy(first, second, size, 0, 0, 0, 1);
    omp_target_associate_ptr(a, first, size, 0, 0);
    addOne(a, n);
    omp_target_memcpy(a, first, size, 0, 0, host, 0);
    EXPECT(sumOf(a, n) == 2.0 * n);
    omp_target_disassociate_ptr(a, 0);
    omp_target_free(first, 0);
    omp_target_free(second, 1);
    free(a);
}

CASE(hostCopyGoesFirst)
{
    double *a = makeArray(n, 1), sum = 0;
    double *b = mmap(NULL, n * sizeof *b, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    double *hostA = a, *hostB = b;
#pragma omp target data map(to : a[0 : n], b[0 : n]) use_device_ptr(a, b)
    {
        free(hostA);
        munmap(hostB, n * sizeof *b);
#pragma omp target is_device_ptr(a, b) map(tofrom : sum)
        for (int i = 0; i < n; i++)
            sum += a[i] + b[i];
    }
    EXPECT(sum == n);
}

static sigjmp_buf recovery;

static void recover(int number)
{
    siglongjmp(recovery, number);
}

CASE(ownSignalsAndChildren)
{
    double *a = makeArray(n, 1);
    volatile char *closed = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#pragma omp target data map(to : a[0 : n])
    addOne(a, n);
    signal(SIGSEGV, recover);
    if (!sigsetjmp(recovery, 1))
        EXPECT(*closed && 0);
    pid_t child = fork();
    memset(a, 0, n * sizeof *a);
    if (child == 0)
        exit(sumOf(a, n) == 0 ? 0 : 1);
    int status;
    EXPECT(wait(&status) == child && status == 0 && wait(&status) == -1);
    addOne(a, n);
    EXPECT(sumOf(a, n) == n);
    free(a);
}
