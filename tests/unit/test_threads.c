/* Threads that create, join, borrow and remove the same entries. No update may be lost, and no kernel
 * may see a half-made entry. */
#include "fixture.h"
#include "mapping/loan.h"

#include <sched.h>

enum { THREADS = 6, ROUNDS = 4000, CELLS = 4 };

typedef struct {
    size_t visits[THREADS];
    size_t *payload;
} Cell;

static MappingTable *table;
static size_t payloads[CELLS];
static Cell cells[CELLS];
static size_t expectedVisits[THREADS][CELLS];
static size_t faults;

static void visit(Cell *onTheDevice, size_t cell, size_t self)
{
    FETCH_ADD(faults, onTheDevice->visits[self]++ != expectedVisits[self][cell]++);
}

/* Two cells in either order, each with its pointer. */
static void runRegion(size_t self, size_t a, size_t b, bool yields)
{
    Construct *region = beginRegion(table, CLAUSES(WHOLE(cells[a], MAP_TOFROM), WHOLE(cells[b], MAP_TOFROM),
                                                   {&payloads[a], sizeof(size_t), MAP_TO, (void *)&cells[a].payload}));
    Cell *first = counterpartOf(region, 0);
    if (yields)
        sched_yield();
    FETCH_ADD(faults, first->payload != counterpartOf(region, 2) || *first->payload != a + 100);
    visit(first, a, self);
    visit(counterpartOf(region, 1), b, self);
    FETCH_ADD(faults, endRegion(region) != FERRY_OK);
}

static void runOnLoan(size_t self, size_t cell, bool yields)
{
    Loan loan = prepareLoan(table);
    const Hint *entry = borrowEntry(&loan, (uintptr_t)&cells[cell], sizeof cells[cell]);
    if (!entry) {
        closeLoan(&loan);
        return;
    }
    Cell *onTheDevice = (Cell *)((uintptr_t)&cells[cell] + entry->offset);
    runLoan(&loan);
    if (yields)
        sched_yield();
    visit(onTheDevice, cell, self);
    if (!repayLoan(&loan))
        FETCH_ADD(faults, endRecalledRegion(table, CLAUSES(WHOLE(cells[cell], MAP_FROM))) != FERRY_OK);
}

static void *work(void *argument)
{
    size_t self = (size_t)argument;
    uint64_t seed = self;
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t cell = randomBelow(&seed, CELLS);
        bool yields = randomBelow(&seed, 4) == 0;
        if (table->device->info.hostAddressable && randomBelow(&seed, 2))
            runOnLoan(self, cell, yields);
        else
            runRegion(self, cell, (cell + 1 + randomBelow(&seed, CELLS - 1)) % CELLS, yields);
    }
    return NULL;
}

static void noUpdateIsLost(void **state)
{
    table = *state;
    memset(expectedVisits, 0, sizeof expectedVisits);
    for (size_t cell = 0; cell < CELLS; cell++) {
        payloads[cell] = cell + 100;
        cells[cell] = (Cell){.payload = &payloads[cell]};
    }
    pthread_t threads[THREADS];
    for (size_t self = 0; self < THREADS; self++)
        assert_int_equal(pthread_create(&threads[self], NULL, work, (void *)self), 0);
    for (size_t self = 0; self < THREADS; self++)
        pthread_join(threads[self], NULL);
    assert_int_equal(faults, 0);
    assert_null(findAbove(&table->byBegin, 0).value);
    for (size_t cell = 0; cell < CELLS; cell++) {
        assert_ptr_equal(cells[cell].payload, &payloads[cell]);
        for (size_t self = 0; self < THREADS; self++)
            assert_int_equal(cells[cell].visits[self], expectedVisits[self][cell]);
    }
    assert_int_equal(trimPool(&table->device->pool), FERRY_OK);
    assert_int_equal(deviceCounts.liveBytes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_BOTH_DEVICES(noUpdateIsLost)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
