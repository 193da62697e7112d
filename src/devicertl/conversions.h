/* printf's formats, which a kernel reads to find its arguments and the host reads again to print them. */
#ifndef FERRY_DEVICERTL_CONVERSIONS_H
#define FERRY_DEVICERTL_CONVERSIONS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum { TAKES_NOTHING, TAKES_INT, TAKES_LONG, TAKES_DOUBLE, TAKES_STRING } ArgumentKind;

typedef struct {
    const char *begin; /* at the percent sign */
    const char *end;
    unsigned stars;
    bool hasPrecision;
    bool isPrecisionStar;
    size_t precision;
    ArgumentKind kind; /* nothing for %% and for what is not supported, such as %n */
} Conversion;

static inline bool isOneOf(char letter, const char *letters)
{
    while (*letters && *letters != letter)
        letters++;
    return *letters;
}

/* False if the text has no more conversions. */
static inline bool findConversion(const char *text, Conversion *found)
{
    while (*text && *text != '%')
        text++;
    *found = (Conversion){.begin = text, .end = text};
    if (!*text++)
        return false;
    for (; isOneOf(*text, "-+ #0123456789.*"); text++) {
        found->stars += *text == '*';
        found->isPrecisionStar |= found->hasPrecision && *text == '*';
        if (found->hasPrecision && *text >= '0')
            found->precision = 10 * found->precision + (size_t)(*text - '0');
        found->hasPrecision |= *text == '.';
    }
    bool isLong = false;
    for (; isOneOf(*text, "hljzt"); text++)
        isLong |= *text != 'h';
    if (isOneOf(*text, "diouxXp") || (*text == 'c' && !isLong))
        found->kind = isLong || *text == 'p' ? TAKES_LONG : TAKES_INT;
    else if (isOneOf(*text, "aAeEfFgG"))
        found->kind = TAKES_DOUBLE;
    else if (*text == 's' && !isLong)
        found->kind = TAKES_STRING;
    found->end = text + (*text != '\0');
    return true;
}

#endif
