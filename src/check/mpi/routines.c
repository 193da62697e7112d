/* The stand-ins for MPI's routines. A signature has a letter for each argument, up to the last that matters:
 *
 *     sent  received                       both sides
 *      b       B      buffer               X  a buffer for both     q  requests          f  whether any is complete
 *      n       N      count                c  communicator          h  request by value  o  how many are, or position
 *      t       T      datatype             r  root                  s  statuses          i  which are
 *      p       P      peer                 -  anything else
 *     v d w   V D W   arrays of counts, displacements and datatypes
 */
#include "check/mpi/calls.h"
#include "check/tool/host.h"

static int runCall(int (*handle)(Call *), Call *call)
{
    beginSkippedCall();
    int error = handle(call);
    endSkippedCall();
    return error;
}

#define PARAMETERS                                                                                          \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, uintptr_t h, \
        uintptr_t i, uintptr_t j, uintptr_t k, uintptr_t l, uintptr_t m

#define DEFINE(symbol, handle, ...)                                                                 \
    EXPORT int symbol(PARAMETERS);                                                                  \
    int symbol(PARAMETERS)                                                                          \
    {                                                                                               \
        static Routine routine = {.name = #symbol, __VA_ARGS__};                                    \
        return runCall(handle, &(Call){&routine, CALLER, {a, b, c, d, e, f, g, h, i, j, k, l, m}}); \
    }
#define STAND_IN(name, ...) DEFINE(MPI_##name, __VA_ARGS__) DEFINE(PMPI_##name, __VA_ARGS__)

/* Also for MPI 4's form with large counts. */
#define WITH_BUFFERS(name, handle, letters, kind, bits)                                 \
    STAND_IN(name, handle, .signature = (letters), .pattern = (kind), .traits = (bits)) \
    STAND_IN(name##_c, handle, .signature = (letters), .pattern = (kind), .traits = (bits) | HAS_LARGE_COUNTS)
#define COVERED(name, letters, kind, bits) WITH_BUFFERS(name, communicate, letters, kind, bits)
#define UNCOVERED(name, letters) WITH_BUFFERS(name, useUncovered, letters, 0, 0)

/* Each of these has a blocking, a non-blocking and a persistent form. */
#define SEND(name, nonBlocking)                        \
    COVERED(name, "bntp-c", POINT_TO_POINT, 0)         \
    COVERED(nonBlocking, "bntp-cq", POINT_TO_POINT, 0) \
    COVERED(name##_init, "bntp-cq", POINT_TO_POINT, IS_PERSISTENT)
#define COLLECTIVE_WITH(bits, name, nonBlocking, letters, kind) \
    COVERED(name, letters, kind, bits)                          \
    COVERED(nonBlocking, letters "q", kind, bits)               \
    COVERED(name##_init, letters "-q", kind, (bits) | IS_PERSISTENT)
#define COLLECTIVE(...) COLLECTIVE_WITH(0, __VA_ARGS__)

SEND(Send, Isend)
SEND(Bsend, Ibsend)
SEND(Rsend, Irsend)
SEND(Ssend, Issend)
COVERED(Recv, "BNTP-cs", POINT_TO_POINT, 0)
COVERED(Irecv, "BNTP-cq", POINT_TO_POINT, 0)
COVERED(Recv_init, "BNTP-cq", POINT_TO_POINT, IS_PERSISTENT)
COVERED(Mrecv, "BNT-s", POINT_TO_POINT, 0)
COVERED(Imrecv, "BNT-q", POINT_TO_POINT, 0)
COVERED(Sendrecv, "bntp-BNTP-cs", POINT_TO_POINT, 0)
COVERED(Isendrecv, "bntp-BNTP-cq", POINT_TO_POINT, 0)
COVERED(Sendrecv_replace, "XNTp-P-cs", POINT_TO_POINT, 0)
COVERED(Isendrecv_replace, "XNTp-P-cq", POINT_TO_POINT, 0)
COVERED(Reduce_local, "bBNT", POINT_TO_POINT, 0)
COVERED(Pack, "bntB-o", PACK, 0)
COVERED(Unpack, "b-oBNT", UNPACK, 0)

COLLECTIVE(Bcast, Ibcast, "XNTrc", BCAST)
COLLECTIVE(Gather, Igather, "bntBNTrc", GATHER)
COLLECTIVE(Gatherv, Igatherv, "bntBVDTrc", GATHER)
COLLECTIVE(Scatter, Iscatter, "bntBNTrc", SCATTER)
COLLECTIVE(Scatterv, Iscatterv, "bvdtBNTrc", SCATTER)
COLLECTIVE(Allgather, Iallgather, "bntBNTc", ALLGATHER)
COLLECTIVE(Allgatherv, Iallgatherv, "bntBVDTc", ALLGATHER)
COLLECTIVE(Alltoall, Ialltoall, "bntBNTc", ALLTOALL)
COLLECTIVE(Alltoallv, Ialltoallv, "bvdtBVDTc", ALLTOALL)
COLLECTIVE(Alltoallw, Ialltoallw, "bvdwBVDWc", ALLTOALL)
COLLECTIVE(Reduce, Ireduce, "bBNT-rc", REDUCE)
COLLECTIVE(Allreduce, Iallreduce, "bBNT-c", ALLREDUCE)
COLLECTIVE(Scan, Iscan, "bBNT-c", ALLREDUCE)
COLLECTIVE(Exscan, Iexscan, "bBNT-c", EXSCAN)
COLLECTIVE(Reduce_scatter, Ireduce_scatter, "bBVT-c", REDUCE_SCATTER)
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, "bBNT-c", REDUCE_SCATTER)
COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, "bntBNTc", NEIGHBOR_ALLGATHER)
COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, "bntBVDTc", NEIGHBOR_ALLGATHER)
COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, "bntBNTc", NEIGHBOR_ALLTOALL)
COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, "bvdtBVDTc", NEIGHBOR_ALLTOALL)
COLLECTIVE_WITH(HAS_LARGE_DISPLACEMENTS, Neighbor_alltoallw, Ineighbor_alltoallw, "bvdwBVDWc", NEIGHBOR_ALLTOALL)

