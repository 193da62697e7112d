/* The index against a plain array, under seeded random changes. */
#include "fixture.h"

enum { KEY_LIMIT = 6000 };

static bool isIn[KEY_LIMIT];

static void toggle(Index *index, size_t key)
{
    if (isIn[key])
        removeKey(index, key);
    else
        insertKey(index, key, &isIn[key]);
    isIn[key] = !isIn[key];
}

static void checkAround(const Index *index, size_t key)
{
    size_t below = key;
    size_t above = key + 1;
    while (below > 0 && !isIn[below])
        below--;
    while (above < KEY_LIMIT && !isIn[above])
        above++;
    assert_ptr_equal(findAtOrBelow(index, key).value, below ? &isIn[below] : NULL);
    assert_ptr_equal(findAbove(index, key).value, above < KEY_LIMIT ? &isIn[above] : NULL);
    assert_ptr_equal(findExactly(index, key), isIn[key] ? &isIn[key] : NULL);
}

static void agreesWithAnArray(void **state)
{
    (void)state;
    Index index = {0};
    uint64_t seed = 1;
    for (size_t round = 0; round < 300; round++) {
        /* Runs up and down fill and empty whole nodes, which single changes would not. */
        size_t key = 1 + randomBelow(&seed, KEY_LIMIT - 1);
        size_t step = (size_t[]){1, -1, 7, -13}[randomBelow(&seed, 4)];
        bool fills = randomBelow(&seed, 2);
        for (size_t length = randomBelow(&seed, 1500); length > 0 && key - 1 < KEY_LIMIT - 1; length--, key += step) {
            if (isIn[key] != fills)
                toggle(&index, key);
            if (length % 16 == 0)
                checkAround(&index, randomBelow(&seed, KEY_LIMIT));
        }
    }
    for (size_t key = 1; key < KEY_LIMIT; key++) {
        checkAround(&index, key);
        if (isIn[key])
            toggle(&index, key);
    }
    assert_null(findAtOrBelow(&index, UINTPTR_MAX).value);
    assert_int_equal(index.height, 0);
    destroyIndex(&index);
}

static void keysMoveUp(void **state)
{
    (void)state;
    Index index = {0};
    for (size_t key = 10; key < KEY_LIMIT; key += 10)
        insertKey(&index, key, &isIn[key]);
    for (size_t key = 10; key < KEY_LIMIT; key += 10) {
        replaceKey(&index, key, key + 9);
        assert_ptr_equal(findAtOrBelow(&index, key + 8).value, key > 10 ? &isIn[key - 10] : NULL);
        assert_ptr_equal(findExactly(&index, key + 9), &isIn[key]);
    }
    destroyIndex(&index);
}

static void sortsStably(void **state)
{
    (void)state;
    uint64_t seed = 2;
    SortKeys keys = {0};
    for (size_t count = 0; count < 300; count += 7) {
        for (keys.count = 0; keys.count < count;) {
            SortKey key = {randomBelow(&seed, 40), keys.count};
            *PUSH(keys) = key;
        }
        sortByAddress(&keys);
        for (size_t at = 1; at < count; at++)
            assert_true(keys.at[at - 1].address * 1000 + keys.at[at - 1].position <
                        keys.at[at].address * 1000 + keys.at[at].position);
    }
    free(keys.at);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agreesWithAnArray), cmocka_unit_test(keysMoveUp),
                                       cmocka_unit_test(sortsStably)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
