/* What each cause is called, and how it is explained. subject.c fills in the patterns:
 *   $E the element, $V the variable, $I the list item, $S a section of the variable, $B the item's bounds
 *   $K a kernel and $H the host, or else the MPI call; $A its access; $D the deferred construct's access
 *   $P the pointer in the variable, $T its target, $X a bare address, $O the other item, $L how the host's storage has
 * ended */
#include "check/view/describe.h"
#include "check/view/results.h"

#include "gcc/hostframe.h"

const Kind findingKinds[] = {
    {"unmapped-access", "A kernel uses host memory that is not mapped"},
    {"out-of-bounds", "A kernel uses an element outside the mapped section"},
    {"uninitialized", "A value is used that nothing has written on the device"},
    {"stale-device", "A kernel reads a value that the host has changed since the last transfer"},
    {"stale-host", "A kernel's results are used without having been copied back"},
    {"device-pointer-on-host", "The host uses a device address"},
    {"use-after-unmap", "A kernel uses device memory that has been released"},
    {"oversized-map", "A section runs past the end of the host's block"},
    {"missing-wait", "Storage is used without waiting for a deferred construct that uses it too"},
    {"firstprivate-scalar", "A region assigns to its private copy of a scalar that is mapped"},
    {"outlived-map", "A mapping has outlived its stack frame or heap block, and now does harm"},
    {"leak", "Device memory is never released"},
    {"unchecked-mpi", "Device memory is given to an MPI call that the checker does not cover"},
    {NULL, NULL},
};

#define WAIT_ON_HOST "put a taskwait before this, or depend clauses on both"
#define WAIT_IN_CONSTRUCT "give both constructs a depend clause on the same variable, or put a taskwait between them"
#define UNORDERED "$N $D it, and nothing orders the two"
#define UNMAP_IN_TIME "unmap it before its storage ends, with target exit data map(delete: $I)"

