/* MPI on device buffers, for two ranks. A comment "finds KIND VARIABLE" marks the line of each bug. */
#include "cases.h"

#include <mpi.h>
#include <omp.h>
#include <string.h>

enum { SIZE = 512 };
#define WORLD MPI_COMM_WORLD

static int rank, other;
static volatile int sink;

static void endMpi(void)
{
    MPI_Finalize();
}

static void startMpi(void)
{
    MPI_Init(NULL, NULL);
    atexit(endMpi);
    MPI_Comm_rank(WORLD, &rank);
    other = 1 - rank;
}

static void fill(int *device, int count, int first)
{
#pragma omp target is_device_ptr(device)
    for (int i = 0; i < count; i++)
        device[i] = first + i;
}

static int sumOf(const int *device, int count)
{
    int sum = 0;
#pragma omp target is_device_ptr(device) map(tofrom : sum)
    for (int i = 0; i < count; i++)
        sum += device[i];
    return sum;
}

/* Runs the same calls on host and on device buffers, which must give the same values. On the device, the host's copy of
 * `in` has changed, so any element that the checker does not know to be received is stale. That makes a finding when it
 * is read here. */
typedef void Calls(int *out, int *in);

static void compareWithHost(Calls *calls)
{
    int hostOut[SIZE], expected[SIZE], *out = malloc(sizeof hostOut), *in = malloc(sizeof expected), wrong = 0;
    for (int i = 0; i < SIZE; i++)
        hostOut[i] = out[i] = 1000 * rank + i, expected[i] = -1;
    calls(hostOut, expected);
    /* The device has the right values already, so that only the checker's knowledge can make them valid. */
    memcpy(in, expected, sizeof expected);
#pragma omp target data map(to : out[0 : SIZE], in[0 : SIZE], expected)
    {
        memset(in, 0x55, sizeof expected);
#pragma omp target data use_device_ptr(out, in)
        calls(out, in);
#pragma omp target map(tofrom : wrong)
        for (int i = 0; i < SIZE; i++)
            if (expected[i] != -1)
                wrong += ((volatile int *)in)[i] != expected[i];
    }
    /* Then into unwritten memory, of which exactly the same elements must be written. */
    int *fresh = omp_target_alloc(sizeof expected, 0), got[SIZE], before[SIZE];
    omp_target_memcpy(before, fresh, sizeof before, 0, 0, omp_get_initial_device(), 0);
#pragma omp target data map(to : out[0 : SIZE]) use_device_ptr(out)
    calls(out, fresh);
    omp_target_memcpy(got, fresh, sizeof got, 0, 0, omp_get_initial_device(), 0);
    for (int i = 0; i < SIZE; i++)
        wrong += got[i] != (expected[i] == -1 ? before[i] : expected[i]);
    EXPECT(wrong == 0);
    omp_target_free(fresh, 0);
    free(out);
    free(in);
}

