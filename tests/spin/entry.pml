/* The life of the entries for one host range, as src/mapping runs it; the inlines are named after its functions.
 *
 * An atomic block is one atomic instruction, with the bookkeeping of the checks. A compare-and-swap that fails
 * only repeats its loop, so it appears as a step on the state that it succeeds on. What was read before it may be stale.
 * Steps are sequentially consistent, and the index is a single word.
 *
 * Three threads each run a construct of their choice, and the first SECOND_ROUNDS of them then run another. A kernel
 * writes its thread's mark on the device, and every mark must reach the host, unless an entry was deleted.
 *
 *   -DQUEUED    a GPU: copies and kernels happen at the wait. Otherwise a CPU device, with loans.
 *   -DNO_...    leaves a step out, and the check must then fail. */

#define THREADS 3
#define RECORDS 4
#define NONE 7
#ifndef SECOND_ROUNDS
#define SECOND_ROUNDS 0
#endif

#define UNLINKED 0
#define DYING 1
#define CREATING 2
#define UPLOADING 3
#define READY 4

#define NEVER 0
#define ALLOWED 1
#define RECALLED 2

#define LOAN_NONE 0
#define LOAN_OPEN 1
#define LOAN_RUNNING 2
#define LOAN_RECALLED 3

typedef Entry {
    byte phase, lending, generation; /* the life word */
    byte dynamic, pins;              /* the counts word */
    bool isTaken, isOfAnotherRange;
    bool hasArrived; /* its upload has reached the device */
    byte marks;      /* its data there */
}

Entry entries[RECORDS];
byte listed = NONE; /* the index */
bool tableLock, threadsLock;
byte waiters;
byte sleepers; /* a bit for each thread that waits on the table's condition variable */
byte loanPhase[THREADS], loanSerial[THREADS], loaned[THREADS];
byte hostMarks, expectedMarks, finished;
bool wasDeleted, hasAnotherRange;

#define ME (1 << _pid)
#define MINE entries[e]
#define IS_PRESENT (MINE.phase >= CREATING)
#define HAS_STORAGE (MINE.isTaken && !MINE.isOfAnotherRange && MINE.generation == generation)
#define WOULD_DIE (IS_PRESENT && (isDelete || MINE.dynamic <= 1))

#ifdef NO_GENERATION
#define IS_SAME_LIFE true
#else
#define IS_SAME_LIFE (MINE.generation == generation)
#endif

inline lock(mutex) { atomic { !mutex -> mutex = true } }

inline awaitChange()
{
    atomic { sleepers = sleepers | ME; tableLock = false };
    atomic { !(sleepers & ME) && !tableLock -> tableLock = true }
}

inline takeRecord()
{
    e = 0;
    do
    :: MINE.isTaken -> e++
    :: else -> break
    od;
    MINE.isTaken = true; generation = MINE.generation
}

inline recycleEntry()
{
    assert(MINE.dynamic == 0 && HAS_STORAGE);
    MINE.phase = UNLINKED; MINE.lending = NEVER; MINE.pins = 0; MINE.generation++;
    MINE.isTaken = false; MINE.hasArrived = false; MINE.marks = 0
}

inline lookupMapping()
{
    atomic { e = listed; generation = (e == NONE -> 0 : MINE.generation); seen = (e == NONE -> UNLINKED : MINE.phase) }
}

/* Leaves NONE if the range is absent or dying. */
inline retainEntry(count)
{
    do
    :: lookupMapping();
       atomic {
           if
           :: seen < CREATING -> e = NONE; generation = 0; break
           :: seen >= CREATING && IS_SAME_LIFE && MINE.phase == seen ->
              MINE.dynamic = MINE.dynamic + count; MINE.pins++; generation = MINE.generation; break
           :: else
           fi
       }
    od
}

inline awaitUses()
{
#ifndef NO_WAIT_FOR_CREATION
    if
    :: MINE.phase != CREATING
    :: else ->
       atomic { !tableLock -> tableLock = true; waiters++ };
       do
       :: MINE.phase == CREATING -> awaitChange()
       :: else -> break
       od;
       atomic { waiters--; tableLock = false }
    fi;
#endif
#if defined QUEUED && !defined NO_UPLOAD_EVENT
    atomic { followsUpload = MINE.phase == UPLOADING };
#endif
    seen = UNLINKED
}

inline wakeWaiters()
{
    if
#ifndef NO_WAKE_AFTER_CREATION
    :: waiters > 0 ->
#ifndef NO_LOCK_BEFORE_WAKE
       !tableLock;
#endif
       sleepers = 0
#endif
    :: else
    fi
}

