#include "check/mpi/library.h"

#include "support/loaded.h"
#include "support/status.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

Mpi mpi;

/* From each library's mpi.h. tests/test_check_mpi.py runs on both. */
static const Mpi mpich = {
    .handleBytes = 4,
    .statusBytes = 20,
    .inPlace = UINTPTR_MAX,
    .statusIgnore = 1,
    .byte = 0x4c00010d,
    .procNull = -1,
    .root = -3,
    .combinerNamed = 1,
    .orderC = 56,
    .distributeBlock = 121,
    .distributeCyclic = 122,
    .distributeDefault = -49767,
    .graph = 1,
    .cart = 2,
};
static const Mpi openMpi = {
    .handleBytes = 8,
    .statusBytes = 24,
    .inPlace = 1,
    .statusIgnore = 0,
    .procNull = -2,
    .root = -4,
    .combinerNamed = 0,
    .orderC = 0,
    .distributeBlock = 0,
    .distributeCyclic = 1,
    .distributeDefault = -1,
    .graph = 2,
    .cart = 1,
};

static bool takePathIfMpi(void *path, const LoadedObject *object)
{
    *(const char **)path = object->path;
    return strstr(object->path, "/libmpi") != NULL;
}

/* Python and its like load MPI for one module only, where the usual search does not reach. */
static void *findSymbol(void *scope, const char *name)
{
    void *address = dlsym(scope, name);
    const char *path;
    if (address || !searchLoadedObjects(takePathIfMpi, (void *)&path))
        return address;
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    return library ? dlsym(library, name) : NULL;
}

void *findMpiRoutine(const char *name)
{
    void *address = findSymbol(RTLD_NEXT, name);
    if (!address) {
        fail(FERRY_FAILED, "the program calls %s, which none of its libraries has", name);
        exitWithFailure();
    }
    return address;
}

static void identifyLibrary(void)
{
    void *byteOfOpenMpi = findSymbol(RTLD_DEFAULT, "ompi_mpi_byte");
    if (byteOfOpenMpi) {
        mpi = openMpi;
        mpi.byte = (Handle)byteOfOpenMpi;
    } else if (findSymbol(RTLD_DEFAULT, "MPIR_Dup_fn")) { /* MPICH's interface has this for MPI_DUP_FN */
        mpi = mpich;
    }
#define FIND_QUERY(name, parameters) mpi.name = findSymbol(RTLD_DEFAULT, "PMPI_" #name);
    MPI_QUERIES(FIND_QUERY)
}

bool isMpiKnown(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, identifyLibrary);
    return mpi.handleBytes != 0;
}
