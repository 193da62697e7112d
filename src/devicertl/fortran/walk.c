/* Going through the components of derived types, to any depth and without recursion. */
#include "derived.h"

#include "numbers.h"

ElementType elementTypeOf(Category category, int kind)
{
    int power = kind ? __builtin_ctz((unsigned)kind) : 0;
    bool isUsual = kind == 4 || kind == 8;
    switch (category) {
    case CATEGORY_INTEGER:
        return INTEGER_1 + power;
    case CATEGORY_LOGICAL:
        return kind == 1 ? LOGICAL_1 : LOGICAL_2 + power - 1;
    case CATEGORY_CHARACTER:
        return kind == 1 ? CHARACTER_1 : CHARACTER_2 + power - 1;
    case CATEGORY_DERIVED:
        return DERIVED;
    default:
        require(category != CATEGORY_UNSIGNED && isUsual, UNSUPPORTED_KIND, NO_PLACE);
        return (category == CATEGORY_REAL ? REAL_4 : COMPLEX_4) + (kind == 8);
    }
}

size_t elementSizeOf(Category category, int kind, int64_t length)
{
    return (size_t)(kind * (category == CATEGORY_COMPLEX ? 2 : category == CATEGORY_CHARACTER ? length : 1));
}

Objects contentsOf(Visit visit, ptrdiff_t offset)
{
    const Component *component = visit.component;
    const DerivedType *declared = visit.declaredType;
    char *address = visit.address + offset;
    if (component->genre == GENRE_DATA) {
        int64_t count = 1;
        for (const TypeValue *bound = component->bounds.at; bound < component->bounds.at + 2 * component->rank;
             bound += 2)
            count *= bound[1].value >= bound[0].value ? bound[1].value - bound[0].value + 1 : 0;
        return (Objects){address, count, declared};
    }
    const ArrayDescriptor *array = (const ArrayDescriptor *)address;
    if (component->genre != GENRE_ALLOCATABLE || !array->data)
        return (Objects){0};
    /* A descriptor that was mapped names the host's description of the type, so it is asked only about an extension. */
    bool isDeclaredType = declared && declared->size == array->elementSize;
    return (Objects){array->data, countElements(array), isDeclaredType ? declared : derivedTypeOf(array)};
}

void startWalk(Walk *walk, Level level)
{
    walk->levels = walk->firstLevels;
    walk->capacity = sizeof walk->firstLevels / sizeof(Level);
    walk->depth = 1;
    walk->levels[0] = level;
}

INLINE void freeLevels(Walk *walk)
{
    if (walk->levels != walk->firstLevels)
        free(walk->levels);
}

void enterLevel(Walk *walk, Level level)
{
    if (walk->depth == walk->capacity) {
        Level *more = malloc(2 * walk->capacity * sizeof(Level));
        require(more, HEAP_IS_FULL, NO_PLACE);
        moveBytes(more, walk->levels, walk->depth * sizeof(Level));
        freeLevels(walk);
        walk->levels = more;
        walk->capacity *= 2;
    }
    walk->levels[walk->depth++] = level;
}

Visit visitNext(Walk *walk)
{
    while (walk->depth > 0) {
        Level *level = &walk->levels[walk->depth - 1];
        Objects *left = &level->left;
        if (left->count == 0) {
            if (level->uncopied)
                moveBytes(level->uncopied, level->uncopied + level->toSource, (size_t)(left->first - level->uncopied));
            if (level->storage)
                free(level->storage);
            walk->depth--;
        } else if (level->component < left->type->components.dimensions[0].extent) {
            const Component *component = &left->type->components.at[level->component++];
            const DerivedType *declared = component->derived.at == ENCLOSING_TYPE ? left->type : component->derived.at;
            return (Visit){component, declared, left->first + component->offset, level};
        } else {
            *left = (Objects){left->first + left->type->size, left->count - 1, left->type};
            level->component = 0;
        }
    }
    freeLevels(walk);
    return (Visit){0};
}
