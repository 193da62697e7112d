#include "dialect/dialect.h"

#include "dialect/kernels.h"
#include "dialect/names.h"
#include "support/elf.h"

#include <ctype.h>
#include <string.h>

/* The compilers that have signed an ELF file's .comment section. */
typedef struct {
    Releases clang;
    bool hasFlang;
    const char *unknownName; /* "clang" or "flang", if one of them is of a release that Ferry does not know */
    unsigned unknownRelease;
} Signatures;

static void noteSignature(Signatures *signatures, const char *name, unsigned release)
{
    bool isFlang = name[0] == 'f';
    if (isFlang ? release != FLANG_RELEASE : release < OLDEST_RELEASE || release > NEWEST_RELEASE) {
        signatures->unknownName = name;
        signatures->unknownRelease = release;
    } else if (isFlang) {
        signatures->hasFlang = true;
    } else {
        signatures->clang |= RELEASES(release, release);
    }
}

static void findSignaturesOf(const char *name, const char *marker, Span comment, Signatures *signatures)
{
    const char *end = comment.begin + comment.length;
    for (const char *at = comment.begin; (at = memmem(at, (size_t)(end - at), marker, strlen(marker)));) {
        unsigned release = 0;
        for (at += strlen(marker); at < end && isdigit((unsigned char)*at) && release < 1000; at++)
            release = release * 10 + (unsigned)(*at - '0');
        noteSignature(signatures, name, release);
    }
}

static void readSignatures(void *signatures, FerryImage elf)
{
    size_t size;
    const char *text = findElfSection(elf, ".comment", &size);
    if (!text)
        return;
    Span comment = {text, (int)minSize(size, INT32_MAX)};
    findSignaturesOf("clang", "clang version ", comment, signatures);
    findSignaturesOf("flang", "flang version ", comment, signatures);
    findSignaturesOf("flang", "flang-new version ", comment, signatures);
}

static void findIntelSignature(void *isIntel, FerryImage elf)
{
    static const char marker[] = "Intel(R) oneAPI";
    size_t size;
    const char *text = findElfSection(elf, ".comment", &size);
    *(bool *)isIntel = text && memmem(text, size, marker, strlen(marker));
}

/* Intel's compilers call a libomptarget of their own, with other arguments. This is for images without a signature. */
static Status refuseIntelCompilers(const char *path)
{
    bool isIntel = false;
    visitElfFile(path, findIntelSignature, &isIntel);
    return isIntel ? fail(FERRY_UNSUPPORTED, "Ferry does not serve Intel's icx, icpx and ifx, which built this code")
                   : FERRY_OK;
}

static bool hasKnownSignature(const Signatures *signatures)
{
    return signatures->clang || signatures->hasFlang;
}

/* What the layout of the entries and of the GPU kernels' records allows. */
static Releases releasesByLayout(const Contents *contents, bool looksAtKernels)
{
    Releases releases = ANY_RELEASE;
    if (contents->entryFormat != ENTRIES_NONE)
        releases &= contents->entryFormat == ENTRIES_SHORT ? WRITES_SHORT_ENTRIES : (Releases)~WRITES_SHORT_ENTRIES;
    FOR_EACH (image, contents->images)
        if (looksAtKernels && !image->whyUnusable && !image->isPtx && image->plugin != PLUGIN_HOST)
            releases &= releasesOfKernelRecords(image->elf);
    return releases;
}

static COLD Status failUnknownCompiler(const Signatures *signatures)
{
    return fail(FERRY_UNSUPPORTED, "%s %u is not supported; this Ferry knows clang %d to %d, and flang %d",
                signatures->unknownName, signatures->unknownRelease, OLDEST_RELEASE, NEWEST_RELEASE, FLANG_RELEASE);
}

Status settleDialect(const Contents *contents, const char *path, Dialect *dialect)
{
    *dialect = (Dialect){0};
    Signatures signatures = {0};
    bool hasImage = false, hasCpuImage = false;
    FOR_EACH (image, contents->images) {
        if (image->whyUnusable)
            continue;
        if (!image->isPtx)
            readSignatures(&signatures, image->elf);
        hasImage = true;
        hasCpuImage |= image->plugin == PLUGIN_HOST;
    }
    /* A vendor's maths library may bring an older signature into an image, but nothing brings a newer one. */
    bool isOlderClang = signatures.unknownRelease < OLDEST_RELEASE && hasKnownSignature(&signatures);
    if (signatures.unknownName && !isOlderClang)
        return failUnknownCompiler(&signatures);
    /* NVIDIA's assembler drops the signature. The host's code has it too, among those of files that do not offload. */
    bool isSignedCpuImage = hasCpuImage && hasKnownSignature(&signatures);
    if (hasImage && !hasKnownSignature(&signatures))
        visitElfFile(path, readSignatures, &signatures);
    if (signatures.unknownName && !hasKnownSignature(&signatures))
        return failUnknownCompiler(&signatures);
    if (contents->images.count && !hasKnownSignature(&signatures))
        TRY(refuseIntelCompilers(path));

    Releases byLayout = releasesByLayout(contents, !isSignedCpuImage);
    Releases bySignature = signatures.clang | (signatures.hasFlang ? RELEASES(FLANG_RELEASE, FLANG_RELEASE) : 0);
    if (!byLayout)
        return fail(FERRY_UNSUPPORTED, "the offload entries and the kernels' records fit no compiler that Ferry knows");
    /* A signature that contradicts the layout is that of some other file. */
    bool isSigned = (byLayout & bySignature) != 0;
    *dialect = isSigned ? (Dialect){byLayout & bySignature, signatures.hasFlang} : (Dialect){byLayout, true};
    return FERRY_OK;
}

Status failForUnknownRelease(Releases releases, const char *question)
{
    fail(FERRY_UNSUPPORTED, "the program does not show which of clang %u to %u built it, and they differ in %s",
         OLDEST_RELEASE + (unsigned)__builtin_ctz(releases), OLDEST_RELEASE + floorLog2(releases), question);
    return addAdvice(FERRY_UNSUPPORTED,
                     "build all of it with one release, without -fno-ident, and do not strip its .comment section");
}
