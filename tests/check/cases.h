/* A program of cases, of which `PROGRAM CASE LENGTH` runs one. Link it with -rdynamic. */
#ifndef FERRY_TESTS_CASES_H
#define FERRY_TESTS_CASES_H

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d failed\n", __LINE__), exit(3)))

#ifdef __cplusplus
#define CASE(name) extern "C" void name(__attribute__((unused)) int n)
#else
#define CASE(name) void name(__attribute__((unused)) int n)
#endif

int main(int argc, char **argv)
{
    void *found = argc == 3 ? dlsym(RTLD_DEFAULT, argv[1]) : NULL;
    if (!found || !(dlsym(RTLD_DEFAULT, "ferry_version") || dlopen("libferry-gcc.so", RTLD_LAZY | RTLD_NOLOAD)))
        return 2;
    ((void (*)(int))found)(atoi(argv[2]));
    return 0;
}

#endif
