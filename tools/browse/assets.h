/* The files of page/, which are built in. */
#ifndef TOOLS_BROWSE_ASSETS_H
#define TOOLS_BROWSE_ASSETS_H

#include <stddef.h>

typedef struct {
    const char *path, *type;
    size_t size;
    const void *bytes;
} asset;

extern const asset assets[]; /* ends with {} */

#endif
