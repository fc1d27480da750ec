/* The shortest decimal that reads back as a float, from the Dragonbox library. */
#ifndef TOOLS_COMMON_PRINT_SHORTEST_H
#define TOOLS_COMMON_PRINT_SHORTEST_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* digits * 10^exponent, where the digits do not end in 0. */
typedef struct {
    uint64_t digits; /* 0: it is zero, infinite or no number */
    int exponent;
    bool negative;
} decimal;

/* Of `count` packed numbers that lie `stride` bytes apart. */
void shortest_doubles(decimal *out, const char *packed, size_t stride, size_t count);
void shortest_floats(decimal *out, const char *packed, size_t stride, size_t count);

#ifdef __cplusplus
}
#endif
#endif
