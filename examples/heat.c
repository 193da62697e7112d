/* Heat spreading around a ring. Each region maps its own data, which `ferry report` finds wasteful.
 * With -DTHRIFTY it follows the report's advice. */
#include <stdio.h>

enum { N = 1000000, STEPS = 10 };
static double heat[N], next[N], conductivity[N];

static void advance(void)
{
#pragma omp target teams distribute parallel for map(to : heat, conductivity) map(from : next)
    for (int i = 0; i < N; i++)
        next[i] = heat[i] + conductivity[i] * (heat[(i + N - 1) % N] - 2 * heat[i] + heat[(i + 1) % N]);
#pragma omp target teams distribute parallel for map(to : next) map(from : heat)
    for (int i = 0; i < N; i++)
        heat[i] = next[i];
}

int main(void)
{
    for (int i = 0; i < N; i++)
        conductivity[i] = i < N / 2 ? 0.1 : 0.3;
    heat[N / 2] = 1000;
#ifdef THRIFTY
#pragma omp target data map(tofrom : heat, next) map(to : conductivity)
#endif
    for (int step = 0; step < STEPS; step++)
        advance();
    printf("%.3f\n", heat[N / 2]);
    return 0;
}
