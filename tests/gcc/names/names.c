/* Each `expect` has what LIBOMPTARGET_INFO should say of the directive that begins on the next line. */
#include <openacc.h>
#include <stdlib.h>

typedef struct {
    int count;
    double *p;
    double inner[4];
} Field;

double table[8][4];
static Field fields[3];

__attribute__((noinline)) static void step(double *in, double *out, Field *s, int low, int n)
{
    int scale = (n + low) / 4;
    /* expect acc parallel loop: copyin(in[low:n]) copyout(out[0:n]) copyin(s->p[0:n]) copyin(scale)* copy(table)* */
#pragma acc parallel loop copyin(in[low : n]) copyout(out[0 : n]) copyin(s -> p[0 : n])
    for (int i = 0; i < 8; i++)
        out[i] = in[i + 2] * scale + s->p[i] + table[i][0];
}

/* The arguments are one array at first, and two later. */
__attribute__((noinline)) static void both(double *x, double *y, double *z, int n)
{
    /* expect target enter data: to(x[0:n]) to(y[0:n]) alloc(z[1:2]) */
#pragma omp target enter data map(to : x[0 : n], y[0 : n]) map(alloc : z[1 : 2])
    /* expect target exit data: release(x[0:n]) release(y[0:n]) from(z[1:2]) */
#pragma omp target exit data map(release : x[0 : n], y[0 : n]) map(from : z[1 : 2])
}

static inline void send(double *values, int n)
{
    /* expect acc enter data: copyin(values[:n]) */
#pragma acc enter data copyin(values[ : n])
}

int main(int count, char **words)
{
    (void)words;
    int n = 7 + count;
    double *a = calloc(16, sizeof *a), *b = calloc(16, sizeof *b), local[8] = {0}, varying[n], sum = 0;
    Field field = {n, calloc(16, sizeof(double)), {0}};
    step(a, b, &field, 1 + count, n);
    both(a, a, local, n);
    both(b, a, local, n);
    /* expect acc data: copy(table[2:3][0:4]) create(varying) copyin(field.inner) */
#pragma acc data copy(table[2 : 3][0 : 4]) create(varying) copyin(field.inner)
    a[0] = 1;
    for (int k = 0; k <= count; k++) {
        fields[k].p = calloc(4, sizeof(double));
        /* expect acc enter data: copyin(fields[k].p[0:4]) */
#pragma acc enter data copyin(fields[k].p[0 : 4])
    }
    send(a, n);
    /* expect acc_copyin: copyin(b) */
    acc_copyin(b, 8 * sizeof *b);
    /* expect target teams distribute parallel for: tofrom(sum) tofrom(local)* alloc(a)* firstprivate(n)* */
#pragma omp target teams distribute parallel for map(sum) reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += local[i] + a[i];
#pragma omp parallel num_threads(1)
    {
        /* expect target update: from(a[1:2]) to(b[0:n]) */
#pragma omp target update from(a[1 : 2]) to(b[0 : n])
    }
    /* expect target: to(local) tofrom(b[0:n]) */
#pragma omp target nowait map(to : local) map(b[0 : n])
    b[0] = local[1];
#pragma omp taskwait
    return 0;
}
