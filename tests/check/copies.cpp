/* Copies of unwritten bytes. A comment "finds KIND VARIABLE" marks a use of them, and the other cases are correct. */
#include "cases.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <omp.h>
#include <optional>
#include <tuple>
#include <variant>

static volatile double sink;

/* Makes items in unwritten device memory, copies them in a second kernel, and checks them there and on the host. */
template <class Item, class Make, class IsRight> static void roundTrip(int n, Make make, IsRight isRight)
{
    char *first = new (std::align_val_t(64)) char[n * sizeof(Item)];
    char *second = new (std::align_val_t(64)) char[n * sizeof(Item)];
    int right = 0;
#pragma omp target data map(alloc : first[0 : n * sizeof(Item)]) map(from : second[0 : n * sizeof(Item)])
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < n; i++)
            make(*(new (first + i * sizeof(Item)) Item), i);
#pragma omp target teams distribute parallel for
        for (int i = 0; i < n; i++)
            ((Item *)second)[n - 1 - i] = ((Item *)first)[i];
#pragma omp target map(tofrom : right)
        for (int i = 0; i < n; i++) {
            Item local = ((Item *)second)[n - 1 - i];
            right += isRight(local, i);
        }
    }
    for (int i = 0; i < n; i++) {
        Item local = ((Item *)second)[n - 1 - i];
        right += isRight(local, i);
    }
    EXPECT(right == 2 * n);
}

struct Vector3 {
    alignas(32) double x;
    double y, z;
};

CASE(paddingAtTheEnd)
{
    roundTrip<Vector3>(
        n, [](Vector3 &v, int i) { v.x = v.y = v.z = i; }, [](Vector3 v, int i) { return v.x + v.y + v.z == 3.0 * i; });
}

CASE(paddingOfACacheLine)
{
    struct alignas(64) Counter {
        int value;
    };
    roundTrip<Counter>(n, [](Counter &c, int i) { c.value = i; }, [](Counter c, int i) { return c.value == i; });
}

CASE(paddingBetweenMembers)
{
    struct Mixed {
        unsigned char tag;
        short level;
        long double value;
    };
    roundTrip<Mixed>(
        n, [](Mixed &m, int i) { m.tag = (unsigned char)i, m.level = (short)i, m.value = i; },
        [](Mixed m, int i) { return m.tag == (unsigned char)i && m.level == (short)i && m.value == i; });
}

CASE(bitFields)
{
    struct Tag {
        unsigned kind : 4, owner : 27, isLive : 1;
    };
    roundTrip<Tag>(
        n, [](Tag &t, int i) { t.kind = i % 16, t.owner = i, t.isLive = 1; },
        [](Tag t, int i) { return t.kind == i % 16 && t.owner == i && t.isLive; });
}

CASE(bitFieldsLeftUnwritten)
{
    struct Key {
        unsigned long low : 8, spare : 24, high : 32;
    };
    roundTrip<Key>(n, [](Key &k, int i) { k.high = i, k.high++; }, [](Key k, int i) { return k.high == i + 1; });
}

template <class Value, class Make> static void roundTripOptionals(int n, Make makeValue)
{
    using Maybe = std::optional<Value>;
    roundTrip<Maybe>(
        n,
        [=](Maybe &maybe, int i) {
            if (i % 3 == 0)
                maybe = makeValue(i);
        },
        [=](Maybe maybe, int i) { return i % 3 ? !maybe : *maybe == makeValue(i); });
}

CASE(emptyOptionalDoubles)
{
    roundTripOptionals<double>(n, [](int i) { return i + 0.5; });
}

CASE(emptyOptionalIntegers)
{
    roundTripOptionals<int>(n, [](int i) { return i; });
    roundTripOptionals<char>(n, [](int i) { return (char)i; });
}

CASE(emptyOptionalArrays)
{
    roundTripOptionals<std::array<float, 20>>(n, [](int i) { return std::array<float, 20>{(float)i}; });
}

CASE(choosesAfterComputing)
{
    using Maybe = std::optional<float>;
    char *bytes = new char[n * sizeof(Maybe)];
    int count = 0, doubled = 0;
#pragma omp target data map(alloc : bytes[0 : n * sizeof(Maybe)])
    {
#pragma omp target
        for (int i = 0; i < n; i++)
            i % 2 ? new ((Maybe *)bytes + i) Maybe(1) : new ((Maybe *)bytes + i) Maybe;
#pragma omp target map(tofrom : count, doubled)
        for (int i = 0; i < n; i++) {
            Maybe maybe = ((Maybe *)bytes)[i];
            count += maybe && *maybe > 0;
            doubled += maybe ? (int)(*maybe * 2) : 0;
        }
    }
    EXPECT(count == n / 2 && doubled == 2 * count);
}

CASE(smallerAlternativeOfAVariant)
{
    using Either = std::variant<short, std::array<double, 4>>;
    roundTrip<Either>(
        n, [](Either &e, int i) { e = (short)i; },
        [](Either e, int i) { return e.index() == 0 && *std::get_if<0>(&e) == (short)i; });
}

CASE(partlyFilledList)
{
    struct List {
        int count, items[15];
    };
    roundTrip<List>(
        n, [](List &list, int i) { std::fill_n(list.items, list.count = i % 4, 1); },
        [](List list, int i) { return std::count(list.items, list.items + list.count, 1) == i % 4; });
}

