/* The MPI library that the program has loaded. Ferry is built without any, and knows the two binary interfaces in use:
 * Open MPI's, and that of MPICH and its descendants. */
#ifndef FERRY_CHECK_MPI_LIBRARY_H
#define FERRY_CHECK_MPI_LIBRARY_H

#include "support/base.h"

/* An int in MPICH, and a pointer in Open MPI. A call passes either in one register. */
typedef uintptr_t Handle;

/* How a datatype was made. Both libraries number these in this order. */
typedef enum {
    COMBINER_NAMED,
    COMBINER_DUP,
    COMBINER_CONTIGUOUS,
    COMBINER_VECTOR,
    COMBINER_HVECTOR_INTEGER,
    COMBINER_HVECTOR,
    COMBINER_INDEXED,
    COMBINER_HINDEXED_INTEGER,
    COMBINER_HINDEXED,
    COMBINER_INDEXED_BLOCK,
    COMBINER_STRUCT_INTEGER,
    COMBINER_STRUCT,
    COMBINER_SUBARRAY,
    COMBINER_DARRAY,
    COMBINER_F90_REAL,
    COMBINER_F90_COMPLEX,
    COMBINER_F90_INTEGER,
    COMBINER_RESIZED,
    COMBINER_HINDEXED_BLOCK,
} Combiner;

/* The routines that the checker calls. Each returns an error code. */
#define MPI_QUERIES(X)                                                                  \
    X(Comm_size, (Handle, int *))                                                       \
    X(Comm_remote_size, (Handle, int *))                                                \
    X(Comm_rank, (Handle, int *))                                                       \
    X(Comm_test_inter, (Handle, int *))                                                 \
    X(Topo_test, (Handle, int *))                                                       \
    X(Cartdim_get, (Handle, int *))                                                     \
    X(Cart_shift, (Handle, int, int, int *, int *))                                     \
    X(Graph_neighbors_count, (Handle, int, int *))                                      \
    X(Dist_graph_neighbors_count, (Handle, int *, int *, int *))                        \
    X(Type_size_x, (Handle, int64_t *))                                                 \
    X(Type_get_extent_x, (Handle, int64_t *, int64_t *))                                \
    X(Type_get_true_extent_x, (Handle, int64_t *, int64_t *))                           \
    X(Type_get_envelope, (Handle, int *, int *, int *, int *))                          \
    X(Type_get_contents, (Handle, int, int, int, int *, int64_t *, void *))             \
    X(Type_free, (Handle *))                                                            \
    X(Get_elements_x, (const void *, Handle, int64_t *))                                \
    X(Test_cancelled, (const void *, int *))                                            \
    /* These two are null before MPI 4. */                                              \
    X(Type_get_envelope_c, (Handle, int64_t *, int64_t *, int64_t *, int64_t *, int *)) \
    X(Type_get_contents_c, (Handle, int64_t, int64_t, int64_t, int64_t, int *, int64_t *, int64_t *, void *))

typedef struct {
    size_t handleBytes;
    size_t statusBytes;
    /* The values of MPI's constants. */
    uintptr_t inPlace, statusIgnore;
    Handle byte;
    int procNull, root;
    int combinerNamed, orderC, distributeBlock, distributeCyclic, distributeDefault, graph, cart;
#define QUERY_FIELD(name, parameters) int(*name) parameters;
    MPI_QUERIES(QUERY_FIELD)
} Mpi;

/* Room for either library's MPI_Status. */
typedef struct {
    uint64_t words[3];
} StatusRoom;

/* Valid once isMpiKnown has returned true. */
extern Mpi mpi;
bool isMpiKnown(void);
/* The definition that one of our stand-ins hides. Ends the process if there is none. */
void *findMpiRoutine(const char *name);

static inline Handle handleAt(uintptr_t array, size_t index)
{
    return mpi.handleBytes == sizeof(Handle) ? ((const Handle *)array)[index] : ((const uint32_t *)array)[index];
}

#endif
