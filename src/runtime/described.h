/* On a GPU, a region's Fortran variable needs no entry for its descriptor: the kernel only reads that, and gets one of
 * its queue's constants, which is seldom new. */
#ifndef FERRY_RUNTIME_DESCRIBED_H
#define FERRY_RUNTIME_DESCRIBED_H

#include "device/constants.h"
#include "mapping/construct.h"

/* After enterConstruct, gives the construct's described arguments their values. */
Status passDescriptors(Construct *construct);

#endif
