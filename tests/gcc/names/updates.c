/* GCC leaves each of these whole `declare` variables out of its update's list. */
#include <assert.h>

int table[4], scalar;
static int own[2];
#pragma acc declare create(table, scalar, own)
static int first[2], second[2];

/* An optimiser may give these one call, but their lists tell them apart. */
__attribute__((noinline)) static void move(int isOut)
{
    if (isOut) { /* NOLINT(bugprone-branch-clone): clang does not read the directives. */
                 /* expect acc update self: self(first) self(scalar) */
#pragma acc update self(first, scalar)
    } else {
        /* expect acc update device: device(second) device(own) */
#pragma acc update device(second, own)
    }
}

int main(int count, char **words)
{
    (void)words;
    int seen[4];
#pragma acc enter data create(first, second)
    table[3] = 1;
    scalar = 2;
    own[1] = 3;
    second[0] = 4;
#pragma acc update device(table, scalar)
    move(count - 1);
#pragma acc serial copyout(seen) present(first, second, scalar)
    {
        seen[0] = table[3];
        seen[1] = scalar;
        seen[2] = own[1];
        seen[3] = second[0];
        scalar = first[0] = 20;
    }
    assert(seen[0] == 1 && seen[1] == 2 && seen[2] == 3 && seen[3] == 4);
    move(count);
    assert(scalar == 20 && first[0] == 20);
    return 0;
}