static const Wording wordings[CAUSE_COUNT] = {
    [CAUSE_UNMAPPED_ITEM] = {"unmapped-access", false, "$K $A $E, which is host memory that is not mapped",
                             "add map(tofrom: $S) to the region, or map it in an enclosing target data"},
    [CAUSE_UNMAPPED_MEMBER] = {"unmapped-access", false,
                               "$K $A host memory through the pointer $P, whose target is not mapped",
                               "map the pointer's target too, as in map(tofrom: $P[0:length]), or declare a mapper"},
    [CAUSE_UNMAPPED_ADDRESS] = {"unmapped-access", false, "$K $A $X, which is not device memory",
                                "map the data that the pointer leads to, as in map(tofrom: pointer[0:length])"},
    [CAUSE_BEFORE_SECTION] = {"out-of-bounds", false, "$K $A $E, before the start of $I ($B)",
                              "begin the section earlier in the map of $V, or correct the index"},
    [CAUSE_AFTER_SECTION] = {"out-of-bounds", false, "$K $A $E, past the end of $I ($B)",
                             "lengthen the section in the map of $V, or correct the index"},
    [CAUSE_UNWRITTEN] = {"uninitialized", false, "$K $A $E, which nothing has written on the device",
                         "use map(to: $I) or tofrom where it is first mapped, or add target update to($I)"},
    [CAUSE_UNWRITTEN_ON_HOST] = {"uninitialized", false,
                                 "$H $A $E, which was copied back although nothing had written it on the device",
                                 "use map(tofrom: $I), or copy back only what the kernels write"},
    [CAUSE_UNWRITTEN_COPY_ON_HOST] = {"uninitialized", false,
                                      "$H $A $E, which the device copied from bytes that nothing had written",
                                      "use map(to: ...) or tofrom for what $V is copied from, or write that first"},
    [CAUSE_STALE_DEVICE] = {"stale-device", false, "$K $A $E, which the host has changed since the last transfer",
                            "add target update to($I) after the change, or use map(always, to: $I)"},
    [CAUSE_UNSENT_STATIC] = {"stale-device", false, "$K $A $E, which the host has changed and has not sent",
                             "name $V in declare target, and add target update to($V) after the change"},
    [CAUSE_STALE_HOST] = {"stale-host", false, "$H $A $E, whose newer value is on the device",
                          "add target update from($I) before the read, or use map(always, from: $I)"},
    [CAUSE_DROPPED] = {"stale-host", false, "$H $A $E, whose newer value was dropped on the device",
                       "use map(from: $I) or tofrom where it is unmapped"},
    [CAUSE_RESENT] = {"stale-host", true, "$K $A $E, which the host sent without an earlier kernel's changes",
                      "copy it back first, with map(from: $I) or target update from($I)"},
    [CAUSE_DEVICE_POINTER] = {"device-pointer-on-host", false, "the host $A $E through its device address",
                              "use the host's pointer outside use_device_ptr, after target update from($I)"},
    [CAUSE_RELEASED] = {"use-after-unmap", false, "$K $A $E, whose device memory has been released",
                        "keep $I mapped until its last use, or map it again so that the pointer is attached anew"},
    [CAUSE_OVERSIZED] = {"oversized-map", false, "$I ($B) runs past the end of the host's block, which ends before $E",
                         "shorten the section; it is written [first:length], and counts elements, not bytes"},
    [CAUSE_LEAK] = {"leak", true, "$I ($B) is still on the device at exit",
                    "add target exit data map(release: $I), once for each enter data"},
    [CAUSE_PARTLY_UNWRITTEN] = {"uninitialized", true,
                                "$K $A $E, which nothing has written; it stays unwritten at the receiver",
                                "write it first, or leave it out of the message, unless the receiver never uses it"},
    [CAUSE_UNCOVERED_CALL] = {"unchecked-mpi", true, "$H is not covered, so all of $V counts as written from here on",
                              "nothing is known to be wrong; to have it checked, give this call host memory"},
    [CAUSE_AWAITED_RECEIVE] = {"missing-wait", false, "a kernel $A $E, into which MPI may still be receiving",
                               "complete the request before the region, as with MPI_Wait"},
    [CAUSE_UNORDERED_HOST] = {"missing-wait", false, "$H $A $E, but " UNORDERED, WAIT_ON_HOST},
    [CAUSE_UNORDERED_CHANGE] = {"missing-wait", false, "the host has changed $E, but " UNORDERED,
                                "put a taskwait before the change, or depend clauses on both"},
    [CAUSE_UNORDERED_FREE] = {"missing-wait", false, "the host frees $V, but " UNORDERED, WAIT_ON_HOST},
    [CAUSE_UNORDERED_KERNEL] = {"missing-wait", false, "a kernel $A $E, but " UNORDERED, WAIT_IN_CONSTRUCT},
    [CAUSE_UNORDERED_COPY] = {"missing-wait", false, "a transfer $A $E, but " UNORDERED, WAIT_IN_CONSTRUCT},
    [CAUSE_UNORDERED_RELEASE] = {"missing-wait", false, "$V is released from the device, but " UNORDERED,
                                 "put a taskwait before the release, or depend clauses on both"},
    [CAUSE_OUTLIVED_OVERLAP] = {"outlived-map", false, "$V is still mapped although $L, and $O now overlaps it",
                                UNMAP_IN_TIME},
    [CAUSE_OUTLIVED_NO_UPLOAD] = {"outlived-map", false,
                                  "$V is still mapped although $L, so $O, which now lies there, is not copied to the "
                                  "device",
                                  UNMAP_IN_TIME},
    [CAUSE_OUTLIVED_NO_DOWNLOAD] = {"outlived-map", false,
                                    "$V is still mapped although $L, so $O, which now lies there, is not copied back",
                                    UNMAP_IN_TIME},
    [CAUSE_OUTLIVED_DOWNLOAD] = {"outlived-map", false, "$V is copied back although $L",
                                 "copy it back before its storage ends, or use map(release: $I)"},
    [CAUSE_FIRSTPRIVATE] = {"firstprivate-scalar", false,
                            "$V is mapped, but is firstprivate in the region that assigns to it, so the value is lost",
                            "add map(tofrom: $V) to the region, as target data does not decide that for a scalar"},
    [CAUSE_FIRSTPRIVATE_UNWRITTEN] = {"firstprivate-scalar", false,
                                      "$V is copied back with nothing written in it, because it is firstprivate in "
                                      "the region",
                                      "add map(tofrom: $V) to the region, as target data does not decide that for a "
                                      "scalar"},
};

/* For memory from omp_target_alloc. */
static const char *const userBlockFixes[CAUSE_COUNT] = {
    [CAUSE_BEFORE_SECTION] = "correct the index",
    [CAUSE_AFTER_SECTION] = "allocate more, or correct the index",
    [CAUSE_UNWRITTEN] = "fill it first, with omp_target_memcpy or in a kernel",
    [CAUSE_DEVICE_POINTER] = "copy it with omp_target_memcpy, or use it in a region with is_device_ptr",
    [CAUSE_RELEASED] = "call omp_target_free after the last kernel that uses it",
    [CAUSE_LEAK] = "call omp_target_free",
};