inline publishEntries(newPhase)
{
    atomic {
        if
        :: MINE.phase == CREATING -> seen = CREATING
        :: MINE.phase == UPLOADING -> MINE.phase = READY
        :: else
        fi
    };
    /* A plain store, so nobody else may have changed that word since the load. */
    atomic {
        if
        :: seen == CREATING -> assert(MINE.phase == CREATING && MINE.lending == NEVER); MINE.phase = newPhase
        :: else
        fi;
        seen = UNLINKED
    };
    wakeWaiters()
}

inline createEntries()
{
    lock(tableLock);
    do
    :: retainEntry(1);
       if
       :: e != NONE -> break
#ifndef NO_WAIT_FOR_COPY_BACK
       :: e == NONE && seen == DYING -> waiters++; awaitChange(); waiters--
#endif
       :: else ->
          atomic { takeRecord(); MINE.dynamic = 1; MINE.pins = 1; MINE.phase = CREATING; listed = e; isCreator = true };
          break
       fi
    od;
    tableLock = false
}

inline enterConstruct()
{
    retainEntry(1);
    if
    :: e == NONE -> createEntries()
    :: else
    fi;
    if
    :: !isCreator -> awaitUses()
#ifdef QUEUED
    :: isCreator -> atomic { MINE.marks = hostMarks; followsUpload = true; seen = UNLINKED };
       if
       :: isRegion -> publishEntries(UPLOADING)
       :: true /* a data directive, or a thread that took itself to be alone */
       fi
#else
    :: isCreator -> atomic { MINE.marks = hostMarks; MINE.hasArrived = true }; publishEntries(READY)
#endif
    fi
}

inline finishQueue()
{
    atomic {
        assert(HAS_STORAGE);
        MINE.hasArrived = MINE.hasArrived || followsUpload;
        if
        :: isRegion -> assert(MINE.hasArrived); MINE.marks = MINE.marks | ME; expectedMarks = expectedMarks | ME
        :: else
        fi;
        followsUpload = false; isRegion = false
    }
}

inline settleUploads()
{
#ifdef QUEUED
    if
    :: isCreator -> publishEntries(READY)
    :: else
    fi;
#endif
    isCreator = false
}

inline copyBack() { atomic { assert(HAS_STORAGE && MINE.hasArrived); hostMarks = MINE.marks } }

inline unpinUses()
{
    atomic { MINE.pins--; e = (MINE.phase == UNLINKED && MINE.pins == 0 -> e : NONE) };
    if
    :: e != NONE -> atomic { !tableLock -> recycleEntry() }
    :: else
    fi
}

inline recallFrom(other)
{
#ifndef NO_WAIT_FOR_OPEN_LOAN
    atomic { serial = loanSerial[other]; seen = loanPhase[other] };
    atomic { seen != LOAN_OPEN || loanPhase[other] != LOAN_OPEN || loanSerial[other] != serial -> serial = 0; seen = 0 };
#endif
    if
    :: atomic { loanPhase[other] == LOAN_RUNNING && entries[loaned[other]].lending == RECALLED ->
                loanPhase[other] = LOAN_RECALLED };
       atomic {
           entries[loaned[other]].dynamic++;
#ifndef NO_PIN_ON_RECALL
           entries[loaned[other]].pins++
#endif
       }
    :: !(loanPhase[other] == LOAN_RUNNING && entries[loaned[other]].lending == RECALLED)
    fi
}

inline recallLoans()
{
    lock(threadsLock);
    atomic { MINE.lending = (MINE.lending == ALLOWED && (isDelete || MINE.dynamic <= 1) -> RECALLED : MINE.lending) };
    recallFrom((_pid + 1) % THREADS);
    recallFrom((_pid + 2) % THREADS);
    atomic { MINE.lending = (MINE.lending == RECALLED -> NEVER : MINE.lending) };
    threadsLock = false
}

inline die() { MINE.dynamic = 0; MINE.phase = DYING; isDying = true; wasDeleted = wasDeleted || isDelete }

inline claimUnsharedEntries()
{
    atomic {
        if
        :: MINE.pins == 1 && MINE.lending == NEVER && WOULD_DIE -> die()
        :: else
        fi
    }
}

/* Leaves NONE if the pin has gone with the count. */
inline lowerCounts()
{
    do
#ifdef NO_RECALL
    :: atomic { WOULD_DIE -> die() }; break
#else
    :: atomic { WOULD_DIE && MINE.lending == NEVER -> die() }; break
    :: WOULD_DIE && MINE.lending != NEVER -> recallLoans()
#endif
    :: atomic { IS_PRESENT && !WOULD_DIE -> MINE.dynamic--; MINE.pins--; e = NONE }; break
    :: !IS_PRESENT -> break
    od
}

