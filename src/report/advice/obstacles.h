/* What in the statements of an enclosure, or next to them, leaves no room for a directive around it. */
#ifndef FERRY_REPORT_OBSTACLES_H
#define FERRY_REPORT_OBSTACLES_H

#include "report/advice/enclosures.h"

/* These two are for either language. */
const Token *afterAnyStatement(const Source *source, const Token *statement);
bool beginsLoop(const Source *source, const Token *token);

/* Whether a directive without a region can go on the line before these statements, and on the line after them. */
bool hasRoomAround(const Source *source, const Token *begin, const Token *end);

/* The reason in words, or null. */
const char *findObstacle(const Enclosure *enclosure);

/* GCC allows no directive of one language in a region of the other. These two say where that would happen. */
bool holdsOpenMpDirective(const Enclosure *enclosure);
bool liesInOpenMpRegion(const Source *source, const Token *token);

#endif
