/* A kernel's reductions: the calls that stand in for libomp's. */
#ifndef FERRY_HOST_REDUCTION_H
#define FERRY_HOST_REDUCTION_H

#include "region.h"

int beginReduction(REDUCTION);
int beginReductionNowait(REDUCTION);
void endReduction(CALLER, void *lock);
void endReductionNowait(CALLER, void *lock);

#endif
