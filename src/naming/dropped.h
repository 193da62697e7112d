/* GCC leaves a whole `acc declare` variable out of the list of an `acc update`. The source tells which. */
#ifndef FERRY_NAMING_DROPPED_H
#define FERRY_NAMING_DROPPED_H

#include "gcc/namer.h"

DroppedItems findDroppedItems(const GccCallFacts *facts);

#endif
