#include "check/tool/findings.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { WRITTEN_BITS = 14 };

THREAD_LOCAL const char *runningMpiCall;
static CheckFinding current;

bool isRepeat(Cause cause, const char *name, uintptr_t where)
{
    static uintptr_t written[1 << WRITTEN_BITS];
    uintptr_t key = (hashAddress(where, 64) + (uintptr_t)name) * CAUSE_COUNT + cause;
    uintptr_t *slot = &written[hashAddress(key, WRITTEN_BITS)];
    bool wasWritten = *slot == key;
    *slot = key;
    return wasWritten;
}

void saveText(char saved[NAME_BYTES], const char *text)
{
    strncpy(saved, text ? text : "", NAME_BYTES - 1);
}

SavedSite saveSite(Site site)
{
    SavedSite saved = {.call = frameAt(site.call)};
    saveText(saved.place, site.place);
    saveText(saved.kernelName, site.kernelName);
    return saved;
}

CheckFinding *beginFinding(Cause cause, const char *name)
{
    current = (CheckFinding){.cause = cause, .process = getpid(), .rank = ownRank, .isOpenAcc = wasOpenAccLatest};
    saveText(current.name, name);
    snprintf(current.mpiCall, sizeof current.mpiCall, "%s", runningMpiCall ? runningMpiCall : "");
    return &current;
}

CheckFinding *beginFindingOn(Cause cause, const Buffer *buffer)
{
    CheckFinding *finding = beginFinding(cause, buffer ? buffer->name : NULL);
    if (!buffer)
        return finding;
    finding->isOpenAcc =
        buffer->mapped.call && buffer->kind != BUFFER_USER_BLOCK ? buffer->isOpenAcc : finding->isOpenAcc;
    finding->isUserBlock = buffer->kind == BUFFER_USER_BLOCK;
    finding->isNamedByMember = buffer->isNamedByMember;
    finding->firstOffset = (int64_t)buffer->baseOffset;
    finding->size = sizeOf(buffer->device);
    finding->bounds = buffer->bounds;
    saveRegionValues(finding, buffer);
    if (buffer->clues)
        finding->clues = *buffer->clues;
    finding->movedToDevice = buffer->movedToDevice;
    finding->mapped = saveSite(buffer->mapped);
    finding->moved = saveSite(buffer->moved);
    finding->released = saveSite(buffer->released);
    return finding;
}

void setFault(CheckFinding *finding, const Fault *fault)
{
    finding->isWrite = fault->isWrite;
    finding->stack = fault->stack;
    if (!runningMpiCall)
        finding->construct = saveSite(siteOf(runningConstruct));
}

void writeFinding(void)
{
    char path[NAME_BYTES];
    snprintf(path, sizeof path, "%s/" FINDINGS_FILE, journalDirectory);
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0 || write(file, &current, sizeof current) != sizeof current)
        FETCH_ADD(counters->lostFindings, 1);
    if (file >= 0)
        close(file);
}
