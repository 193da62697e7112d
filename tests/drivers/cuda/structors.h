/* The twin runs its own constructors and destructors, so the arrays that real kernels would walk are checked here. */
#ifndef DRIVERS_CUDA_STRUCTORS_H
#define DRIVERS_CUDA_STRUCTORS_H

#include "../common/module.h"

/* Gives each constructor and destructor object a value, in place of the address of its function. */
void markStructors(const Module *module);
/* Does nothing unless the kernel is the init or the fini kernel. */
void checkStructorArray(const Module *module, const char *kernel);

#endif
