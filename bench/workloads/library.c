/* The library that the "dlopen" workload loads. Built without OpenMP, it is that workload's bound. */
int addOne(int value);

int addOne(int value)
{
#ifdef _OPENMP
#pragma omp target map(tofrom : value)
#endif
    value++;
    return value;
}