/* Here `n` counts the requests. */
STAND_IN(Start, startRequests, .signature = "q")
STAND_IN(Startall, startRequests, .signature = "nq")
STAND_IN(Request_free, freeRequest, .signature = "q")
STAND_IN(Request_get_status, completeRequests, .signature = "hfs")
STAND_IN(Wait, completeRequests, .signature = "qs")
STAND_IN(Test, completeRequests, .signature = "qfs")
STAND_IN(Waitall, completeRequests, .signature = "nqs")
STAND_IN(Testall, completeRequests, .signature = "nqfs")
STAND_IN(Waitany, completeRequests, .signature = "nqis")
STAND_IN(Testany, completeRequests, .signature = "nqifs")
STAND_IN(Waitsome, completeRequests, .signature = "nqois")
STAND_IN(Testsome, completeRequests, .signature = "nqois")

/* The rest work on device buffers, but what they move is not checked, and a warning says so. */
UNCOVERED(Win_create, "X")
UNCOVERED(Win_attach, "-X")
UNCOVERED(Win_detach, "-X")
UNCOVERED(Put, "X")
UNCOVERED(Rput, "X")
UNCOVERED(Get, "X")
UNCOVERED(Rget, "X")
UNCOVERED(Accumulate, "X")
UNCOVERED(Raccumulate, "X")
UNCOVERED(Get_accumulate, "X--X")
UNCOVERED(Rget_accumulate, "X--X")
UNCOVERED(Fetch_and_op, "XX")
UNCOVERED(Compare_and_swap, "XXX")
UNCOVERED(Psend_init, "X")
UNCOVERED(Precv_init, "X")
UNCOVERED(Buffer_attach, "X")
UNCOVERED(Pack_external, "-X--X")
UNCOVERED(Unpack_external, "-X--X")

#define FILE_ACCESS(verb)                 \
    UNCOVERED(File_##verb, "-X")          \
    UNCOVERED(File_##verb##_all, "-X")    \
    UNCOVERED(File_##verb##_shared, "-X") \
    UNCOVERED(File_##verb##_at, "--X")    \
    UNCOVERED(File_##verb##_at_all, "--X")
#define BLOCKING_FILE_ACCESS(verb)               \
    FILE_ACCESS(verb)                            \
    UNCOVERED(File_##verb##_ordered, "-X")       \
    UNCOVERED(File_##verb##_ordered_begin, "-X") \
    UNCOVERED(File_##verb##_all_begin, "-X")     \
    UNCOVERED(File_##verb##_at_all_begin, "--X")

BLOCKING_FILE_ACCESS(read)
BLOCKING_FILE_ACCESS(write)
FILE_ACCESS(iread)
FILE_ACCESS(iwrite)
