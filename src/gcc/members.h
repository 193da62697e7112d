/* For a region with `map(s->p[0:n])`, GCC 12 attaches the member `p` without mapping it, as later releases do. The
 * kernel would take the host's pointer, or bytes beyond the members that are mapped. */
#ifndef FERRY_GCC_MEMBERS_H
#define FERRY_GCC_MEMBERS_H

#include "gcc/list.h"

/* For a region whose list has been decoded. */
void mapAttachedMembers(Construct *construct, const GccList *list);

#endif
