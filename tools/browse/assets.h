/* The files of page/, which embed.cmake builds in. */
#ifndef TOOLS_BROWSE_ASSETS_H
#define TOOLS_BROWSE_ASSETS_H

#include <stddef.h>

typedef struct {
    const char *path, *type;
    size_t size;
    const char *bytes;
} asset;

extern const asset assets[]; /* ends with {0} */

#endif
