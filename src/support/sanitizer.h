/* Tells the thread sanitizer of an ordering that it cannot see. */
#ifndef FERRY_SUPPORT_SANITIZER_H
#define FERRY_SUPPORT_SANITIZER_H

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define ANNOUNCE_RELEASE __tsan_release
#define ANNOUNCE_ACQUIRE __tsan_acquire
#else
#define ANNOUNCE_RELEASE (void)
#define ANNOUNCE_ACQUIRE (void)
#endif

#endif
