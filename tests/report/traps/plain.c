/* A part of traps.c's program that is built without -g. */
#include <stdio.h>

extern double field[];

void showFieldWithoutDebugInfo(void)
{
    printf("%g\n", field[7]);
}
