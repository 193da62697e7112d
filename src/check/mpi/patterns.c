/* Which blocks of its buffers this process sends and receives in a call. An argument that MPI ignores here, as
 * everywhere but at a root, may be nonsense, and is not looked at. */
#include "check/mpi/calls.h"

#include <ctype.h>

/* The arguments that describe one buffer. Arrays that the routine does not have are zero. */
typedef struct {
    uintptr_t address;
    int64_t count;
    Handle type;
    uintptr_t counts, displacements, types;
    unsigned traits;
} Side;

typedef struct {
    Call *call;
    Side from, to;
    Exchange exchange;
    Handle communicator;
    int rank;
    int peers; /* how many there are in the communicator, or in the other group of an intercommunicator */
    bool isInter;
} Plan;

enum { NO_BLOCK = -1 };

static uintptr_t argumentOr(Call *call, char letter, uintptr_t otherwise)
{
    const uintptr_t *argument = findArgument(call, letter);
    return argument ? *argument : otherwise;
}

/* `spell` turns the letters into those of the side. A reduction has one count and type, which are the receiver's. */
static Side sideOf(Call *call, int (*spell)(int))
{
    unsigned traits = call->routine->traits;
    uintptr_t count = argumentOr(call, (char)spell('n'), argumentOr(call, 'N', 0));
    return (Side){.address = argumentOr(call, (char)spell('b'), argumentOr(call, 'X', 0)),
                  .count = traits & HAS_LARGE_COUNTS ? (int64_t)count : (int)count,
                  .type = argumentOr(call, (char)spell('t'), argumentOr(call, 'T', 0)),
                  .counts = argumentOr(call, (char)spell('v'), 0),
                  .displacements = argumentOr(call, (char)spell('d'), 0),
                  .types = argumentOr(call, (char)spell('w'), 0),
                  .traits = traits};
}

static int64_t numberAt(uintptr_t array, int index, bool isLarge)
{
    return isLarge ? ((const int64_t *)array)[index] : ((const int *)array)[index];
}

static int64_t countOf(const Side *side, int block)
{
    return side->counts ? numberAt(side->counts, block, side->traits & HAS_LARGE_COUNTS) : side->count;
}

static void addBlock(Runs *runs, const Side *side, int block)
{
    int64_t count = countOf(side, block);
    if (count <= 0 || side->address == mpi.inPlace)
        return;
    Handle type = side->types ? handleAt(side->types, (size_t)block) : side->type;
    int64_t displacement = side->displacements ? numberAt(side->displacements, block,
                                                          side->traits & (HAS_LARGE_COUNTS | HAS_LARGE_DISPLACEMENTS))
                                               : block * count;
    addElements(runs, side->address + (uintptr_t)(displacement * (side->types ? 1 : extentOf(type))), count, type);
}

static void addBlocksBut(Runs *runs, const Side *side, int blocks, int leftOut)
{
    for (int block = 0; block < blocks; block++)
        if (block != leftOut)
            addBlock(runs, side, block);
}

static bool isInPlace(const Side *side)
{
    return side->address == mpi.inPlace;
}

/* With MPI_IN_PLACE, what is sent lies in the receive buffer. */
static const Side *sourceOf(const Plan *plan)
{
    return isInPlace(&plan->from) ? &plan->to : &plan->from;
}

static void planPointToPoint(Plan *plan)
{
    Call *call = plan->call;
    bool hasBoth = findArgument(call, 'X');
    if ((hasBoth || findArgument(call, 'b')) && (int)argumentOr(call, 'p', 0) != mpi.procNull)
        addBlock(&plan->exchange.sent, &plan->from, 0);
    if ((hasBoth || findArgument(call, 'B')) && (int)argumentOr(call, 'P', 0) != mpi.procNull)
        addBlock(&plan->exchange.received, &plan->to, 0);
}

/* Within one machine, packed data is the bytes and nothing else. */
static void planPacking(Plan *plan, bool packs)
{
    Runs *typed = packs ? &plan->exchange.sent : &plan->exchange.received;
    const Side *packed = packs ? &plan->to : &plan->from;
    addBlock(typed, packs ? &plan->from : &plan->to, 0);
    int64_t position = numberAt(*findArgument(plan->call, 'o'), 0, packed->traits & HAS_LARGE_COUNTS);
    addElements(packs ? &plan->exchange.received : &plan->exchange.sent, packed->address + (uintptr_t)position,
                (int64_t)countBytes(typed), mpi.byte);
}

