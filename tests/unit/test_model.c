/* Seeded random constructs, run on the table and on a model that knows only bytes and counts. */
#include "fixture.h"

enum { BYTES = 1500, MAX_CLAUSES = 48, ROUNDS = 6000 };

static uint8_t host[BYTES];

static struct {
    uint8_t host[BYTES];
    uint8_t device[BYTES];
    size_t owner[BYTES]; /* the first byte of its entry plus one, or zero */
    unsigned dynamic[BYTES + 1];
    unsigned hold[BYTES + 1];
} model;

static uint64_t seed;
static bool countsEachItem;

static size_t firstOf(const Clause *clause)
{
    return (size_t)((uint8_t *)clause->begin - host);
}

/* Inside one entry or wholly absent, since anything else is an error. */
static Clause randomClause(ConstructKind kind)
{
    size_t first = randomBelow(&seed, BYTES);
    size_t size = 1;
    for (size_t wanted = 1 + randomBelow(&seed, 40);
         size < wanted && first + size < BYTES && model.owner[first + size] == model.owner[first];)
        size++;
    uint32_t flags = (uint32_t)randomBelow(&seed, 4);
    if (kind == CONSTRUCT_UPDATE)
        return (Clause){host + first, size, 0, NULL};
    flags &= kind == CONSTRUCT_ENTER_DATA ? MAP_TO : kind == CONSTRUCT_EXIT_DATA ? MAP_FROM : MAP_TOFROM;
    flags |= randomBelow(&seed, 6) ? 0 : MAP_ALWAYS;
    flags |= randomBelow(&seed, 8) ? 0 : MAP_HOLD;
    flags |= kind == CONSTRUCT_EXIT_DATA && !(flags & MAP_HOLD) && !randomBelow(&seed, 3) ? MAP_DELETE : 0;
    return (Clause){host + first, size, flags, NULL};
}

/* Which counts the construct touches in each entry. */
static void gatherFlags(const Clause *clauses, size_t count, uint32_t *flags)
{
    memset(flags, 0, (BYTES + 1) * sizeof *flags);
    for (const Clause *clause = clauses; clause < clauses + count; clause++)
        flags[model.owner[firstOf(clause)]] |=
            (clause->flags & MAP_HOLD ? USE_HOLD : USE_DYNAMIC) | (clause->flags & MAP_DELETE ? USE_DELETE : 0);
}

/* OpenACC's enter data and exit data count each item. */
static void countFurtherItems(const Clause *clauses, size_t count, bool raises)
{
    bool isNamed[BYTES + 1] = {0};
    for (const Clause *clause = clauses; clause < clauses + count; clause++) {
        size_t entry = model.owner[firstOf(clause)];
        if (entry && isNamed[entry] && countsEachItem)
            model.dynamic[entry] = raises ? model.dynamic[entry] + 1 : excessOver(model.dynamic[entry], 1);
        isNamed[entry] = true;
    }
}

/* New bytes that nothing copied are unknown, so `isKnown` says which to compare. */
static void enterModel(const Clause *clauses, size_t count, bool *isKnown)
{
    bool isNew[BYTES] = {0};
    bool continues[BYTES] = {0};
    for (const Clause *clause = clauses; clause < clauses + count; clause++) {
        for (size_t at = firstOf(clause); at < firstOf(clause) + clause->size && !model.owner[at]; at++) {
            isNew[at] = true;
            continues[at] |= at > firstOf(clause);
        }
    }
    for (size_t at = 0; at < BYTES; at++) {
        isKnown[at] = !isNew[at];
        if (isNew[at])
            model.owner[at] = continues[at] ? model.owner[at - 1] : at + 1;
    }
    for (const Clause *clause = clauses; clause < clauses + count; clause++) {
        if ((clause->flags & MAP_TO) && (isNew[firstOf(clause)] || (clause->flags & MAP_ALWAYS))) {
            memcpy(model.device + firstOf(clause), model.host + firstOf(clause), clause->size);
            memset(isKnown + firstOf(clause), true, clause->size);
        }
    }
    uint32_t flags[BYTES + 1];
    gatherFlags(clauses, count, flags);
    for (size_t entry = 1; entry <= BYTES; entry++) {
        model.dynamic[entry] += (flags[entry] & USE_DYNAMIC) != 0;
        model.hold[entry] += (flags[entry] & USE_HOLD) != 0;
    }
    countFurtherItems(clauses, count, true);
}

static bool isDead(size_t entry)
{
    return !model.dynamic[entry] && !model.hold[entry];
}

static void exitModel(const Clause *clauses, size_t count)
{
    uint32_t flags[BYTES + 1];
    gatherFlags(clauses, count, flags);
    for (size_t entry = 1; entry <= BYTES; entry++) {
        model.dynamic[entry] -=
            flags[entry] & USE_DELETE ? model.dynamic[entry] : (flags[entry] & USE_DYNAMIC) && model.dynamic[entry];
        model.hold[entry] -= (flags[entry] & USE_HOLD) && model.hold[entry];
    }
    countFurtherItems(clauses, count, false);
    for (const Clause *clause = clauses; clause < clauses + count; clause++) {
        size_t entry = model.owner[firstOf(clause)];
        if (entry && (clause->flags & MAP_FROM) && (isDead(entry) || (clause->flags & MAP_ALWAYS)))
            memcpy(model.host + firstOf(clause), model.device + firstOf(clause), clause->size);
    }
    for (size_t at = 0; at < BYTES; at++)
        if (isDead(model.owner[at]))
            model.owner[at] = 0;
}

