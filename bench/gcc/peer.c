/* The least that libgomp 12 needs of a plugin to map data to memory of its own and run the host's functions on that.
 * libgomp loads only the plugins that it was configured with, so this one takes the name of NVIDIA's. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
/* NOLINTBEGIN(misc-unused-parameters) */

enum { RUNS_HOST_FUNCTIONS = 0x2, HAS_OPENMP = 0x4, HAS_OPENACC = 0x8, TYPE_NVIDIA = 5 };

typedef void Function(void *);
typedef void Queue;

static char onlyQueue;

/* clang-format off */
#define CALL(name) GOMP_OFFLOAD_##name
unsigned CALL(version)(void) { return 1; }
const char *CALL(get_name)(void) { return "nvptx"; }
unsigned CALL(get_caps)(void) { return RUNS_HOST_FUNCTIONS | HAS_OPENMP | HAS_OPENACC; }
int CALL(get_type)(void) { return TYPE_NVIDIA; }
int CALL(get_num_devices)(void) { return 1; }
bool CALL(init_device)(int device) { return true; }
bool CALL(fini_device)(int device) { return true; }
int CALL(load_image)(int device, unsigned version, const void *image, void *table) { return 0; }
bool CALL(unload_image)(int device, unsigned version, const void *image) { return true; }
void *CALL(alloc)(int device, size_t size) { return malloc(size); }
bool CALL(free)(int device, void *address) { free(address); return true; }
bool CALL(dev2host)(int device, void *to, const void *from, size_t size) { return memcpy(to, from, size); }
bool CALL(host2dev)(int device, void *to, const void *from, size_t size) { return memcpy(to, from, size); }
bool CALL(dev2dev)(int device, void *to, const void *from, size_t size) { return memmove(to, from, size); }
void CALL(run)(int device, Function *function, void *block, void **launchWords) { function(block); }

void CALL(openacc_exec)(Function *function, size_t count, void **hosts, void **devices, unsigned *dimensions, void *block) { function((void *)devices); }
void *CALL(openacc_create_thread_data)(int device) { return NULL; }
void CALL(openacc_destroy_thread_data)(void *data) {}
uintptr_t CALL(openacc_get_property)(int device, int property) { return 0; }

/* Its queues do everything at once. */
Queue *CALL(openacc_async_construct)(int device) { return &onlyQueue; }
bool CALL(openacc_async_destruct)(Queue *queue) { return true; }
int CALL(openacc_async_test)(Queue *queue) { return 1; }
bool CALL(openacc_async_synchronize)(Queue *queue) { return true; }
bool CALL(openacc_async_serialize)(Queue *first, Queue *second) { return true; }
void CALL(openacc_async_queue_callback)(Queue *queue, Function *callback, void *data) { callback(data); }
void CALL(openacc_async_exec)(Function *function, size_t count, void **hosts, void **devices, unsigned *dimensions, void *block, Queue *queue) { function((void *)devices); }
bool CALL(openacc_async_dev2host)(int device, void *to, const void *from, size_t size, Queue *queue) { return memcpy(to, from, size); }
bool CALL(openacc_async_host2dev)(int device, void *to, const void *from, size_t size, Queue *queue) { return memcpy(to, from, size); }
/* clang-format on */
/* NOLINTEND(misc-unused-parameters) */
