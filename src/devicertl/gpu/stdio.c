/* The simple relatives of printf, which compilers also put in its place. */
#include "libc.h"

REPLACEABLE int puts(const char *text)
{
    return printf("%s\n", text);
}

REPLACEABLE int putchar(int letter)
{
    return printf("%c", letter) < 0 ? -1 : letter;
}
