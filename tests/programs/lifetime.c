// expects: constructs work before main and after it, while another thread is still offloading.
#include "check.h"

#include <pthread.h>
#include <unistd.h>

static int kept[2], backgroundRounds;

static void incrementKept(void)
{
    int onDevice = 0;
#pragma omp target map(present, alloc : kept) map(tofrom : onDevice)
    {
        onDevice = !omp_is_initial_device();
        kept[1]++;
    }
    CHECK(onDevice);
}

__attribute__((constructor)) static void beforeMain(void)
{
#pragma omp target enter data map(to : kept)
    incrementKept();
    atexit(incrementKept);
}

/* From clang 19 on, the program's image has been unregistered by now. */
__attribute__((destructor)) static void afterMain(void)
{
    CHECK_EQUAL(kept[1], 0);
    /* NVIDIA's driver has shut itself down, so there is nothing left to copy from. */
    if (dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD)) {
#pragma omp target exit data map(release : kept)
        usleep(20000); /* for the other thread to find that out */
        return;
    }
#pragma omp target exit data map(from : kept)
    CHECK_EQUAL(kept[1], 3);
}

static void *offloadForEver(void *unused)
{
    for (int value = 0;; value++) {
        int copy = value;
#pragma omp target map(tofrom : copy) device(0)
        copy++;
        CHECK_EQUAL(copy, value + 1);
        __atomic_store_n(&backgroundRounds, value, __ATOMIC_RELAXED);
    }
    return unused;
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    incrementKept();
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, offloadForEver, NULL) && !pthread_detach(thread));
    while (__atomic_load_n(&backgroundRounds, __ATOMIC_RELAXED) < 100)
        usleep(100);
}