static void planRooted(Plan *plan, Pattern pattern)
{
    int root = (int)argumentOr(plan->call, 'r', 0);
    bool isRoot = root == (plan->isInter ? mpi.root : plan->rank), isPeer = !plan->isInter || root >= 0;
    Runs *sent = &plan->exchange.sent, *received = &plan->exchange.received;
    if (pattern == BCAST && (isRoot || isPeer))
        addBlock(isRoot ? sent : received, &plan->to, 0);
    if (pattern == SCATTER && isRoot)
        addBlocksBut(sent, &plan->from, plan->peers, isInPlace(&plan->to) ? root : NO_BLOCK);
    if (pattern == SCATTER && isPeer)
        addBlock(received, &plan->to, 0);
    if ((pattern == GATHER || pattern == REDUCE) && isPeer)
        addBlock(sent, pattern == REDUCE ? sourceOf(plan) : &plan->from, 0);
    if (pattern == GATHER && isRoot)
        addBlocksBut(received, &plan->to, plan->peers, isInPlace(&plan->from) ? root : NO_BLOCK);
    if (pattern == REDUCE && isRoot)
        addBlock(received, &plan->to, 0);
}

/* A grid has two neighbours in each dimension, the lower first, and at its edge one is missing. */
static bool hasNeighbor(const Plan *plan, int topology, int block)
{
    int neighbors[2];
    if (topology != mpi.cart)
        return true;
    mpi.Cart_shift(plan->communicator, block / 2, 1, &neighbors[0], &neighbors[1]);
    return neighbors[block % 2] != mpi.procNull;
}

static void planNeighbors(Plan *plan, bool sendsOneBlock)
{
    int topology, sources = 0, targets = 0, isWeighted;
    mpi.Topo_test(plan->communicator, &topology);
    if (topology == mpi.cart) {
        mpi.Cartdim_get(plan->communicator, &sources);
        targets = sources *= 2;
    } else if (topology == mpi.graph) {
        mpi.Graph_neighbors_count(plan->communicator, plan->rank, &sources);
        targets = sources;
    } else {
        mpi.Dist_graph_neighbors_count(plan->communicator, &sources, &targets, &isWeighted);
    }
    for (int block = 0; block < targets && !(sendsOneBlock && plan->exchange.sent.count); block++)
        if (hasNeighbor(plan, topology, block))
            addBlock(&plan->exchange.sent, &plan->from, sendsOneBlock ? 0 : block);
    for (int block = 0; block < sources; block++)
        if (hasNeighbor(plan, topology, block))
            addBlock(&plan->exchange.received, &plan->to, block);
}

static void planReduceScatter(Plan *plan)
{
    int ownGroup;
    int64_t total = 0;
    mpi.Comm_size(plan->communicator, &ownGroup);
    for (int block = 0; block < ownGroup; block++)
        total += countOf(&plan->to, block);
    addElements(&plan->exchange.sent, sourceOf(plan)->address, total, plan->to.type);
    addElements(&plan->exchange.received, plan->to.address, countOf(&plan->to, plan->rank), plan->to.type);
}

static void planCollective(Plan *plan, Pattern pattern)
{
    int isInter;
    plan->communicator = argumentOr(plan->call, 'c', 0);
    mpi.Comm_rank(plan->communicator, &plan->rank);
    mpi.Comm_test_inter(plan->communicator, &isInter);
    (isInter ? mpi.Comm_remote_size : mpi.Comm_size)(plan->communicator, &plan->peers);
    plan->isInter = isInter;
    Runs *sent = &plan->exchange.sent, *received = &plan->exchange.received;
    switch (pattern) {
    case ALLGATHER:
        addBlock(sent, sourceOf(plan), isInPlace(&plan->from) ? plan->rank : 0);
        addBlocksBut(received, &plan->to, plan->peers, isInPlace(&plan->from) ? plan->rank : NO_BLOCK);
        break;
    case ALLTOALL:
        addBlocksBut(sent, sourceOf(plan), plan->peers, isInPlace(&plan->from) ? plan->rank : NO_BLOCK);
        addBlocksBut(received, &plan->to, plan->peers, isInPlace(&plan->from) ? plan->rank : NO_BLOCK);
        break;
    case ALLREDUCE:
    case EXSCAN:
        addBlock(sent, sourceOf(plan), 0);
        if (pattern == ALLREDUCE || plan->rank > 0)
            addBlock(received, &plan->to, 0);
        break;
    case NEIGHBOR_ALLGATHER:
    case NEIGHBOR_ALLTOALL:
        planNeighbors(plan, pattern == NEIGHBOR_ALLGATHER);
        break;
    case REDUCE_SCATTER:
        planReduceScatter(plan);
        break;
    default:
        planRooted(plan, pattern);
        break;
    }
}

Exchange describeExchange(Call *call)
{
    Plan plan = {
        .call = call, .from = sideOf(call, tolower), .to = sideOf(call, toupper), .exchange.routine = call->routine};
    Pattern pattern = call->routine->pattern;
    if (pattern == POINT_TO_POINT)
        planPointToPoint(&plan);
    else if (pattern == PACK || pattern == UNPACK)
        planPacking(&plan, pattern == PACK);
    else
        planCollective(&plan, pattern);
    return plan.exchange;
}
