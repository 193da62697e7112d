/* Storage that grows as a statement runs: array constructors, and the saved values of FORALL and WHERE. */
#include "assign.h"

/* Moves a full block of the heap to one for `wanted` bytes. */
static void *enlarge(void *block, size_t used, size_t wanted, Place place)
{
    void *larger = malloc(largerOf(wanted, 1));
    require(larger, HEAP_IS_FULL, place);
    moveBytes(larger, block, used);
    free(block);
    return larger;
}

/* flang leaves 80 bytes for this. */
typedef struct {
    ArrayDescriptor *array;
    int64_t count;
    int64_t capacity;
    bool takesLength; /* from the first string */
    Place place;
} Constructor;

void FORTRAN(InitArrayConstructorVector)(Constructor *constructor, ArrayDescriptor *array, bool takesLength,
                                         SOURCE_LINE)
{
    *constructor = (Constructor){array, 0, array->data ? countElements(array) : 0, takesLength, PLACE};
}

/* Gives the place of the next `count` elements. */
static char *extend(Constructor *constructor, int64_t count)
{
    ArrayDescriptor *array = constructor->array;
    size_t used = (size_t)constructor->count * array->elementSize;
    constructor->count += count;
    if (!array->data || constructor->count > constructor->capacity) {
        constructor->capacity = (int64_t)largerOf(largerOf(2 * constructor->count, 8), extentOf(array, 0));
        array->data = enlarge(array->data, used, constructor->capacity * array->elementSize, constructor->place);
    }
    int64_t extent = (int64_t)largerOf(constructor->count, extentOf(array, 0));
    array->dimensions[0] = (DescribedDimension){1, extent, (int64_t)array->elementSize};
    return array->data + used;
}

void FORTRAN(PushArrayConstructorValue)(Constructor *constructor, const ArrayDescriptor *values)
{
    ArrayDescriptor *array = constructor->array;
    if (constructor->takesLength && !array->data && isCharacter(array->type))
        array->elementSize = values->elementSize;
    int64_t count = countElements(values);
    char *element = extend(constructor, count);
    for (int64_t number = 0; number < count; number++, element += array->elementSize)
        copyElement(array, element, values, elementAt(values, number), derivedTypeOf(array), COPY_TO_NEW);
}

void FORTRAN(PushArrayConstructorSimpleScalar)(Constructor *constructor, const void *value)
{
    moveBytes(extend(constructor, 1), value, constructor->array->elementSize);
}

/* A value stack holds copies of arrays, and a descriptor stack only copies of their descriptors. */
typedef struct {
    ArrayDescriptor **items;
    size_t count;
    size_t capacity;
    Place place;
} Stack;

static void push(Stack *stack, ArrayDescriptor *item)
{
    if (stack->count == stack->capacity) {
        stack->capacity = largerOf(2 * stack->capacity, 8);
        stack->items = enlarge(stack->items, stack->count * sizeof item, stack->capacity * sizeof item, stack->place);
    }
    stack->items[stack->count++] = item;
}

#define DEFINE_STACK(Kind, copy, drop)                                                 \
    Stack *FORTRAN(Create##Kind##Stack)(SOURCE_LINE)                                   \
    {                                                                                  \
        Stack *stack = enlarge(NULL, 0, sizeof(Stack), PLACE);                         \
        *stack = (Stack){.place = PLACE};                                              \
        return stack;                                                                  \
    }                                                                                  \
    void FORTRAN(Push##Kind)(Stack * stack, const ArrayDescriptor *array)              \
    {                                                                                  \
        push(stack, copy(array, stack->place));                                        \
    }                                                                                  \
    void FORTRAN(Kind##At)(Stack * stack, uint64_t index, ArrayDescriptor *result)     \
    {                                                                                  \
        moveBytes(result, stack->items[index], sizeOfDescriptor(stack->items[index])); \
    }                                                                                  \
    void FORTRAN(Destroy##Kind##Stack)(Stack * stack)                                  \
    {                                                                                  \
        for (size_t at = 0; at < stack->count; at++)                                   \
            drop(stack->items[at]);                                                    \
        free(stack->items);                                                            \
        free(stack);                                                                   \
    }
DEFINE_STACK(Value, copyToHeap, freeCopy)
DEFINE_STACK(Descriptor, copyDescriptor, free)
