/* The bits of a map item's type, besides those that mapping/construct.h shares. */
#ifndef FERRY_ABI_TYPES_H
#define FERRY_ABI_TYPES_H

enum {
    TYPE_POINTER_AND_OBJECT = 0x10,
    TYPE_ARGUMENT = 0x20,
    TYPE_RETURNED = 0x40,
    TYPE_LITERAL = 0x100,
    TYPE_ATTACH = 0x4000,
    TYPE_NULL_IF_ABSENT = 0x8000,
};
#define TYPE_NON_CONTIGUOUS (1LL << 44)
#define MEMBER_OF_SHIFT 48

#endif