static const char *const fortranFixes[CAUSE_COUNT] = {
    [CAUSE_UNMAPPED_MEMBER] = "map the component too, with map($P), after the variable that holds it",
    [CAUSE_UNMAPPED_ADDRESS] = "map the array, or the pointer's target, that this statement uses",
    [CAUSE_DEVICE_POINTER] = "use the host's array outside use_device_addr, after target update from($I)",
    [CAUSE_OVERSIZED] = "shorten the section, or correct the bounds with which $V is declared",
};

#define ACC_WAIT "put a wait for that queue before this"
#define ACC_WAIT_IN_CONSTRUCT "put both on the same queue, or give this one a wait clause for the other's"
#define ACC_UNMAP_IN_TIME "remove it before its storage ends, with exit data delete($I)"
#define ACC_COPY_SCALAR "add copy($V) to the region, as a scalar that no visible clause names is firstprivate"

static const char *const openAccFixes[CAUSE_COUNT] = {
    [CAUSE_UNMAPPED_ITEM] = "add copy($S) to the region, or present($S) if it is on the device already",
    [CAUSE_UNMAPPED_MEMBER] = "copy the pointer's target too, with copy($T), after the variable that holds it",
    [CAUSE_UNMAPPED_ADDRESS] = "put the data that this statement uses on the device, with copy or enter data",
    [CAUSE_BEFORE_SECTION] = "begin the section earlier in the data clause for $V, or correct the index",
    [CAUSE_AFTER_SECTION] = "lengthen the section in the data clause for $V, or correct the index",
    [CAUSE_UNWRITTEN] = "use copyin($I) or copy where it first goes to the device, or add update device($I)",
    [CAUSE_UNWRITTEN_ON_HOST] = "use copy($I), or copy out only what the kernels write",
    [CAUSE_UNWRITTEN_COPY_ON_HOST] = "use copyin or copy for what $V is copied from, or write that first",
    [CAUSE_STALE_DEVICE] = "add update device($I) after the change",
    [CAUSE_UNSENT_STATIC] = "name $V in declare create, and add update device($V) after the change",
    [CAUSE_STALE_HOST] = "add update self($I) before the read",
    [CAUSE_DROPPED] = "use copyout($I) or copy where it leaves the device",
    [CAUSE_RESENT] = "copy it back first, with copyout($I) or update self($I)",
    [CAUSE_DEVICE_POINTER] = "use the host's copy outside host_data, after update self($I)",
    [CAUSE_RELEASED] =
        "keep $I on the device until its last use, or put it there again so that the pointer is attached anew",
    [CAUSE_LEAK] = "add exit data delete($I), once for each enter data",
    [CAUSE_UNORDERED_HOST] = ACC_WAIT,
    [CAUSE_UNORDERED_CHANGE] = "put a wait for that queue before the change",
    [CAUSE_UNORDERED_FREE] = ACC_WAIT,
    [CAUSE_UNORDERED_KERNEL] = ACC_WAIT_IN_CONSTRUCT,
    [CAUSE_UNORDERED_COPY] = "put both on the same queue, or a wait for that one before this",
    [CAUSE_UNORDERED_RELEASE] = "put a wait for that queue before the release",
    [CAUSE_OUTLIVED_OVERLAP] = ACC_UNMAP_IN_TIME,
    [CAUSE_OUTLIVED_NO_UPLOAD] = ACC_UNMAP_IN_TIME,
    [CAUSE_OUTLIVED_NO_DOWNLOAD] = ACC_UNMAP_IN_TIME,
    [CAUSE_OUTLIVED_DOWNLOAD] = "copy it out before its storage ends, or use delete($I)",
    [CAUSE_FIRSTPRIVATE] = ACC_COPY_SCALAR,
    [CAUSE_FIRSTPRIVATE_UNWRITTEN] = ACC_COPY_SCALAR,
};

/* For memory from acc_malloc. */
static const char *const openAccBlockFixes[CAUSE_COUNT] = {
    [CAUSE_UNWRITTEN] = "fill it first, with acc_memcpy_to_device or in a kernel",
    [CAUSE_DEVICE_POINTER] = "copy it with acc_memcpy_from_device, or use it in a region with deviceptr",
    [CAUSE_RELEASED] = "call acc_free after the last kernel that uses it",
    [CAUSE_LEAK] = "call acc_free",
};

