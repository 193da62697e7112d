/* Finds the bytes that a datatype names, by asking MPI how it was made. */
#include "check/mpi/calls.h"

#include "check/shared.h"

/* One element of a type, at address zero. Addresses wrap round, so it may have negative ones. */
typedef struct {
    Runs runs;
    int64_t extent;
} Layout;

/* The arguments of a type's constructor. */
typedef struct {
    Combiner combiner;
    int64_t *values; /* the numbers, whatever their C type, in the order of MPI_Type_get_contents */
    void *types;
    size_t typeCount;
} Recipe;

/* The indices of one dimension of an array: `block` in a row from `first` on, and again after each `period`. */
typedef struct {
    int64_t size, first, block, period;
} Selection;

static Layout layoutOf(Handle type);

int64_t extentOf(Handle type)
{
    int64_t lowerBound, extent;
    mpi.Type_get_extent_x(type, &lowerBound, &extent);
    return extent;
}

static void addRun(Runs *runs, uintptr_t begin, size_t size, size_t valueBytes)
{
    size_t last = runs->count - 1;
    if (runs->count && runs->at[last].bytes.end == begin && runs->at[last].valueBytes == valueBytes)
        runs->at[last].bytes.end += size;
    else if (size)
        *PUSH(*runs) = (Run){{begin, begin + size}, valueBytes};
}

static void repeat(Runs *runs, const Layout *element, int64_t address, int64_t count)
{
    const Run *first = element->runs.at;
    if (element->runs.count == 0 || count <= 0)
        return;
    if (element->runs.count == 1 && (int64_t)(first->bytes.end - first->bytes.begin) == element->extent) {
        addRun(runs, (uintptr_t)address + first->bytes.begin, (size_t)(count * element->extent), first->valueBytes);
        return;
    }
    for (int64_t index = 0; index < count; index++, address += element->extent)
        FOR_EACH (run, element->runs)
            addRun(runs, (uintptr_t)address + run->bytes.begin, run->bytes.end - run->bytes.begin, run->valueBytes);
}

static bool isPredefined(Combiner combiner)
{
    return combiner == COMBINER_NAMED || (combiner >= COMBINER_F90_REAL && combiner <= COMBINER_F90_INTEGER);
}

/* How many of each kind of argument a constructor took. */
typedef struct {
    int64_t integers, addresses, largeCounts, types;
    Combiner combiner;
} Envelope;

static Envelope envelopeOf(Handle type)
{
    Envelope envelope = {0};
    int combiner, integers, addresses, types;
    if (mpi.Type_get_envelope_c) {
        mpi.Type_get_envelope_c(type, &envelope.integers, &envelope.addresses, &envelope.largeCounts, &envelope.types,
                                &combiner);
    } else {
        mpi.Type_get_envelope(type, &integers, &addresses, &types, &combiner);
        envelope = (Envelope){.integers = integers, .addresses = addresses, .types = types};
    }
    envelope.combiner = (Combiner)(combiner - mpi.combinerNamed);
    return envelope;
}

static Recipe recipeOf(Handle type, Envelope has)
{
    int *integers = allocZeroed((size_t)has.integers + 1, sizeof *integers);
    int64_t *values = allocZeroed((size_t)(has.integers + has.addresses + has.largeCounts) + 1, sizeof *values);
    void *types = allocZeroed((size_t)has.types + 1, sizeof(Handle));
    /* A constructor for large counts has them where the ordinary one has its first array of sizes. */
    int64_t before = has.combiner == COMBINER_SUBARRAY ? 1 : has.combiner == COMBINER_DARRAY ? 3 : has.integers;
    int64_t *addresses = values + has.integers + has.largeCounts;
    if (mpi.Type_get_contents_c)
        mpi.Type_get_contents_c(type, has.integers, has.addresses, has.largeCounts, has.types, integers, addresses,
                                values + before, types);
    else
        mpi.Type_get_contents(type, (int)has.integers, (int)has.addresses, (int)has.types, integers, addresses, types);
    for (int64_t at = 0; at < has.integers; at++)
        values[at < before ? at : at + has.largeCounts] = integers[at];
    free(integers);
    return (Recipe){has.combiner, values, types, (size_t)has.types};
}

static void disposeOfRecipe(Recipe *recipe)
{
    for (size_t at = 0; at < recipe->typeCount; at++) {
        Handle type = handleAt((uintptr_t)recipe->types, at);
        if (!isPredefined(envelopeOf(type).combiner))
            mpi.Type_free(&type);
    }
    free(recipe->values);
    free(recipe->types);
}

static Runs runsOfPredefined(Handle type)
{
    int64_t size, lowerBound, span;
    mpi.Type_size_x(type, &size);
    mpi.Type_get_true_extent_x(type, &lowerBound, &span);
    Runs runs = {0};
    /* Only MPI_SHORT_INT has a hole. Bytes and characters may be structs. */
    size_t afterHole = span > size ? sizeof(int) : 0, valueBytes = size == 4 ? 4 : 8;
    addRun(&runs, 0, (size_t)size - afterHole, valueBytes);
    addRun(&runs, (size_t)span - afterHole, afterHole, afterHole);
    return runs;
}

