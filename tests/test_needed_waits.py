"""Leaves each wait out of a copy of the runtime, and shows that a test then fails."""
import re
import shutil

import pytest

from catalogue import PROGRAMS, self_checking_programs
from gpu_support import QUIET, build_for
from harness import AHEAD, BUILD, LIB, ROOT, assert_passed, build, build_text, describe, ferry_env, locked, run
from test_backlog import HOST_ACCESS, PRINTING, PRINTED

PLAIN = BUILD / "unoptimised"
FLAGS = {program.source.stem: program.flags for program in self_checking_programs()}


def program(name, case=None, version=19, **variables):
    """A check that is true if the program passes on the runtime in a tree."""
    def passes(tree):
        binary = build(PROGRAMS / f"{name}.c", version, "cpu+sm_90", FLAGS[name])
        return run([binary, *filter(None, [case])], {**ferry_env("cuda", version, tree), **QUIET, **variables}).returncode == 0
    return passes


def observer(case, **variables):
    return program("outside_observers", case, **variables)


def backlog(case, status=0, **variables):
    def passes(tree):
        env = {**ferry_env("cuda", 19, tree), **AHEAD, **variables}
        return run([build_for("cuda", "backlog.c"), case], env).returncode == status
    return passes


def printing(tree):
    binary = build_text(PRINTING, version=19, targets="cpu+sm_90", flags=FLAGS["outside_observers"])
    return run([binary], {**ferry_env("cuda", 19, tree), **AHEAD}).stdout == PRINTED


def unit(tree):
    return run([tree / "test_backlog"]).returncode == 0


RANDOM = "random_directives", "oneThreadAgreesWithTheModel"
# By what it waits for: the file, the code, the code without the wait, and a check that needs it.
WAITS = {
    "a copy back": ("device/backlog.c", "? finishDownloads(queue) :", "? deferIfUnobservable(queue) :", program(*RANDOM)),
    "a strided copy back": ("device/batch.c", "isDirect || !isUpload;", "isDirect;", observer("stridedUpdateComesBack", **AHEAD)),
    "a reduction in pinned memory": ("runtime/execute.c", "queue->needsWait = true;", "queue->needsWait = false;",
                                     observer("reductionComesBack", version=22, **AHEAD)),
    "a memory routine": ("device/queue.c", "queue->hasBacklog ? finishBacklog(queue) : waitForQueue(queue)", "FERRY_OK",
                         observer("addressIsGivenAfterTheUpload")),
    "an address being given": ("runtime/ahead.c", "return settleDevice(device);", "return FERRY_OK;",
                               observer("useDevicePtrComesAfterTheKernel", **AHEAD)),
    "an address that was given": ("runtime/ahead.c", "beginExposure(deviceAddress);", "",
                                  observer("keptAddressSeesLaterConstructs", **AHEAD)),
    "storage that is not new": ("device/deferred.c", ">= piece->device + piece->size;", "< UINTPTR_MAX;",
                                observer("keptAddressSeesLaterConstructs")),
    "storage that was freed": ("device/backlog.c", "removeUnseenStorage(&backlog->uploads, occupiedBy(*piece));", ";", unit),
    "storage behind a known pointer": ("device/backlog.c", "if (mayRevealUnseenStorage(queue))", "if (false)",
                                       observer("arrayAttachedToAKnownStructSeesAnUpdate")),
    "an address in a reduction": ("runtime/reduction.c", "examineDownload(queue->device, host);", ";",
                                  observer("addressFromAReductionSeesLaterKernels", version=22, **AHEAD)),
    "host memory behind a member": ("runtime/ahead.c", "judgeUnattachedPointers(queue->device);", "",
                                    backlog("hostMemoryBehindAMemberSeesTheKernel", **HOST_ACCESS)),
    "memory at a chosen address": ("device/exposure.c", "if (unexpected)", "if (false)",
                                   backlog("hostMemoryAtAChosenAddressSeesTheKernel", **HOST_ACCESS)),
    "an address that a kernel gave": ("device/queue.c", "examineDownload(queue->device, *arrival);", ";",
                                      observer("addressFromAKernelSeesLaterConstructs", **AHEAD)),
    "a device pointer": ("runtime/execute.c", "examineLiterals(construct);", ";",
                         observer("blockKeptByAKernelSeesLaterKernels", **AHEAD)),
    "a device pointer in data": ("device/transfer.c", "examineUpload(queue->device, host, device);", ";",
                                 observer("blockInsideAStructSeesTheKernel", **AHEAD)),
    "an associated block": ("runtime/ahead.c", "exposeForGood();", "",
                            observer("associatedBlockSeesTheKernel", **AHEAD)),
    "pinned memory in a kernel": ("runtime/ahead.c", "if (!construct->items.at[translation->item].use)", "if (false)",
                                  observer("pinnedMemorySeesTheKernel", **AHEAD)),
    "pinned memory in an upload": ("device/batch.c", "queue->needsWait = true;", "",
                                   observer("pinnedMemoryMayChangeAfterItsUpload")),
    "unified memory": ("runtime/module.c", "exposeForGood();", ";",
                       program("unified_memory", **HOST_ACCESS, **AHEAD)),
    "a kernel that prints": ("runtime/ahead.c", "!kernel->mayPrint &&", "", printing),
    "exit": ("runtime/ahead.c", "atexit(settleAll);", "", backlog("faultBeforeExit", status=1)),
    "another thread's queue": ("device/queue.c", "return ahead ? queueAfterUploads", "return false ? queueAfterUploads", unit),
    "another running construct": ("device/backlog.c", "queues->inUse == 1 &&", "", unit),
    "a descriptor on its way": ("mapping/descriptors.c", "LOAD(sent->queue->turn) != sent->turn", "true", unit),
    "freed storage": ("device/backlog.c", "if (backlog->queue->isBusy)", "if (false)",
                      observer("freedStorageIsQuietBeforeItsNextOwnerHasIt", **AHEAD)),
    "memory that has run out": ("device/device.c", "? finishBacklog(device->queues.backlog.queue) :", "? FERRY_OK :",
                                backlog("memoryInFlightIsReclaimed", TEST_DRIVER_MEMORY="64M")),
    "staging": ("device/staging.c", "TRY(device->plugin->waitEvent(buffer->done));", "",
                backlog("largerDeepCopyAndBackInReverse")),
    "the bytes between pointers": ("device/deferred.c", "TRY(waitForQueue(queue));", "",
                                   backlog("largerDeepCopyAndBackInReverse")),
    "a prefetch": ("device/prefetch.c", "TRY(waitForQueue(queue));", "", backlog("deepCopyAndBack")),
    "a kernel after a prefetch": ("device/backlog.c", "endPrefetch(&backlogOf(queue)->prefetch);", "",
                                  observer("prefetchEndsAtAKernel")),
    "an upload after a prefetch": ("device/batch.c", "if (isUpload && queue->hasBacklog)", "if (false)",
                                   observer("prefetchEndsAtAnUpload")),
    "an association after a prefetch": ("runtime/ahead.c", "exposeForGood();", "",
                                        observer("prefetchEndsAtAnAssociation")),
    "a library's write after a prefetch": ("device/exposure.c", "if (findChunkAround(&device->pool.chunks, word).end)",
                                           "if (false)", observer("noPrefetchOnceAKernelGivesAnAddress")),
}


