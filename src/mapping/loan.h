/* Using present entries without counting them.
 *
 * Raising and lowering a count costs two atomic operations per entry, on a cache line that every
 * thread using the entry shares. A construct that finds everything present takes a loan instead: it
 * lists the entries in its own thread's record. A thread that is about to remove an entry which has been
 * lent first recalls the loans on it: it raises the counts on the borrowers' behalf, and they lower
 * them when their kernels end, as any other region does. */
#ifndef FERRY_MAPPING_LOAN_H
#define FERRY_MAPPING_LOAN_H

#include "mapping/construct.h"

typedef enum {
    LOAN_NONE,
    LOAN_OPEN,     /* entries are being added, or used for a moment; a recaller waits */
    LOAN_RUNNING,  /* the list is complete, and a kernel is using it */
    LOAN_RECALLED, /* each entry has been given a count and a pin, which the borrower must take away */
    LOAN_PHASE_COUNT,
} LoanPhase;

static inline LoanPhase loanPhaseOf(uint64_t status)
{
    return status % LOAN_PHASE_COUNT;
}

/* A loan in the making, on the borrower's stack. */
typedef struct {
    OffloadThread *thread;
    MappingTable *table;
    uint64_t status;
    size_t count;
    size_t unlistedCount; /* see unlisted.h */
} Loan;

static inline Loan prepareLoan(MappingTable *table)
{
    OffloadThread *thread = thisThread();
    return (Loan){thread, table, LOAD(thread->loanStatus), 0, 0};
}

static ALWAYS_INLINE void openLoan(Loan *loan)
{
    if (loanPhaseOf(loan->status) == LOAN_NONE) {
        loan->status += LOAN_OPEN;
        if (__libc_single_threaded)
            STORE(loan->thread->loanStatus, loan->status);
        else
            __atomic_store_n(&loan->thread->loanStatus, loan->status, __ATOMIC_SEQ_CST);
    }
}

/* Points the hint at a ready entry that holds the address, and lets that entry be lent. */
bool renewHint(Hint *hint, const MappingTable *table, uintptr_t address);

/* Null if the bytes are not inside a ready entry; a size of zero stands for one byte. The hint is valid until the next
 * call. At most LOAN_LIMIT calls to a loan. */
static ALWAYS_INLINE const Hint *borrowEntry(Loan *loan, uintptr_t begin, size_t size)
{
    Hint *hint = hintFor(loan->thread, begin);
    if (UNLIKELY(hint->address != begin || hint->table != loan->table) && !renewHint(hint, loan->table, begin))
        return NULL;
    openLoan(loan);
    /* The borrower stores its status and then loads the entry; a recaller marks the entry and then loads the status.
     * Both are sequentially consistent, so at least one of the two sees the other. */
    while (UNLIKELY(__atomic_load_n(&hint->mapping->state.life, __ATOMIC_SEQ_CST) != hint->life))
        if (!renewHint(hint, loan->table, begin))
            return NULL;
    if (UNLIKELY(size > hint->bytesLeft))
        return NULL;
    STORE(loan->thread->loans[loan->count], hint->mapping);
    loan->count += hint->isCounted;
    return hint;
}

static inline uint64_t nextLoanStatus(const Loan *loan)
{
    return loan->status - loanPhaseOf(loan->status) + LOAN_PHASE_COUNT;
}

/* Ends a loan that has not been set running. */
static inline void closeLoan(const Loan *loan)
{
    STORE(loan->thread->loanStatus, nextLoanStatus(loan));
}

/* From here on the borrower may take any time. */
static inline void runLoan(Loan *loan)
{
    if (loanPhaseOf(loan->status) == LOAN_OPEN) {
        loan->status += LOAN_RUNNING - LOAN_OPEN;
        STORE(loan->thread->loanCount, loan->count);
        STORE(loan->thread->unlistedCount, loan->unlistedCount);
        STORE(loan->thread->loanStatus, loan->status);
    }
}

COLD void acceptRecall(const Loan *loan);

/* False if the loan was recalled, and the region must end with adoptLoan and leaveRegion. */
static ALWAYS_INLINE bool endRunningLoan(const Loan *loan, uint64_t nextStatus)
{
    uint64_t expected = loan->status;
    if (__libc_single_threaded && LIKELY(LOAD(loan->thread->loanStatus) == expected)) {
        STORE(loan->thread->loanStatus, nextStatus);
        return true;
    }
    if (LIKELY(__atomic_compare_exchange_n(&loan->thread->loanStatus, &expected, nextStatus, false, __ATOMIC_SEQ_CST,
                                           __ATOMIC_SEQ_CST)))
        return true;
    acceptRecall(loan);
    return false;
}

/* The same for any loan, once its kernel has ended. One that lists nothing was never opened. */
static inline bool repayLoan(const Loan *loan)
{
    return loanPhaseOf(loan->status) == LOAN_NONE || endRunningLoan(loan, nextLoanStatus(loan));
}

/* Makes the entries of this thread's recalled loan the uses of a construct with the region's items. The
 * table is not asked, because they may have been deleted, and their ranges mapped anew. */
COLD void adoptLoan(Construct *construct);

/* Recalls the loans on those of the construct's entries that it may be about to remove. */
void recallLoans(const Construct *construct);

/* The steps of a recall, under offloadThreads.lock. The first returns the borrower's status once the loan that is open
 * now no longer is, and the second is false if a running loan has ended since. */
uint64_t awaitCompleteLoan(const OffloadThread *borrower);
bool markRecalled(OffloadThread *borrower, uint64_t status);
void countLoan(const OffloadThread *borrower);

#endif
