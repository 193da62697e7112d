/* The text of LIBOMPTARGET_INFO and LIBOMPTARGET_DEBUG. */
#ifndef FERRY_READERS_INFO_H
#define FERRY_READERS_INFO_H

#include "mapping/construct.h"

void setInfoMask(uint32_t mask);
/* Everything that INFO can print but the tables, and the events that it has no bit for. */
void startDebugText(void);

/* The construct may be null. */
void printTable(MappingTable *table, const Construct *after);

#endif
