template <typename T> __attribute__((noinline)) T doubled(T value)
{
#pragma omp target data map(tofrom : value)
#pragma omp target map(tofrom : value)
    value += value;
    return value;
}

int main()
{
    return doubled(1) + doubled(2) == 6 && doubled(1.5F) == 3 ? 0 : 1;
}
