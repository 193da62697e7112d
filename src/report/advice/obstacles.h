/* What in the statements of an enclosure, or next to them, leaves no room for a directive around it. */
#ifndef FERRY_REPORT_OBSTACLES_H
#define FERRY_REPORT_OBSTACLES_H

#include "report/advice/enclosures.h"

/* These two are for either language. */
const Token *afterAnyStatement(const Source *source, const Token *statement);
bool beginsLoop(const Source *source, const Token *token);

/* The reason in words, or null. */
const char *findObstacle(const Enclosure *enclosure);

#endif
