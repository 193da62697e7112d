/* The releases of LLVM that Ferry knows. This file includes nothing, as the loader's auditor uses it too. */
#ifndef FERRY_DIALECT_RELEASES_H
#define FERRY_DIALECT_RELEASES_H

enum { OLDEST_RELEASE = 14, NEWEST_RELEASE = 23, FLANG_RELEASE = 22 };

#endif