static const char *chooseFix(const Subject *subject)
{
    const CheckFinding *finding = subject->finding;
    const char *const *const tables[] = {finding->isUserBlock && finding->isOpenAcc ? openAccBlockFixes : NULL,
                                         finding->isUserBlock ? userBlockFixes : NULL,
                                         finding->isOpenAcc ? openAccFixes : NULL,
                                         subject->isFortran ? fortranFixes : NULL};
    for (size_t at = 0; at < COUNT_OF(tables); at++)
        if (tables[at] && tables[at][finding->cause])
            return tables[at][finding->cause];
    return wordings[finding->cause].fix;
}

/* For a pointer that the program could not name, or that leads to the host's copy of mapped data. */
static void rewordUnmapped(Wording *wording, const Subject *subject)
{
    const CheckFinding *finding = subject->finding;
    bool isMember = finding->cause == CAUSE_UNMAPPED_MEMBER,
         isNamed = isMember && subject->shape.value == VALUE_POINTER;
    if (isInMissingFrame(finding->address)) {
        wording->message = MISSING_FRAME_CAUSE;
        wording->fix = MISSING_FRAME_FIX;
    } else if (isMember && subject->shape.isClosure && finding->isOpenAcc) {
        wording->message = "$K $A host memory through what the lambda $V has captured";
        wording->fix = "capture by value, and inside host_data use_device for each pointer, as a lambda's captures are "
                       "not put on the device";
    } else if (finding->isTargetMapped && isNamed) {
        wording->message =
            "$K $A host memory through the pointer $P, which is not attached to its target on the device";
        wording->fix = finding->isOpenAcc ? "add present($T) to the region, which attaches it"
                                          : "add map($T) to the region, which attaches it";
    } else if (finding->isTargetMapped) {
        wording->message = "$K $A the host's copy of $O, through a pointer that is not attached to the device's";
        wording->fix = subject->isFortran ? "name that pointer or component in a clause of the region"
                                          : "name a section of that pointer in a clause of the region; a lambda must "
                                            "capture it, and be passed, by value";
    } else if (isMember && !isNamed) {
        wording->message = "$K $A host memory through a pointer in $E, whose target is not mapped";
        wording->fix = finding->isOpenAcc ? "copy the pointer's target too, after the variable that holds it"
                                          : "map the pointer's target too, or declare a mapper";
    }
}

Wording wordingFor(const Subject *subject)
{
    const CheckFinding *finding = subject->finding;
    Cause cause = finding->cause;
    Wording wording = wordings[cause];
    wording.fix = chooseFix(subject);
    if (cause == CAUSE_UNMAPPED_MEMBER || cause == CAUSE_UNMAPPED_ADDRESS)
        rewordUnmapped(&wording, subject);
    if (cause == CAUSE_UNMAPPED_ITEM && finding->isTargetMapped && finding->isOpenAcc) {
        wording.message = "$K $A $E in the host's memory, because $V is in no clause";
        wording.fix = "add present($S) to the region";
    }
    if (cause == CAUSE_UNMAPPED_ITEM && subject->shape.isClosure) {
        wording.message = "$K $A host memory through a pointer that the lambda $V has captured";
        wording.fix = "map what that leads to, such as this[0:1], in an enclosing target data";
    }
    if (subject->isOtherMember) {
        wording =
            (Wording){"unmapped-access", false, "$K $A $P, which is not among the members that are mapped",
                      subject->shape.value == VALUE_POINTER ? "map it with the others, as in map(tofrom: $P[0:length])"
                                                            : "map $I with the others"};
    }
    if (subject->isOtherMember && finding->isOpenAcc)
        wording.fix = "name $I in a data clause with the others";
    if (*finding->mpiCall && cause == CAUSE_DEVICE_POINTER) {
        wording.message = "$H, which ferry check does not cover, uses $E through its device address";
        wording.fix = "to check this program, give that call host memory; if MPI is linked statically, no call is "
                      "covered, so link its shared library";
    } else if (*finding->mpiCall && cause == CAUSE_UNORDERED_COPY) {
        wording.message = wordings[CAUSE_UNORDERED_HOST].message;
        wording.fix = finding->isOpenAcc ? ACC_WAIT : WAIT_ON_HOST;
    }
    return wording;
}
