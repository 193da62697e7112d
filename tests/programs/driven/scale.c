/* Runs one large case at the size given, checks it, and prints its seconds and its peak kilobytes. */
#include "check.h"

#include <sys/mman.h>
#include <sys/resource.h>

static size_t count;

typedef struct {
    size_t id;
    size_t *load;
} Site;
#pragma omp declare mapper(Site site) map(site, site.load[0 : 1])

typedef struct Node {
    struct Node *next;
    size_t value;
} Node;

/* A stride that shares no factor with the count visits every position, in a scattered order. */
static size_t scattered(size_t at)
{
    return at * 1000003 % count;
}

static void liveMappings(void)
{
    size_t *words = calloc(count, 2 * sizeof *words);
    for (size_t at = 0; at < count; at++) {
        size_t *word = words + 2 * scattered(at);
        *word = scattered(at);
#pragma omp target enter data map(to : word[0 : 1])
        *word = 0;
    }
    for (size_t at = 0; at < count; at++) {
        size_t *word = words + 2 * at;
#pragma omp target exit data map(from : word[0 : 1])
        CHECK(*word == at && !isPresent(word));
    }
    free(words);
}

static void mapperOverAnArray(void)
{
    Site *sites = calloc(count, sizeof *sites);
    size_t *loads = calloc(count, 2 * sizeof *loads);
    size_t n = count;
    uintptr_t hostLoads = (uintptr_t)loads;
    for (size_t at = 0; at < n; at++)
        sites[at] = (Site){at, loads + 2 * scattered(at)};
#pragma omp target map(tofrom : sites[0 : n])
    for (size_t at = 0; at < n; at++)
        *sites[at].load = (uintptr_t)sites[at].load - hostLoads >= 2 * n * sizeof(size_t) ? sites[at].id : 0;
    for (size_t at = 0; at < n; at++)
        CHECK(sites[at].load == loads + 2 * scattered(at) && *sites[at].load == at);
    free(loads);
    free(sites);
}

static void linkedList(void)
{
    Node *nodes = calloc(count, 2 * sizeof *nodes);
    for (size_t at = 0; at < count; at++)
        nodes[2 * scattered(at)] = (Node){at + 1 < count ? &nodes[2 * scattered(at + 1)] : NULL, 1};
    Node *head = nodes;
#pragma omp target enter data map(to : head[0 : 1])
    for (Node *node = head; node->next; node = node->next) {
#pragma omp target enter data map(to : node->next[0 : 1])
    }
    size_t sum = 0;
    for (Node *node = head; node; node = node->next)
        node->value = 0;
#pragma omp target map(tofrom : sum)
    for (const Node *node = head; node; node = node->next)
        sum += node->value;
    CHECK(sum == count);
    for (Node *node = head; node; node = node->next) {
#pragma omp target exit data map(delete : node[0 : 1])
        CHECK(!isPresent(node));
    }
    free(nodes);
}

/* One struct of an array at a time, from the last, so that each attachment sorts before the others. */
static void attachmentsDownwards(void)
{
    typedef struct {
        size_t *load;
    } Holder;
    Holder *holders = calloc(count, sizeof *holders);
    size_t *loads = calloc(count, sizeof *loads);
    size_t n = count, sum = 0;
#pragma omp target enter data map(alloc : holders[0 : n])
    for (size_t at = n; at-- > 0;) {
        holders[at].load = &loads[at];
        loads[at] = 5;
#pragma omp target enter data map(to : holders[at].load[0 : 1])
        loads[at] = 0;
    }
#pragma omp target map(tofrom : sum)
    for (size_t at = 0; at < n; at++)
        sum += *holders[at].load;
    CHECK(sum == 5 * n);
    free(loads);
    free(holders);
}

/* The count is in MiB. Host pages that nothing wrote take no memory. */
static void hugeSection(void)
{
    size_t size = count << 20;
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(bytes != MAP_FAILED);
    bytes[size - 1] = 41;
#pragma omp target data map(to : bytes[0 : size])
    {
#pragma omp target
        bytes[size - 1]++;
        CHECK_EQUAL(bytes[size - 1], 41);
#pragma omp target update from(bytes[size - 1 : 1])
    }
    CHECK_EQUAL(bytes[size - 1], 42);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    beginChecks(argc, argv);
    count = strtoull(argv[2], NULL, 10);
    double start = omp_get_wtime();
    RUN(liveMappings);
    RUN(mapperOverAnArray);
    RUN(linkedList);
    RUN(attachmentsDownwards);
    RUN(hugeSection);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%.3f s\n%ld KiB\n", omp_get_wtime() - start, usage.ru_maxrss);
    return endChecks();
}