/* Checks what the items' counterparts hold, then overwrites them. */
static void playKernel(const Construct *construct, const Clause *clauses, size_t count, bool *isKnown)
{
    for (size_t position = 0; position < count; position++) {
        uint8_t *device = counterpartOf(construct, position);
        assert_int_equal((uintptr_t)device % 16, (uintptr_t)clauses[position].begin % 16);
        for (size_t at = firstOf(&clauses[position]), end = at + clauses[position].size; at < end; at++, device++) {
            if (isKnown[at])
                assert_int_equal(*device, model.device[at]);
            *device = model.device[at] = (uint8_t)randomBelow(&seed, 256);
            isKnown[at] = true;
        }
    }
}

static void runOnBoth(MappingTable *table, ConstructKind kind, Clause *clauses, size_t count)
{
    bool isKnown[BYTES];
    if (kind == CONSTRUCT_EXIT_DATA) {
        assert_int_equal(runDirective(table, kind, clauses, count), FERRY_OK);
        exitModel(clauses, count);
    } else if (kind == CONSTRUCT_UPDATE) {
        bool isUpload = randomBelow(&seed, 2);
        for (Clause *clause = clauses; clause < clauses + count; clause++) {
            clause->flags = isUpload ? MAP_TO : MAP_FROM;
            size_t first = firstOf(clause);
            if (model.owner[first])
                memcpy((isUpload ? model.device : model.host) + first, (isUpload ? model.host : model.device) + first,
                       clause->size);
        }
        assert_int_equal(runDirective(table, kind, clauses, count), FERRY_OK);
    } else if (kind == CONSTRUCT_ENTER_DATA) {
        assert_int_equal(runDirective(table, kind, clauses, count), FERRY_OK);
        enterModel(clauses, count, isKnown);
        for (size_t at = 0; at < BYTES; at++)
            if (!isKnown[at])
                *(uint8_t *)onDevice(table, host + at) = model.device[at];
    } else {
        Construct *region = beginRegion(table, clauses, count);
        enterModel(clauses, count, isKnown);
        playKernel(region, clauses, count, isKnown);
        assert_int_equal(endRegion(region), FERRY_OK);
        exitModel(clauses, count);
    }
}

static void compareWithModel(MappingTable *table)
{
    assert_memory_equal(host, model.host, BYTES);
    for (size_t at = 0, end; at < BYTES; at = end) {
        for (end = at; end < BYTES && model.owner[end] == model.owner[at];)
            end++;
        Sighting seen;
        Range range = {(uintptr_t)host + at, (uintptr_t)host + end};
        assert_int_equal(lookupMapping(table, range, &seen), model.owner[at] ? MATCH_INSIDE : MATCH_ABSENT);
        if (!model.owner[at])
            continue;
        assert_memory_equal(&seen.host, &range, sizeof range);
        assert_int_equal(seen.state.counts & ~IS_KEPT,
                         model.dynamic[model.owner[at]] * ONE_DYNAMIC + model.hold[model.owner[at]] * ONE_HOLD);
        assert_memory_equal(onDevice(table, host + at), model.device + at, end - at);
    }
}

/* A data region's items all have the structured count, and no other directive's has. */
static void turnIntoOpenAcc(ConstructKind kind, Clause *clauses, size_t count)
{
    bool isData = kind == CONSTRUCT_ENTER_DATA || kind == CONSTRUCT_EXIT_DATA;
    nextTraits.isStructured = isData && !randomBelow(&seed, 4);
    countsEachItem = isData && !nextTraits.isStructured;
    for (Clause *clause = clauses; clause < clauses + count; clause++) {
        clause->flags &= ~(uint32_t)(MAP_ALWAYS | MAP_HOLD);
        if (nextTraits.isStructured)
            clause->flags = (clause->flags & ~(uint32_t)MAP_DELETE) | MAP_HOLD;
    }
}

static void agreesWithTheModel(void **state)
{
    static const ConstructKind kinds[] = {CONSTRUCT_TARGET,    CONSTRUCT_ENTER_DATA, CONSTRUCT_EXIT_DATA,
                                          CONSTRUCT_EXIT_DATA, CONSTRUCT_EXIT_DATA,  CONSTRUCT_UPDATE};
    memset(&model, 0, sizeof model);
    memset(host, 0, sizeof host);
    for (size_t round = 0; round < ROUNDS; round++) {
        ConstructKind kind = kinds[randomBelow(&seed, COUNT_OF(kinds))];
        Clause clauses[MAX_CLAUSES];
        size_t count = 1 + randomBelow(&seed, randomBelow(&seed, 8) ? 5 : MAX_CLAUSES);
        for (size_t at = 0; at < count; at++) {
            clauses[at] = randomClause(kind);
            host[firstOf(&clauses[at])] = model.host[firstOf(&clauses[at])] = (uint8_t)round;
        }
        countsEachItem = false;
        if (nextTraits.convention == FERRY_CALL_GCC_OPENACC)
            turnIntoOpenAcc(kind, clauses, count);
        runOnBoth(*state, kind, clauses, count);
        compareWithModel(*state);
    }
}

static void agreesWithTheModelOfOpenAcc(void **state)
{
    nextTraits.convention = FERRY_CALL_GCC_OPENACC;
    agreesWithTheModel(state);
}

static void *doNothing(void *unused)
{
    return unused;
}

/* A region's own entries are handled differently once a process has had a second thread. */
static void agreesWithTheModelAmongThreads(void **state)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, doNothing, NULL), 0);
    pthread_join(thread, NULL);
    agreesWithTheModel(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_BOTH_DEVICES(agreesWithTheModel),
                                       ON_BOTH_DEVICES(agreesWithTheModelOfOpenAcc),
                                       cmocka_unit_test_setup(agreesWithTheModelAmongThreads, setUpImmediate)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
