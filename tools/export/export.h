/* What the formats of ckpt export share. */
#ifndef TOOLS_EXPORT_EXPORT_H
#define TOOLS_EXPORT_EXPORT_H

#include "tools/common/pick.h"
#include "tools/common/progress.h"
#include "tools/export/output.h"

typedef struct {
    const cli *line;
    ckpt_snapshot *snapshot;
    int rank;
    const char **regions; /* as typed; none means all */
    size_t region_count;
    bool one_array; /* the format holds no more */
    output out;
    progress meter;
} exporting;

/* One array of the export. A typed buffer gives its values if it is one item of a flat type, and
 * otherwise the chars that `ckpt cat` prints. */
typedef struct {
    exporting *export;
    const pick *found;
    const char *key; /* safe as a path in a zip or HDF5 file */
    const ckpt_type *type;
    size_t element_size, ndims;
    const uint64_t *shape;
    uint64_t count;
    ckpt_order order;
    const void *values; /* of a typed buffer; else nullptr */
} array;

typedef int array_fn(void *context, const array *next);

/* Visits the chosen regions. One that each rank has of its own is an array for each rank. */
int export_arrays(exporting *export, array_fn *visit, void *context);

/* Passes on the packed elements in stored order, a box of the array at a time. */
typedef int batch_fn(void *context, const void *elements, size_t count, uint64_t position);
int export_batches(const array *source, batch_fn *visit, void *context);

/* Shows progress, and fails once a signal has asked the export to end. */
int export_tick(exporting *export, uint64_t done, uint64_t total);

/* The formats. The first two take the one array that there is. */
int export_npy(void *export, const array *source);
int export_csv(void *export, const array *source);
int export_npz(exporting *export);
int export_hdf5(exporting *export);
int export_sqlite(exporting *export);

#endif
