#include "mapping/construct.h"

/* A construct that grew beyond this is not kept. */
enum { KEPT_ITEM_LIMIT = 1 << 19 };

void destroyConstruct(Construct *construct)
{
    free(construct->clauses.at);
    free(construct->items.at);
    free(construct->attaches.at);
    free(construct->sections.at);
    free(construct->translations.at);
    free(construct->describedArguments.at);
    free(construct->arguments.at);
    free(construct->narrowSlots.at);
    free(construct->uses.at);
    free(construct->useSlots.at);
    free(construct->absent.at);
    free(construct->requests.at);
    free(construct->attached.at);
    destroyPendingFrees(&construct->pendingFrees);
    free(construct);
}

static COLD Construct *createConstruct(void)
{
    Construct *construct = allocCacheLines(sizeof *construct);
    *PUSH(construct->uses) = (Use){0};
    return construct;
}

Construct *takeConstruct(ConstructKind kind, MappingTable *table)
{
    OffloadThread *thread = thisThread();
    Construct *construct = LIKELY(thread->spareConstruct) ? thread->spareConstruct : createConstruct();
    thread->spareConstruct = NULL;
    construct->kind = kind;
    construct->table = table;
    construct->gcc = (GccTraits){0};
    construct->kernelKey = construct->kernelName = NULL;
    construct->items.count = construct->attaches.count = construct->sections.count = 0;
    construct->clauses.count = construct->translations.count = construct->arguments.count = 0;
    construct->itemFlags = construct->itemsCountedApart = 0;
    construct->requests.count = construct->describedArguments.count = construct->narrowSlots.count = 0;
    forgetUses(construct);
    return construct;
}

void returnConstruct(Construct *construct)
{
    OffloadThread *thread = thisThread();
    if (LIKELY(!thread->spareConstruct && construct->items.count <= KEPT_ITEM_LIMIT))
        thread->spareConstruct = construct;
    else
        destroyConstruct(construct);
}

const char *constructKindName(ConstructKind kind)
{
    static const char *const names[] = {"target", "target enter data", "target exit data", "target update"};
    return names[kind];
}
