/* OpenMP 5.2 changes a reference count once for each construct. LLVM's runtime changes it once for each list item, and
 * programs that were written on it may rely on that. Ferry keeps the difference between the two, and says so at the
 * directive where one would unmap and the other would not. */
#ifndef FERRY_MAPPING_ITEMCOUNTS_H
#define FERRY_MAPPING_ITEMCOUNTS_H

#include "mapping/construct.h"

void trackItemCounts(Construct *construct);

/* For enter data after its counts are raised, and for exit data before they are lowered. */
static inline void compareWithItemCounts(Construct *construct)
{
    if (construct->itemsCountedApart > 1 || UNLIKELY(LOAD(construct->table->notes.root)))
        trackItemCounts(construct);
}

#endif
