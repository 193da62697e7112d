/* What in the statements of an enclosure, or next to them, leaves no room for a directive around it. */
#ifndef FERRY_REPORT_OBSTACLES_H
#define FERRY_REPORT_OBSTACLES_H

#include "report/advice/enclosures.h"

/* These two are for either language. */
const Token *afterAnyStatement(const Source *source, const Token *statement);
bool beginsLoop(const Source *source, const Token *token);

/* Whether a directive without a region can go on the line before these statements, and on the line after them. */
bool hasRoomAround(const Source *source, const Token *begin, const Token *end);

/* Whether C's statements from `begin` on may pass by the token, by a branch or an early end. */
bool isConditionalInC(const Token *begin, const Token *token);
/* Whether the function may come back to the token by a `goto`, or by a macro that stands for a loop's head. */
bool liesInHiddenLoop(const Source *source, const Token *token);
/* Whether its function has begun a task before it, and has not waited since. */
bool followsRunningTask(const Enclosure *enclosure);

/* The reason in words, or null. */
const char *findObstacle(const Enclosure *enclosure);

/* GCC allows no directive of one language in a region of the other. These two say where that would happen. */
bool holdsOpenMpDirective(const Enclosure *enclosure);
bool liesInOpenMpRegion(const Source *source, const Token *token);

#endif