CASE(shortTextInALongArray)
{
    struct Name {
        char text[100];
    };
    roundTrip<Name>(
        n, [](Name &name, int) { memcpy(name.text, "ab", 3); }, [](Name name, int) { return strlen(name.text) == 2; });
}

CASE(swapsPaddedItems)
{
    auto *items = new Vector3[n];
#pragma omp target map(from : items[0 : n])
    {
        for (int i = 0; i < n; i++)
            items[i].x = items[i].y = items[i].z = i;
        std::reverse(items, items + n);
    }
    std::swap(items[0], items[n - 1]);
    EXPECT(items[0].z == 0 && items[n - 1].x == n - 1);
}

CASE(copiesAnUnwrittenHalo)
{
    double *a = new double[n + 2], *b = new double[n + 2], sum = 0;
#pragma omp target map(alloc : a[0 : n + 2], b[0 : n + 2]) map(tofrom : sum)
    {
        std::fill_n(a + 1, n, 1);
        for (int i = 0; i < n + 2; i++)
            b[i] = a[i];
        for (int i = 1; i <= n; i++)
            sum += b[i];
    }
    EXPECT(sum == n);
}

/* All of `a` but its last element is written, and it is copied to `b`, which was. */
template <class Value, class Use> static void useLastOfCopy(int n, Use use)
{
    Value *a = new Value[n], *b = new Value[n]();
    double result;
#pragma omp target data map(alloc : a[0 : n]) map(to : b[0 : n])
    {
#pragma omp target
        std::fill_n(a, n - 1, 1);
#pragma omp target
        memcpy(b, a, n * sizeof *a);
#pragma omp target map(from : result)
        result = use(b[n - 1]);
    }
    sink = result;
}

CASE(usesACopyInALaterKernel)
{
    useLastOfCopy<double>(n, [](double value) { return value + 1; }); // finds uninitialized b
}

CASE(dividesACopy)
{
    useLastOfCopy<long>(n, [](long value) { return value / 3; }); // finds uninitialized b
}

CASE(usesACopyInTheSameKernel)
{
    float *a = new float[n], *b = new float[n];
#pragma omp target map(alloc : a[0 : n], b[0 : n])
    {
        ((volatile float *)b)[0] = a[0];
        ((volatile float *)b)[1] = 2 * ((volatile float *)b)[0]; // finds uninitialized b
    }
}

CASE(usesAMemberOfALocalCopy)
{
    auto *items = new Vector3[n];
#pragma omp target map(alloc : items[0 : n])
    {
        items[0].x = items[0].y = n;
        Vector3 local = items[0];
        items[1].x = local.x * local.z; // finds uninitialized items
    }
}

CASE(usesAnEmptyOptional)
{
    char *bytes = new char[n * sizeof(std::optional<int>)];
    int result;
#pragma omp target data map(alloc : bytes[0 : n * sizeof(std::optional<int>)])
    {
#pragma omp target
        new (bytes) std::optional<int>;
#pragma omp target map(from : result)
        /* NOLINTNEXTLINE(bugprone-unchecked-optional-access): that is the bug */
        result = n * **(std::optional<int> *)bytes; // finds uninitialized bytes
    }
}

CASE(testsAnUnwrittenFlag)
{
    unsigned *flags = new unsigned[n];
    int count = 0;
#pragma omp target map(alloc : flags[0 : n]) map(tofrom : count)
    count = flags[n / 2] & 4 ? n : 7; // finds uninitialized flags
}

CASE(takesAnAbsoluteDifference)
{
    double *a = new double[n], largest = 0;
#pragma omp target map(alloc : a[0 : n]) map(tofrom : largest)
    for (int i = 0; i < n; i++)
        largest += fabs(a[i] - 1); // finds uninitialized a
}

CASE(addsUnwrittenCharacters)
{
    signed char *text = new signed char[n];
    int sum = 0;
#pragma omp target map(alloc : text[0 : n]) map(tofrom : sum)
    sum = text[0] * n; // finds uninitialized text
}

CASE(givesUnwrittenToALibrary)
{
    double *a = new double[n];
#pragma omp target map(alloc : a[0 : n])
    a[1] = cbrt(a[0]); // finds uninitialized a
}

CASE(usesACopyBetweenDevices)
{
    auto *first = (double *)omp_target_alloc(n * sizeof(double), 0);
    auto *second = (double *)omp_target_alloc(n * sizeof(double), 1);
    omp_target_memcpy(second, first, n * sizeof(double), 0, 0, 1, 0);
#pragma omp target is_device_ptr(second) device(1)
    second[0] += 1; // finds uninitialized -
    omp_target_free(first, 0);
    omp_target_free(second, 1);
}

CASE(hostUsesACopyMuchLater)
{
    int count = n + 2000;
    double *a = new double[count](), *b = new double[count];
#pragma omp target map(alloc : a[0 : count]) map(from : b[0 : count])
    std::copy_n(a, count, b);
    for (int i = 0; i < 100000; i++)
        sink = i;
    sink = 2 * b[1000]; // finds uninitialized b
}

CASE(overrunsOneOfManyBlocks)
{
    int *a = new int[5000]();
    for (int i = 0; i < 5000; i++) {
#pragma omp target enter data map(to : a[i : 1])
    }
    int *last = a + 4999;
#pragma omp target
    last[1] = 1; // finds out-of-bounds a
    for (int i = 0; i < 5000; i++) {
#pragma omp target exit data map(release : a[i : 1])
    }
}