#define SAME_ON_DEVICE(name)                    \
    static void name##Calls(int *out, int *in); \
    CASE(name)                                  \
    {                                           \
        startMpi();                             \
        compareWithHost(name##Calls);           \
    }                                           \
    static void name##Calls(int *out, int *in)

SAME_ON_DEVICE(blocking)
{
    MPI_Status status;
    MPI_Message message;
    if (rank == 0) {
        MPI_Send(out, 10, MPI_INT, 1, 0, WORLD);
        MPI_Ssend(out, 10, MPI_INT, 1, 0, WORLD);
    } else {
        MPI_Recv(in, 50, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &status);
        MPI_Mprobe(0, 0, WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(in + 50, 20, MPI_INT, &message, MPI_STATUS_IGNORE);
        EXPECT(status.MPI_SOURCE == 0);
    }
    MPI_Sendrecv(out, 7, MPI_INT, other, 0, in + 100, 7, MPI_INT, other, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(in + 100, 7, MPI_INT, other, 0, other, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(in + 200, SIZE, MPI_INT, MPI_PROC_NULL, 0, in + 200, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
}

static void completeInWay(int way, MPI_Request *requests)
{
    int left = 2, isDone = 0, index, indices[2], count;
    MPI_Status statuses[2];
    if (way == 0)
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    while (way == 1 && !isDone)
        MPI_Testall(2, requests, &isDone, statuses);
    while (way == 2 && left--)
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    for (; way == 3 && left; left -= isDone)
        MPI_Testany(2, requests, &index, &isDone, statuses);
    for (; way == 4 && left; left -= count)
        MPI_Waitsome(2, requests, &count, indices, statuses);
    for (; way == 5 && left; left -= count)
        MPI_Testsome(2, requests, &count, indices, MPI_STATUSES_IGNORE);
    for (; way == 6 && left; left -= isDone)
        MPI_Test(&requests[left - 1], &isDone, MPI_STATUS_IGNORE);
    while (way == 7 && !isDone)
        MPI_Request_get_status(requests[1], &isDone, MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[1], statuses);
}

SAME_ON_DEVICE(nonBlocking)
{
    MPI_Request requests[2];
    for (int way = 0; way < 9; way++) {
        MPI_Irecv(in + 20 * way, 20, MPI_INT, other, way, WORLD, &requests[1]);
        MPI_Isend(out, 3 + way, MPI_INT, other, way, WORLD, &requests[0]);
        completeInWay(way, requests);
    }
    MPI_Irecv(in + 300, 20, MPI_INT, other, 99, WORLD, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

SAME_ON_DEVICE(persistent)
{
    MPI_Request requests[2];
    MPI_Recv_init(in + 3, 9, MPI_INT, other, 0, WORLD, &requests[0]);
    MPI_Send_init(out + 1, 9, MPI_INT, other, 0, WORLD, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Start(&requests[0]);
    MPI_Start(&requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    MPI_Allreduce_init(out, in + 20, 5, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, requests);
    MPI_Start(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Request_free(requests);
}

static const int counts[] = {3, 5}, displacements[] = {7, 1};

SAME_ON_DEVICE(rootedCollectives)
{
    MPI_Bcast(rank ? in : out, 4, MPI_INT, 0, WORLD);
    MPI_Gather(out, 4, MPI_INT, in + 20, 4, rank ? MPI_INT : MPI_DATATYPE_NULL, 1, WORLD);
    MPI_Gatherv(out, counts[rank], MPI_INT, in + 40, rank ? NULL : counts, rank ? NULL : displacements, MPI_INT, 0,
                WORLD);
    MPI_Scatter(out, 4, MPI_INT, rank ? in + 60 : MPI_IN_PLACE, 4, MPI_INT, 0, WORLD);
    MPI_Scatterv(out, counts, displacements, MPI_INT, in + 80, counts[rank], MPI_INT, 1, WORLD);
    MPI_Reduce(out, in + 100, 6, MPI_INT, MPI_SUM, 1, WORLD);
    MPI_Reduce(rank ? MPI_IN_PLACE : out, in + 100, 6, MPI_INT, MPI_MAX, 1, WORLD);
}

SAME_ON_DEVICE(symmetricCollectives)
{
    const int same[] = {4, 4}, bytes[] = {32, 0};
    MPI_Request request;
    MPI_Allreduce(out, in, 6, MPI_INT, MPI_SUM, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, in, 6, MPI_INT, MPI_SUM, WORLD);
    MPI_Allgather(out, 4, MPI_INT, in + 20, 4, MPI_INT, WORLD);
    MPI_Allgatherv(out, counts[rank], MPI_INT, in + 40, counts, displacements, MPI_INT, WORLD);
    MPI_Alltoall(out, 4, MPI_INT, in + 60, 4, MPI_INT, WORLD);
    MPI_Alltoallv(out, same, displacements, MPI_INT, in + 80, same, displacements, MPI_INT, WORLD);
    MPI_Alltoallw(out, same, bytes, (MPI_Datatype[]){MPI_INT, MPI_INT}, in + 100, same, bytes,
                  (MPI_Datatype[]){MPI_INT, MPI_INT}, WORLD);
    MPI_Scan(out, in + 120, 4, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter(out, in + 140, counts, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter_block(out, in + 160, 4, MPI_INT, MPI_SUM, WORLD);
    MPI_Scan(out, in + 180 + 4 * rank, 4, MPI_INT, MPI_SUM, WORLD);
    MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in + 180, 4, MPI_INT, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

SAME_ON_DEVICE(neighborsAndOtherGroups)
{
    MPI_Comm line, across;
    MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){0}, 0, &line);
    MPI_Neighbor_alltoall(out, 4, MPI_INT, in, 4, MPI_INT, line);
    MPI_Neighbor_allgather(out, 3, MPI_INT, in + 20, 3, MPI_INT, line);
    MPI_Neighbor_alltoallw(out, (int[]){2, 2}, (MPI_Aint[]){0, 16}, (MPI_Datatype[]){MPI_INT, MPI_INT}, in + 40,
                           (int[]){2, 2}, (MPI_Aint[]){24, 8}, (MPI_Datatype[]){MPI_INT, MPI_INT}, line);
    MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, other, 5, &across);
    MPI_Gather(out, 4, MPI_INT, in + 60, 4, MPI_INT, rank ? MPI_ROOT : 0, across);
    MPI_Comm_free(&line);
    MPI_Comm_free(&across);
}

/* The type is freed before the receive has completed, as MPI allows. `missing` elements are not sent. */
static void receiveAs(MPI_Datatype *type, int count, int missing, const int *out, int *in)
{
    MPI_Request request;
    int bytes;
    MPI_Type_commit(type);
    MPI_Type_size(*type, &bytes);
    MPI_Irecv(in, count, *type, other, 0, WORLD, &request);
    MPI_Type_free(type);
    MPI_Send(out, count * bytes / (int)sizeof(int) - missing, MPI_INT, other, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

SAME_ON_DEVICE(derivedTypes)
{
    MPI_Datatype type, inner;
    MPI_Type_vector(3, 2, 5, MPI_INT, &type);
    receiveAs(&type, 2, 1, out, in);
    MPI_Type_create_hvector(3, 1, -12, MPI_INT, &type);
    receiveAs(&type, 1, 1, out, in + 40);
    MPI_Type_indexed(2, counts, displacements, MPI_INT, &type);
    receiveAs(&type, 1, 2, out, in + 50);
    MPI_Type_create_hindexed(2, counts, (MPI_Aint[]){28, 4}, MPI_INT, &type);
    receiveAs(&type, 1, 0, out, in + 70);
    MPI_Type_create_indexed_block(2, 2, displacements, MPI_INT, &type);
    receiveAs(&type, 1, 0, out, in + 90);
    MPI_Type_create_hindexed_block(2, 2, (MPI_Aint[]){20, 0}, MPI_INT, &inner);
    MPI_Type_create_resized(inner, 0, 8, &type);
    receiveAs(&type, 2, 0, out, in + 110);
    MPI_Type_create_struct(2, (int[]){1, 2}, (MPI_Aint[]){0, 40}, (MPI_Datatype[]){inner, MPI_INT}, &type);
    receiveAs(&type, 2, 0, out, in + 130);
    MPI_Type_contiguous(2, inner, &type);
    MPI_Type_free(&inner);
    MPI_Type_dup(type, &inner);
    MPI_Type_free(&type);
    receiveAs(&inner, 1, 0, out, in + 170);
    for (int isC = 0; isC < 2; isC++) {
        int order = isC ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
        MPI_Type_create_subarray(3, (int[]){3, 4, 5}, (int[]){2, 1, 3}, (int[]){1, 2, 0}, order, MPI_INT, &type);
        receiveAs(&type, 1, 0, out, in + 200 + 60 * isC);
        MPI_Type_create_darray(6, 3, 2, (int[]){7, 9}, (int[]){MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC},
                               (int[]){MPI_DISTRIBUTE_DFLT_DARG, 2}, (int[]){3, 2}, order, MPI_INT, &type);
        receiveAs(&type, 1, 0, out, in + 320 + 63 * isC);
    }
#ifdef MPICH
    MPI_Type_create_subarray_c(2, (MPI_Count[]){3, 4}, (MPI_Count[]){2, 2}, (MPI_Count[]){1, 1}, MPI_ORDER_C, MPI_INT,
                               &type);
    receiveAs(&type, 1, 0, out, in + 450);
    MPI_Alltoallv_c(out, (MPI_Count[]){2, 2}, (MPI_Aint[]){0, 2}, MPI_INT, in + 470, (MPI_Count[]){2, 2},
                    (MPI_Aint[]){5, 0}, MPI_INT, WORLD);
#endif
}

SAME_ON_DEVICE(absoluteAddressesAndPacking)
{
    MPI_Datatype type;
    MPI_Aint addresses[2];
    MPI_Get_address(in + 9, &addresses[0]);
    MPI_Get_address(in + 1, &addresses[1]);
    MPI_Type_create_hindexed(2, counts, addresses, MPI_INT, &type);
    receiveAs(&type, 1, 0, out, MPI_BOTTOM);
    int position = 8;
    MPI_Pack(out, 5, MPI_INT, in + 20, 100, &position, WORLD);
    position = 8;
    MPI_Unpack(in + 20, 100, &position, in + 60, 5, MPI_INT, WORLD);
}

#pragma omp declare target
int global[64];
#pragma omp end declare target

CASE(largeMessagesAndGlobals)
{
    enum { LARGE = 40000 };
    startMpi();
    int *a = omp_target_alloc(2 * LARGE * sizeof *a, 0), *g = global;
    fill(a, LARGE, 0);
    MPI_Sendrecv(a, LARGE, MPI_INT, other, 0, a + LARGE, LARGE, MPI_INT, other, 0, WORLD, MPI_STATUS_IGNORE);
    EXPECT(sumOf(a + LARGE, LARGE) == LARGE / 2 * (LARGE - 1));
#pragma omp target data use_device_ptr(g)
    MPI_Allreduce(a, g, 64, MPI_INT, MPI_SUM, WORLD);
#pragma omp target update from(global)
    EXPECT(global[63] == 126);
    omp_target_free(a, 0);
}

/* The other rank may write straight into pages that the checker has closed. */
CASE(hostBufferThatWasScratch)
{
    enum { LARGE = 400000 };
    startMpi();
    int *out = calloc(LARGE, sizeof *out), *in = calloc(LARGE, sizeof *in);
#pragma omp target map(to : in[0 : LARGE])
    for (int i = 0; i < LARGE; i++)
        in[i] = -1;
    MPI_Sendrecv(out, LARGE, MPI_INT, other, 0, in, LARGE, MPI_INT, other, 0, WORLD, MPI_STATUS_IGNORE);
    EXPECT(in[LARGE / 2] == 0);
}

/* `a` has a half to send and a half to receive, and is unwritten. */
static int *mapHalves(int n)
{
    startMpi();
    int *a = calloc(2 * n, sizeof *a);
#pragma omp target enter data map(alloc : a[0 : 2 * n])
    return a;
}

static void unmapHalves(const int *a, int n)
{
#pragma omp target exit data map(release : a[0 : 2 * n])
}

#define DEVICE(pointer) ((int *)omp_get_mapped_ptr(pointer, 0))
#define SWAP(out, outCount, in, inCount) \
    MPI_Sendrecv(out, outCount, MPI_INT, other, 0, in, inCount, MPI_INT, other, 0, WORLD, MPI_STATUS_IGNORE)

CASE(sendsUnwritten)
{
    int *a = mapHalves(n);
    SWAP(DEVICE(a), n, DEVICE(a + n), n); // finds uninitialized a
    unmapHalves(a, n);
}

CASE(sendsSomeUnwritten)
{
    int *a = mapHalves(n);
    fill(DEVICE(a), n - 1, 0);
    SWAP(DEVICE(a), n, DEVICE(a + n), n); // warns uninitialized a
    sink = sumOf(DEVICE(a + n), n - 1);
    unmapHalves(a, n);
}

CASE(sendsStale)
{
    int *a = mapHalves(n);
    fill(DEVICE(a), n, 0);
    a[n / 2] = -5;
    SWAP(DEVICE(a), n, DEVICE(a + n), n); // finds stale-device a
    unmapHalves(a, n);
}

CASE(sendsTheHostsOldCopy)
{
    int *a = mapHalves(n), in[SIZE];
    fill(DEVICE(a), n, 1);
    SWAP(a, n, in, n); // finds stale-host a
    unmapHalves(a, n);
}

CASE(stagesWhatWasNeverPacked)
{
    int *a = mapHalves(n), in[SIZE];
    fill(DEVICE(a + n), n, 1);
#pragma omp target update from(a[0 : n])
    SWAP(a, n, in, n); // finds uninitialized a
    unmapHalves(a, n);
}

CASE(receivesIntoTheHostsCopy)
{
    int *a = mapHalves(n);
    fill(DEVICE(a), 2 * n, 1);
#pragma omp target update from(a[0 : 2 * n])
    SWAP(DEVICE(a), n, a + n, n);
#pragma omp target
    a[0] = 2 * a[n]; // finds stale-device a
    unmapHalves(a, n);
}

CASE(hostReadsWhatTheDeviceReceived)
{
    int *a = mapHalves(n);
    fill(DEVICE(a), n, 1);
    SWAP(DEVICE(a), n, DEVICE(a + n), n);
    sink = a[n]; // finds stale-host a
    unmapHalves(a, n);
}

CASE(usesMoreThanArrived)
{
    int *a = mapHalves(n);
    fill(DEVICE(a), n, 0);
    SWAP(DEVICE(a), n - 1, DEVICE(a + n), n);
#pragma omp target
    a[0] = a[2 * n - 2] * a[2 * n - 1]; // finds uninitialized a
    unmapHalves(a, n);
}

CASE(receivesPastTheEnd)
{
    int *a = mapHalves(n);
    fill(DEVICE(a), n, 0);
    SWAP(DEVICE(a), n, DEVICE(a + n + 1), n); // finds out-of-bounds a
    unmapHalves(a, n);
}

CASE(usesBeforeTheWait)
{
    MPI_Request request;
    int *a = mapHalves(n);
    fill(DEVICE(a), 2 * n, 0);
    MPI_Irecv(DEVICE(a + n), n, MPI_INT, other, 0, WORLD, &request);
    MPI_Send(DEVICE(a), n, MPI_INT, other, 0, WORLD);
    MPI_Barrier(WORLD);
#pragma omp target
    a[0] = a[n]; // finds missing-wait a
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    unmapHalves(a, n);
}

CASE(sendsBeforeThePackingEnds)
{
    int *a = mapHalves(n), *device = DEVICE(a);
#pragma omp target nowait
    for (int i = 0; i < n; i++)
        a[i] = i;
    SWAP(device, n, device + n, n); // finds missing-wait a
#pragma omp taskwait
    unmapHalves(a, n);
}

CASE(windowOnTheDevice)
{
    MPI_Win window;
    int *a = mapHalves(n);
    MPI_Win_create(DEVICE(a), 4, 4, MPI_INFO_NULL, WORLD, &window); // warns unchecked-mpi a
    MPI_Win_fence(0, window);
    MPI_Put(&n, 1, MPI_INT, other, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    EXPECT(sumOf(DEVICE(a), 1) == n);
    MPI_Win_free(&window);
    unmapHalves(a, n);
}

CASE(routineWithoutBuffers)
{
    int *a = mapHalves(n);
    MPI_Comm_size(WORLD, DEVICE(a)); // finds device-pointer-on-host a
}
