/* What GCC's OpenMP directives and routines share. */
#ifndef FERRY_GCC_OPENMP_H
#define FERRY_GCC_OPENMP_H

/* The calling task's. */
int gccDefaultDevice(void);
/* As OMP_DEFAULT_DEVICE has it. */
int firstDefaultDevice(void);

/* For a variable that holds a device's number. Anything else gets a line, and counts as empty. */
int readDeviceNumber(const char *variable, const char *value, int ifEmpty);

/* The list is in libgomp's form. */
void awaitGccDependences(void **depend);

#endif
