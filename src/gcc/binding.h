/* How libferry-gcc.so finds the core's function for one of libgomp's. */
#ifndef FERRY_GCC_BINDING_H
#define FERRY_GCC_BINDING_H

/* Returns the function, or ends the process. */
typedef void *GccBinder(const char *name);

/* The name holds the version, so that another release's core is not found. */
#define GCC_BINDER_NAME "ferryBindGccCall_" FERRY_VERSION

#endif
