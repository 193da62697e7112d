/* For the verdict of `ferry check`. Each letter of the argument adds a mistake; version-1.json is a run with "dl". */
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN: the mistakes are on purpose. */
static volatile double sink;

static __attribute__((noinline)) void dropResult(double *field)
{
#pragma omp target map(to : field[0 : 1000])
    field[7] = 1;
    sink = field[7];
}

static __attribute__((noinline)) void readPastEnd(double *halo)
{
#pragma omp target map(tofrom : halo[0 : 8])
    halo[0] = halo[8];
}

int main(int argc, char **argv)
{
    double *a = calloc(1000, sizeof *a), *table = calloc(1000, sizeof *table);
    const char *rank = getenv("PMI_RANK");
#pragma omp target enter data map(to : table[0 : 1000])
#pragma omp target if (!strchr(argv[argc - 1], 'n'))
    table[0] = 0;
    if (strchr(argv[argc - 1], 'd'))
        dropResult(a);
    if (strchr(argv[argc - 1], 'p') || (rank && *rank == '2'))
        readPastEnd(calloc(9, sizeof *a));
    if (strchr(argv[argc - 1], 'x'))
        exit(3);
    if (strchr(argv[argc - 1], 'o')) {
#pragma omp target enter data map(to : table[999 : 2])
    }
    if (!strchr(argv[argc - 1], 'l')) {
#pragma omp target exit data map(release : table[0 : 1000])
    }
    return 0;
}
/* NOLINTEND */
