/* Prints whether mapping a pointer and its target, both present already, attaches it. */
#include "check.h"

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    int *values = newRising(4, 0);
    struct {
        int *at;
    } view = {values};
#pragma omp target enter data map(to : view)
#pragma omp target enter data map(to : values[0 : 4])
    for (int round = 0; round < 2; round++) {
#pragma omp target map(to : view.at[0 : 4])
        (void)view.at;
    }
    puts(pointerOnDevice((const void *)&view.at) == deviceAddressOf(values) ? "attached" : "left alone");
    free(values);
    return 0;
}
