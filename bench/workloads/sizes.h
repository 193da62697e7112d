/* Sizes that the OpenMP workloads and their driver-API versions have in common. */
#ifndef BENCH_SIZES_H
#define BENCH_SIZES_H

enum {
    REDUCED_LENGTH = 1024,
    LANES = 8, /* host threads, `nowait` chains or streams */
    LANE_LENGTH = 128 * 1024,
    DEEP_CELLS = 10000,
    GRID_ROWS = 1000,
    GRID_COLUMNS = 300,
    GRID_COLUMN = 5,
    QUEUED_KERNELS = 1000,
    STEP_KERNELS = 30,
    STEP_STAGES = 3, /* each begins with an update */
    STREAM_LENGTH = 1 << 25,
};

#define STREAM_SCALE 0.5

#endif
