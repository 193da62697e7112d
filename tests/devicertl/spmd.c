/* Kernels that should keep nothing of the device runtime but a few instructions. */
void triad(double *a, const double *b, const double *c, int count)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < count; i++)
        a[i] = b[i] + 0.4 * c[i];
}

void scale(double *a, long count)
{
#pragma omp target teams distribute parallel for
    for (long i = 0; i < count; i++)
        a[i] *= 2;
}

double addUp(const double *a, int count)
{
    double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += a[i];
    return sum;
}

int main(void)
{
    return 0;
}