inline removeEntries()
{
    atomic { !tableLock -> tableLock = true; listed = (listed == e -> NONE : listed) };
    atomic {
        if
#ifndef NO_STORAGE_FOR_PINS
        :: MINE.pins > 1 -> MINE.phase = UNLINKED; MINE.pins--
#endif
        :: else -> recycleEntry()
        fi
    };
    atomic {
        tableLock = false;
        if
#ifndef NO_WAKE_AFTER_REMOVAL
        :: waiters > 0 -> sleepers = 0
#endif
        :: else
        fi
    }
}

/* leaveRegion and exitData, for map(from) with or without `always`, and for map(delete). */
inline leave()
{
#ifdef NO_WAIT_BEFORE_RELEASE
    lowerCounts();
    if
    :: e == NONE -> atomic { e = listed; assert(e != NONE); generation = MINE.generation }; finishQueue(); e = NONE
    :: else -> finishQueue()
    fi;
#else
    if
    :: !isDelete -> claimUnsharedEntries()
    :: true
    fi;
    finishQueue();
    if
    :: !isDelete && !isDying -> copyBack(); hasCopied = true
    :: true
    fi;
    settleUploads();
    if
    :: !isDying -> lowerCounts()
    :: else
    fi;
#endif
    if
    :: isDying ->
       if
#ifdef NO_SECOND_ALWAYS_COPY
       :: !isDelete && !hasCopied -> copyBack()
#else
       :: !isDelete -> copyBack()
#endif
       :: else
       fi;
       removeEntries()
    :: !isDying && e != NONE -> unpinUses()
    :: else
    fi
}

inline forget() { atomic { e = NONE; generation = 0; seen = 0; isDying = false; isDelete = false; hasCopied = false } }

inline closeLoan() { atomic { loanPhase[_pid] = LOAN_NONE; loanSerial[_pid]++; loaned[_pid] = 0 } }

/* renewHint, borrowEntry, the kernel and repayLoan. Leaves isRegion set if it gives up. */
inline runRegionOnLoan()
{
    atomic {
        e = listed;
        if
        :: e != NONE && MINE.phase == READY && MINE.lending != RECALLED -> MINE.lending = ALLOWED; generation = MINE.generation
        :: else -> e = NONE
        fi
    };
    if
    :: e == NONE
    :: else ->
       loanPhase[_pid] = LOAN_OPEN;
       if
#ifdef NO_CHECK_AFTER_OPENING
       :: true ->
#else
       :: IS_SAME_LIFE && MINE.phase == READY && MINE.lending == ALLOWED ->
#endif
          atomic { loaned[_pid] = e; loanPhase[_pid] = LOAN_RUNNING };
          finishQueue();
          atomic {
              if
              :: loanPhase[_pid] == LOAN_RUNNING -> closeLoan(); e = NONE
              :: else -> !threadsLock; closeLoan()
              fi
          }
       :: else -> closeLoan(); e = NONE
       fi
    fi
}

inline exitData()
{
    retainEntry(0);
    if
    :: e != NONE -> awaitUses()
    :: else
    fi
}

active [THREADS] proctype thread()
{
    byte e = NONE, generation, seen, serial, rounds = 1 + (_pid < SECOND_ROUNDS);
    bool isRegion, isDelete, isCreator, isDying, followsUpload, hasCopied;

    do
    :: atomic { rounds > 0 -> rounds-- };
       if
       :: isRegion = true; /* target map(tofrom) */
#ifndef QUEUED
          runRegionOnLoan();
#endif
          if
          :: isRegion -> enterConstruct()
          :: else
          fi
       :: enterConstruct(); finishQueue(); settleUploads(); unpinUses(); forget(); exitData() /* target data */
       :: isDelete = true; exitData()
       :: atomic { /* another range takes a free record */
              !tableLock && !hasAnotherRange ->
              hasAnotherRange = true; takeRecord(); MINE.isOfAnotherRange = true; MINE.phase = READY; MINE.dynamic = 1; e = NONE
          }
       fi;
       if
       :: e != NONE -> leave()
       :: else
       fi;
       forget()
    :: else -> break
    od;

    atomic {
        finished++;
        if
        :: finished == THREADS ->
           assert(listed == NONE && waiters == 0 && (wasDeleted || hostMarks == expectedMarks));
           for (e : 0 .. RECORDS - 1) {
               assert(MINE.pins == 0 && (MINE.isOfAnotherRange -> MINE.dynamic == 1 : !MINE.isTaken))
           }
        :: else
        fi
    }
}