/* For a darray, whose processes are numbered as in a C array. */
static Selection selectDistributed(const int64_t *values, int64_t dimension)
{
    int64_t count = values[2], rank = values[1];
    const int64_t *sizes = values + 3, *ways = sizes + count, *blocks = ways + count, *processes = blocks + count;
    for (int64_t later = count - 1; later > dimension; later--)
        rank /= processes[later];
    int64_t size = sizes[dimension], sharers = processes[dimension], block = blocks[dimension];
    if (ways[dimension] != mpi.distributeBlock && ways[dimension] != mpi.distributeCyclic)
        return (Selection){size, 0, size, size};
    if (block == mpi.distributeDefault)
        block = ways[dimension] == mpi.distributeCyclic ? 1 : (size + sharers - 1) / sharers;
    return (Selection){size, rank % sharers * block, block, sharers * block};
}

/* Takes over the element's runs. */
static Runs runsOfArray(const Recipe *recipe, Layout element)
{
    const int64_t *values = recipe->values;
    bool isSubarray = recipe->combiner == COMBINER_SUBARRAY;
    int64_t count = values[isSubarray ? 0 : 2], order = values[isSubarray ? 1 + 3 * count : 3 + 4 * count];
    for (int64_t step = 0; step < count; step++) {
        int64_t at = order == mpi.orderC ? count - 1 - step : step; /* from the fastest dimension to the slowest */
        Selection chosen =
            isSubarray ? (Selection){values[1 + at], values[1 + 2 * count + at], values[1 + count + at], values[1 + at]}
                       : selectDistributed(values, at);
        Layout whole = {.extent = element.extent * chosen.size};
        for (int64_t first = chosen.first; first < chosen.size; first += chosen.period)
            repeat(&whole.runs, &element, first * element.extent,
                   (int64_t)minSize((size_t)chosen.block, (size_t)(chosen.size - first)));
        free(element.runs.at);
        element = whole;
    }
    return element.runs;
}

/* One block of a vector, an indexed type or a struct. */
static void addBlock(Runs *runs, const Recipe *recipe, const Layout *element, int64_t index)
{
    const int64_t *values = recipe->values;
    Combiner kind = recipe->combiner;
    bool isVector = kind >= COMBINER_VECTOR && kind <= COMBINER_HVECTOR;
    bool hasOneLength = isVector || kind == COMBINER_INDEXED_BLOCK || kind == COMBINER_HINDEXED_BLOCK;
    bool countsElements = kind == COMBINER_VECTOR || kind == COMBINER_INDEXED || kind == COMBINER_INDEXED_BLOCK;
    int64_t displacement = isVector ? index * values[2] : values[1 + (hasOneLength ? 1 : values[0]) + index];
    repeat(runs, element, displacement * (countsElements ? element->extent : 1), values[hasOneLength ? 1 : 1 + index]);
}

static Runs runsOfDerived(const Recipe *recipe)
{
    Runs runs = {0};
    if (recipe->combiner == COMBINER_STRUCT || recipe->combiner == COMBINER_STRUCT_INTEGER) {
        for (size_t index = 0; index < recipe->typeCount; index++) {
            Layout member = layoutOf(handleAt((uintptr_t)recipe->types, index));
            addBlock(&runs, recipe, &member, (int64_t)index);
            free(member.runs.at);
        }
        return runs;
    }
    Layout element = layoutOf(handleAt((uintptr_t)recipe->types, 0));
    if (recipe->combiner == COMBINER_DUP || recipe->combiner == COMBINER_RESIZED)
        return element.runs;
    if (recipe->combiner == COMBINER_SUBARRAY || recipe->combiner == COMBINER_DARRAY)
        return runsOfArray(recipe, element);
    if (recipe->combiner == COMBINER_CONTIGUOUS)
        repeat(&runs, &element, 0, recipe->values[0]);
    else
        for (int64_t index = 0; index < recipe->values[0]; index++)
            addBlock(&runs, recipe, &element, index);
    free(element.runs.at);
    return runs;
}

static Layout layoutOf(Handle type)
{
    Envelope envelope = envelopeOf(type);
    if (isPredefined(envelope.combiner))
        return (Layout){runsOfPredefined(type), extentOf(type)};
    Recipe recipe = recipeOf(type, envelope);
    Layout layout = {runsOfDerived(&recipe), extentOf(type)};
    disposeOfRecipe(&recipe);
    return layout;
}

void addElements(Runs *runs, uintptr_t address, int64_t count, Handle type)
{
    if (count <= 0)
        return;
    Layout element = layoutOf(type);
    repeat(runs, &element, (int64_t)address, count);
    free(element.runs.at);
}

size_t countBytes(const Runs *runs)
{
    size_t count = 0;
    FOR_EACH (run, *runs)
        count += sizeOf(run->bytes);
    return count;
}
