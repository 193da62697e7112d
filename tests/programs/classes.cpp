// expects: lambdas, references, members and templates map, and global objects are constructed on each device.
#include "check.h"

#pragma omp declare target
int constructions;

struct Ticket {
    int number;
    bool madeOnDevice;
    Ticket() : number(++constructions), madeOnDevice(!omp_is_initial_device())
    {
    }
};

Ticket firstTicket, secondTicket;
#pragma omp end declare target

class Buffer
{
  public:
    explicit Buffer(int count) : length(count), values(newRising(count, 0))
    {
#pragma omp target enter data map(to : this[0 : 1])
#pragma omp target enter data map(to : values[0 : length])
    }

    ~Buffer()
    {
#pragma omp target exit data map(release : values[0 : length])
#pragma omp target exit data map(release : this[0 : 1])
        free(values);
    }

    void scale(int factor)
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < length; i++)
            values[i] *= factor;
    }

    void fetch()
    {
#pragma omp target update from(values[0 : length])
    }

    int length;
    int *values;
};

template <typename Body> static void forEachOnDevice(int count, Body body)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < count; i++)
        body(i);
}

template <typename Number> static Number halveOnDevice(Number value)
{
#pragma omp target map(tofrom : value)
    value /= 2;
    return value;
}

static void globalsAreConstructedOnceInOrder(void)
{
    for (int device = 0; device < omp_get_num_devices(); device++) {
        int seen[4] = {0};
#pragma omp target device(device)
        {
            seen[0] = firstTicket.number;
            seen[1] = secondTicket.number;
            seen[2] = constructions;
            seen[3] = firstTicket.madeOnDevice;
        }
        CHECK(seen[0] == 1 && seen[1] == 2 && seen[2] == 2 && seen[3]);
    }
    CHECK(constructions == 2 && !firstTicket.madeOnDevice);
}

static void methodsUseTheMappedObject(void)
{
    Buffer buffer(100);
    buffer.scale(3);
    CHECK_EQUAL(buffer.values[99], 99);
    CHECK_ATTACHED(buffer.values);
    buffer.fetch();
    CHECK_EQUAL(buffer.values[99], 297);
}

static void referencesMapWhatTheyName(void)
{
    int scalar = 1, values[2] = {2, 3}, *pointer = values;
    int &scalarReference = scalar, *&pointerReference = pointer;
#pragma omp target map(tofrom : scalarReference, pointerReference[0 : 2])
    pointerReference[0] = ++scalarReference + pointerReference[1];
    CHECK(scalar == 2 && values[0] == 5 && pointer == values && !isPresent(values));
}

static void lambdaCapturesByReference(void)
{
    int offset = 5, values[8] = {0};
    auto body = [&](int i) { values[i] = offset + i; };
#pragma omp target data map(to : offset) map(from : values)
    {
        offset = -100;
        forEachOnDevice(8, body);
        CHECK_EQUAL(values[7], 0);
    }
    CHECK(isRising(values, 8, 5));
    body(0);
    CHECK_EQUAL(values[0], -100);
}

static void lambdaCapturesPointersByValue(void)
{
    int offset = 5, *values = newRising(8, 0);
#pragma omp target data map(tofrom : values[0 : 8])
    {
        forEachOnDevice(8, [=](int i) { values[i] += offset; });
        CHECK(isRising(values, 8, 0));
    }
    CHECK(isRising(values, 8, 5));
    free(values);
}

static void lambdaCapturesThis(void)
{
    struct Counter {
        int counts[4] = {0};
        void fill()
        {
            forEachOnDevice(4, [this](int i) { counts[i] = i + 1; });
        }
    } counter;
#pragma omp target data map(tofrom : counter)
    {
        counter.fill();
        CHECK_EQUAL(counter.counts[3], 0);
    }
    CHECK(isRising(counter.counts, 4, 1));
}

static void instancesOfOneTemplateStayApart(void)
{
    CHECK(halveOnDevice(5) == 2 && halveOnDevice(5.0) == 2.5 && halveOnDevice(7.0F) == 3.5F);
}

/* Older compilers leave a mapped object with the host's virtual table. */
#if __clang_major__ >= 23
#pragma omp declare target
struct Shape {
    virtual int corners()
    {
        return omp_is_initial_device() ? -1 : 0;
    }
};

struct Named {
    virtual int letters() = 0;
};

struct Square : Shape, Named {
    int corners() override
    {
        return omp_is_initial_device() ? -1 : 4;
    }
    int letters() override
    {
        return omp_is_initial_device() ? -1 : 6;
    }
};
#pragma omp end declare target

static void virtualCallsReachDeviceCode(void)
{
    Shape circle;
    Square square;
    Shape *first = &circle, *second = &square;
    Named *named = &square;
    for (int device = 0; device < omp_get_num_devices(); device++) {
        int seen[3] = {0};
#pragma omp target device(device) map(to : circle, square)
        {
            seen[0] = first->corners();
            seen[1] = second->corners();
            seen[2] = named->letters();
        }
        CHECK(seen[0] == 0 && seen[1] == 4 && seen[2] == 6);
    }
}
#endif

/* Inline, or clang 14 and 15 number the lambdas of this file differently on the host and the device. */
inline void capturedScalarIsTheMappedOne()
{
    /* For a GPU, clang points the capture at the kernel's firstprivate copy, whatever the runtime attached. */
    if (isOnGpu())
        return;
    int total = 1, unmapped = 0;
    auto add = [&total](int amount) { total += amount; };
#pragma omp target data map(tofrom : total)
    {
#pragma omp target
        add(2);
#pragma omp target map(tofrom : unmapped)
        add(++unmapped);
    }
    CHECK_EQUAL(total, 4);
}

struct Links {
    int *first;
    int &left, &right;
};

static void referenceMembersLeadToTheirCopies()
{
    int values[4] = {1, 2, 3, 4}, left = 10, right = 20;
    Links links = {values, left, right};
    uintptr_t seen[2] = {0, 0};
#pragma omp target data map(tofrom : left, right)
    {
#pragma omp target map(tofrom : links.first[2 : 2], links.left, links.right, seen)
        {
            links.right += links.left + links.first[3];
            seen[0] = (uintptr_t)&links.left;
        }
#pragma omp target map(tofrom : links.right, seen)
        seen[1] = (uintptr_t)&links.right;
        CHECK(seen[0] == deviceAddressOf(&left) && seen[1] == deviceAddressOf(&right) && right == 20);
    }
    CHECK(right == 34 && links.first == values);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(globalsAreConstructedOnceInOrder);
    RUN(methodsUseTheMappedObject);
    RUN(referencesMapWhatTheyName);
    RUN(lambdaCapturesByReference);
    RUN(lambdaCapturesPointersByValue);
    RUN(lambdaCapturesThis);
    RUN(instancesOfOneTemplateStayApart);
#if __clang_major__ >= 23
    RUN(virtualCallsReachDeviceCode);
#endif
    RUN(capturedScalarIsTheMappedOne);
    RUN(referenceMembersLeadToTheirCopies);
    return endChecks();
}
