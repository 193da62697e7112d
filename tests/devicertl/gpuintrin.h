/* Stands in for clang's <gpuintrin.h>, so that the device runtime builds for the simulator. */
#ifndef FERRY_TEST_GPUINTRIN_H
#define FERRY_TEST_GPUINTRIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The simulator gives each block its own contents of this section. */
#define SHARED __attribute__((section("block_memory")))
#define __gpu_local

/* Warps of 32 behave as NVIDIA's do, and warps of 64 as AMD's. */
#define HAS_WARP_BARRIERS (__gpu_num_lanes() == 32)
#define LANES_RUN_APART (__gpu_num_lanes() == 32)

uint32_t __gpu_num_lanes(void);
uint32_t __gpu_thread_id_x(void);
uint32_t __gpu_num_threads_x(void);
uint32_t __gpu_block_id_x(void);
uint32_t __gpu_num_blocks_x(void);
uint64_t __gpu_lane_mask(void);
void __gpu_sync_lane(uint64_t lanes);
uint32_t __gpu_shuffle_idx_u32(uint64_t lanes, uint32_t source, uint32_t value, uint32_t width);
void __gpu_thread_suspend(void);

/* Not simulated: only ompx.c uses these, and clang-tidy reads it with this header. */
uint32_t __gpu_thread_id(int dimension);
uint32_t __gpu_num_threads(int dimension);
uint32_t __gpu_block_id(int dimension);
uint32_t __gpu_num_blocks(int dimension);
uint32_t __gpu_lane_id(void);
uint64_t __gpu_ballot(uint64_t lanes, bool predicate);
uint64_t __gpu_shuffle_idx_u64(uint64_t lanes, uint32_t source, uint64_t value, uint32_t width);
float __gpu_shuffle_idx_f32(uint64_t lanes, uint32_t source, float value, uint32_t width);
double __gpu_shuffle_idx_f64(uint64_t lanes, uint32_t source, double value, uint32_t width);

void syncBlock(void);
void syncBlockAnywhere(void);
void syncWholeWarps(uint32_t threads);
uint64_t readClock(void);
bool isPrivate(const void *address);
size_t privateBytesFrom(const char *address);
_Noreturn void trap(void);

/* Every atomic operation but a count has a fence beside it, where another thread may get a turn. */
#define fenceBlock __gpu_thread_suspend
#define fenceDevice __gpu_thread_suspend
#define fenceSystem __gpu_thread_suspend

#endif
