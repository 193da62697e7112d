/* A list item as a directive before the enclosure would have it. */
#ifndef FERRY_REPORT_ITEMS_H
#define FERRY_REPORT_ITEMS_H

#include "report/advice/scope.h"

typedef struct {
    const char *item;        /* null if there is no way to write it */
    const char *variable;    /* for people */
    const char *declaration; /* a statement that must come first, or null */
    bool mayBeLarger;        /* than what the construct maps */
} OuterItem;

OuterItem translateItem(const Scope *scope, const Token *begin, const Token *end, bool isForGcc);

#endif
