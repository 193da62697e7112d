/* The C library's functions on strings and memory. */
#include "libc.h"

typedef unsigned char Byte;

REPLACEABLE void *memmove(void *to, const void *from, size_t size)
{
    bool isBackwards = (uintptr_t)to - (uintptr_t)from < size;
    for (size_t done = 0; done < size; done++) {
        size_t at = isBackwards ? size - 1 - done : done;
        ((Byte *)to)[at] = ((const Byte *)from)[at];
    }
    return to;
}

REPLACEABLE void *memcpy(void *to, const void *from, size_t size)
{
    return memmove(to, from, size);
}

REPLACEABLE void *memset(void *to, int value, size_t size)
{
    for (size_t at = 0; at < size; at++)
        ((Byte *)to)[at] = (Byte)value;
    return to;
}

INLINE int compareBytes(const Byte *left, const Byte *right, size_t most, bool endsAtNul)
{
    for (; most > 0; left++, right++, most--)
        if (*left != *right || (endsAtNul && !*left))
            return *left - *right;
    return 0;
}

REPLACEABLE int memcmp(const void *left, const void *right, size_t size)
{
    return compareBytes(left, right, size, false);
}

REPLACEABLE int bcmp(const void *left, const void *right, size_t size)
{
    return memcmp(left, right, size);
}

REPLACEABLE int strncmp(const char *left, const char *right, size_t most)
{
    return compareBytes((const Byte *)left, (const Byte *)right, most, true);
}

REPLACEABLE int strcmp(const char *left, const char *right)
{
    return strncmp(left, right, SIZE_MAX);
}

REPLACEABLE void *memchr(const void *bytes, int wanted, size_t size)
{
    for (size_t at = 0; at < size; at++)
        if (((const Byte *)bytes)[at] == (Byte)wanted)
            return (Byte *)bytes + at;
    return NULL;
}

REPLACEABLE size_t strnlen(const char *text, size_t most)
{
    size_t length = 0;
    while (length < most && text[length])
        length++;
    return length;
}

REPLACEABLE size_t strlen(const char *text)
{
    return strnlen(text, SIZE_MAX);
}

REPLACEABLE char *strchr(const char *text, int wanted)
{
    return memchr(text, wanted, strlen(text) + 1);
}

REPLACEABLE char *strrchr(const char *text, int wanted)
{
    for (size_t at = strlen(text) + 1; at-- > 0;)
        if (text[at] == (char)wanted)
            return (char *)text + at;
    return NULL;
}

REPLACEABLE char *strstr(const char *text, const char *wanted)
{
    for (size_t length = strlen(wanted); strncmp(text, wanted, length) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

REPLACEABLE char *strncpy(char *to, const char *from, size_t size)
{
    size_t length = strnlen(from, size);
    memset(to + length, 0, size - length);
    return memcpy(to, from, length);
}

REPLACEABLE char *strcpy(char *to, const char *from)
{
    return memcpy(to, from, strlen(from) + 1);
}

REPLACEABLE char *stpcpy(char *to, const char *from)
{
    return strcpy(to, from) + strlen(from);
}

REPLACEABLE char *strncat(char *to, const char *from, size_t most)
{
    size_t length = strnlen(from, most);
    char *added = memcpy(to + strlen(to), from, length);
    added[length] = '\0';
    return to;
}

REPLACEABLE char *strcat(char *to, const char *from)
{
    return strncat(to, from, SIZE_MAX);
}
