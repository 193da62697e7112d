/* A shared library with device code and a variable. */
#pragma omp declare target
int libraryValue = 1;

int readLibraryValue(void)
{
    return libraryValue;
}
#pragma omp end declare target

void doubleWithGcc(int *value)
{
#pragma omp target map(value[0 : 1])
    value[0] *= 2 * readLibraryValue();
}
