/* A simulated slow disk. The benchmark links it, and ckptd preloads it. */
#ifndef BENCH_MATRIX_SLOW_DISK_H
#define BENCH_MATRIX_SLOW_DISK_H

/* The disk is slow while this variable is set. */
#define SLOW_DISK_VARIABLE "BENCH_SLOW_DISK"
#define SLOW_DISK_RATE 200e6 /* bytes a second */

#endif
