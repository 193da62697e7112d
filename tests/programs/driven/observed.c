/* Causes each event that LIBOMPTARGET_INFO can print, and says where its region ran. */
#include "check.h"

void __tgt_set_info_flag(uint32_t mask);
int __tgt_print_device_info(int64_t device);
void ompx_dump_mapping_tables(void) __attribute__((weak));

int main(int argc, char **argv)
{
    const char *action = argc > 1 ? argv[1] : "";
    int heights[25] = {0}, neverMapped = 0, onDevice = 0;
    requireFerry();
    if (strcmp(action, "set-flag") == 0)
        __tgt_set_info_flag(32);
#pragma omp target data map(tofrom : heights)
    {
        for (int round = 0; round < 2; round++) {
#pragma omp target map(tofrom : heights, onDevice)
            {
                heights[3]++;
                onDevice = !omp_is_initial_device();
            }
        }
#pragma omp target update to(neverMapped)
        if (strcmp(action, "dump") == 0)
            ompx_dump_mapping_tables();
    }
    CHECK_EQUAL(heights[3], 2);
    if (strcmp(action, "describe") == 0)
        CHECK(__tgt_print_device_info(1));
    printf("%s %d %p\n", onDevice ? "device" : "host", omp_get_num_devices(), (void *)heights);
}
