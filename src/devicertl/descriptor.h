/* How flang describes an array or a scalar: CFI_cdesc_t of its ISO_Fortran_binding.h, which only flang installs. */
#ifndef FERRY_DEVICERTL_DESCRIPTOR_H
#define FERRY_DEVICERTL_DESCRIPTOR_H

#include <stddef.h>
#include <stdint.h>

enum { DESCRIPTOR_VERSION = 20240719 };
enum { ATTRIBUTE_OTHER, ATTRIBUTE_POINTER, ATTRIBUTE_ALLOCATABLE };
enum { HAS_ADDENDUM = 1 };

/* A type with its kind, numbered as CFI_type_t. */
typedef enum {
    INTEGER_1 = 7,
    INTEGER_2,
    INTEGER_4,
    INTEGER_8,
    INTEGER_16,
    LOGICAL_2 = 13,
    LOGICAL_4,
    LOGICAL_8,
    REAL_4 = 27,
    REAL_8,
    COMPLEX_4 = 34,
    COMPLEX_8,
    LOGICAL_1 = 39,
    CHARACTER_1,
    DERIVED = 42,
    CHARACTER_2,
    CHARACTER_4,
    UNLIMITED_POLYMORPHIC = 255,
} ElementType;

typedef struct {
    int64_t lowerBound;
    int64_t extent;
    int64_t stride; /* in bytes, and perhaps negative */
} DescribedDimension;

#define DESCRIPTOR_HEADER \
    char *data;           \
    size_t elementSize;   \
    int32_t version;      \
    uint8_t rank, type, attribute, extra

/* With HAS_ADDENDUM in `extra`, the address of a derived type's description follows the dimensions. */
typedef struct {
    DESCRIPTOR_HEADER;
    DescribedDimension dimensions[];
} ArrayDescriptor;

/* A descriptor with room for one dimension. */
typedef struct {
    DESCRIPTOR_HEADER;
    DescribedDimension dimension;
} VectorDescriptor;

static inline VectorDescriptor describeVector(const void *data, ElementType type, size_t elementSize, int64_t count)
{
    return (VectorDescriptor){(char *)data, elementSize,           DESCRIPTOR_VERSION,
                              .rank = 1,    .type = (uint8_t)type, .dimension = {1, count, (int64_t)elementSize}};
}

#endif
