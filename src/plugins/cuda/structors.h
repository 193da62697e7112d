/* A cubin's constructors and destructors. */
#ifndef FERRY_CUDA_STRUCTORS_H
#define FERRY_CUDA_STRUCTORS_H

#include <ferry/plugin.h>

FerryStatus startModule(FerryModule *module, const FerryModuleSettings *settings);
FerryStatus stopModule(FerryModule *module);
/* For a module that is unloaded. True if its destructors were still due. */
bool forgetDestructors(const FerryModule *module);

#endif
