/* Calls into a library that Ferry is not linked against. */
#ifndef FERRY_SUPPORT_LOOKUP_H
#define FERRY_SUPPORT_LOOKUP_H

/* A pointer to the declared function `name`, which `find` is asked for until it gives one. */
#define LOOKED_UP(name, find)                                     \
    __extension__({                                               \
        static void *found;                                       \
        void *looked = __atomic_load_n(&found, __ATOMIC_ACQUIRE); \
        if (__builtin_expect(!looked, 0)) {                       \
            looked = find(#name);                                 \
            __atomic_store_n(&found, looked, __ATOMIC_RELEASE);   \
        }                                                         \
        (__typeof__(&(name)))looked;                              \
    })

#endif
