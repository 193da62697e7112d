// expects: a list means the same however many items a mapper adds to it.
#include "check.h"

struct Row {
    int count, *values;
};
#pragma omp declare mapper(Row row) map(row, row.values[0 : row.count])

static void captureIsCopiedHoweverLongTheList()
{
    Row rows[100];
    int values[100] = {0}, scale = 3;
    for (int i = 0; i < 100; i++)
        rows[i] = {1, &values[i]};
    auto where = [&] { return (uintptr_t)&scale; };
    for (int count = 1; count <= 100; count *= 10) {
        uintptr_t seen = 0;
#pragma omp target map(rows[0 : count]) map(from : seen)
        seen = where() + (uintptr_t)rows[0].count - 1;
        CHECK(seen && seen != where());
    }
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(captureIsCopiedHoweverLongTheList);
    return endChecks();
}
