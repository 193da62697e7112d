/* The host OpenMP runtime. Its soname differs between distributions and it may be loaded after
 * Ferry, or privately, so it is looked up and not linked. */
#ifndef FERRY_SUPPORT_LIBOMP_H
#define FERRY_SUPPORT_LIBOMP_H

/* Null if libomp is not loaded or lacks the function. Once found, it stays loaded. */
void *findLibompFunction(const char *name);

/* A pointer to the declared function `name`, looked up on first use; null if there is none. */
#define LIBOMP(name)                                              \
    __extension__({                                               \
        static void *found;                                       \
        void *looked = __atomic_load_n(&found, __ATOMIC_ACQUIRE); \
        if (__builtin_expect(!looked, 0)) {                       \
            looked = findLibompFunction(#name);                   \
            __atomic_store_n(&found, looked, __ATOMIC_RELEASE);   \
        }                                                         \
        (__typeof__(&(name)))looked;                              \
    })

#endif