@pytest.fixture(scope="module")
def commands():
    """How make compiles a file and links the two results, without optimisation, so that each takes a moment."""
    goals = [PLAIN / "lib/libomptarget.so", PLAIN / "tests/unit/test_backlog"]
    make = ["make", "-C", ROOT, f"BUILD={PLAIN}", "CFLAGS=-O0", "LTO=", *goals]
    with locked(PLAIN):
        assert_passed(run([*make, "-s"], timeout=600))
    return assert_passed(run([*make, "-n", "-B"])).stdout.replace("\\\n", "").splitlines()


def build_tree(commands, tree, name, text):
    """The runtime and its unit test, with one source file replaced by the text."""
    (tree / "changed.c").write_text(text)
    shutil.copytree(LIB, tree / "lib", symlinks=True, ignore=shutil.ignore_patterns("ferry"), dirs_exist_ok=True)
    (tree / "lib/ferry").symlink_to(LIB / "ferry")
    own = f"{PLAIN}/obj/src/{name.removesuffix('.c')}.o"
    [compile] = [line for line in commands if line.endswith(f"-o {own}")]
    [link] = [line for line in commands if line.endswith("/libomptarget.so")]
    [link_unit] = [line for line in commands if line.endswith("/test_backlog")]
    steps = [compile.replace(f"-c src/{name}", f"-c {tree}/changed.c").replace(own, f"{tree}/changed.o"),
             re.sub(r"-o \S+$", f"-o {tree}/lib/libomptarget.so", link.replace(own, f"{tree}/changed.o"))]
    if name.startswith(("device/", "mapping/")):
        steps.append(re.sub(r"-o \S+$", f"-o {tree}/test_backlog", link_unit.replace(" ", f" {tree}/changed.o ", 1)))
    result = run(["sh", "-ec", "\n".join(steps)], cwd=ROOT)
    assert result.returncode == 0, describe(result)


@pytest.mark.parametrize("wait", WAITS)
def test_a_check_fails_without_the_wait_for(wait, commands, tmp_path):
    name, code, without, passes = WAITS[wait]
    text = (ROOT / "src" / name).read_text()
    assert text.count(code) == 1, f"src/{name} has changed"
    for tree, source, is_whole in (tmp_path / "whole", text, True), (tmp_path / "cut", text.replace(code, without), False):
        tree.mkdir()
        build_tree(commands, tree, name, source)
        assert passes(tree) == is_whole
