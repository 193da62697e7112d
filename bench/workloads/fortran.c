/* The workloads of fortran.f90, in one program with the same region in C. */
#include "workload.h"

void startFortranArrays(void);
void startComponents(void);
void runAllocatables(long count);
void runDummies(long count);
void runConcurrent(long count);
void runComponents(long count);
bool finishFortranArrays(long runs);
bool finishComponents(long runs);

static void startArrays(long size)
{
    (void)size;
    startFortranArrays();
}

static void startState(long size)
{
    (void)size;
    startComponents();
}

static void checkArrays(long runs)
{
    CHECK(finishFortranArrays(runs));
}

static void checkComponents(long runs)
{
    CHECK(finishComponents(runs));
}

WORKLOADS({"fortran-allocatables", startArrays, runAllocatables, checkArrays, .size = 0},
          {"fortran-dummies", startArrays, runDummies, checkArrays, .size = 0},
          {"fortran-concurrent", startArrays, runConcurrent, checkArrays, .size = 0},
          {"fortran-components", startState, runComponents, checkComponents, .size = 0})
