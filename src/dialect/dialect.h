/* A dialect is one compiler's way of describing directives. A library's is settled when it registers, from what its
 * compiler wrote. Each piece of evidence rules releases out, and several may remain. */
#ifndef FERRY_DIALECT_DIALECT_H
#define FERRY_DIALECT_DIALECT_H

#include "dialect/registration.h"
#include "dialect/releases.h"

/* A set of LLVM releases, with one bit for each. */
typedef uint16_t Releases;
#define RELEASES(first, last) ((Releases)((2U << ((last) - OLDEST_RELEASE)) - (1U << ((first) - OLDEST_RELEASE))))
#define ANY_RELEASE RELEASES(OLDEST_RELEASE, NEWEST_RELEASE)

/* The habits that differ between releases. */
#define WRITES_SHORT_ENTRIES RELEASES(14, 19)
#define PASSES_LAUNCH_ENVIRONMENT RELEASES(18, NEWEST_RELEASE)
#define WRITES_SHORT_KERNEL_ENVIRONMENT RELEASES(23, NEWEST_RELEASE)
#define MISPLACES_MEMBER_SECTIONS RELEASES(14, 21)
#define GIVES_OFFSETS_IN_BYTES RELEASES(23, NEWEST_RELEASE)

typedef struct {
    Releases releases; /* empty if the compiler is unknown */
    bool mayBeFlang;
} Dialect;

typedef enum { ANSWER_NO, ANSWER_YES, ANSWER_UNKNOWN } Answer;

static inline Answer hasHabit(Releases releases, Releases habit)
{
    return !(releases & habit) ? ANSWER_NO : releases & ~habit ? ANSWER_UNKNOWN : ANSWER_YES;
}

/* `path` is the registering program's or library's file. Fails, naming the compiler, if that is unknown. */
Status settleDialect(const Contents *contents, const char *path, Dialect *dialect);

/* For a habit whose answer is unknown. `question` says what cannot be told. */
COLD Status failForUnknownRelease(Releases releases, const char *question);

#endif
