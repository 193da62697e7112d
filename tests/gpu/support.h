/* What the test programs of all GPU plugins share. */
#ifndef GPU_SUPPORT_H
#define GPU_SUPPORT_H

#include "check.h"

/* Starts a named part of the double's log. */
static inline void mark(const char *name)
{
    const char *path = getenv("TEST_DRIVER_LOG");
    if (!path)
        return;
    FILE *log = fopen(path, "a");
    CHECK(log);
    fprintf(log, "mark %s\n", name);
    fclose(log);
}

/* The program's own GPU image, which the test has cut out into a file. */
static inline const void *readImage(size_t *size)
{
    static _Alignas(16) char bytes[1 << 20];
    const char *path = getenv("TEST_IMAGE");
    FILE *file = path ? fopen(path, "rb") : NULL;
    CHECK(file);
    *size = fread(bytes, 1, sizeof bytes, file);
    CHECK(feof(file));
    fclose(file);
    return bytes;
}

/* The name of the one kernel in a function. */
static inline const char *kernelIn(const char *function)
{
    size_t size;
    const char *image = (const char *)readImage(&size);
    for (const char *text = image; text < image + size; text += strlen(text) + 1)
        if (strstr(text, "__omp_offloading_") == text && strstr(text, function) && !strstr(text, "_environment"))
            return text;
    CHECK(!"the image has a kernel in that function");
    return NULL;
}

#endif
