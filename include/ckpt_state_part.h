/* ---- A job's state ---------------------------------------------------------------------------
 * The state is a set of named regions: memory, what callbacks pack, files, logs and fixed
 * parameters. Order does not matter. ckpt_resume wants the program's regions and the stored ones
 * to match, name for name, unless told otherwise with CKPT_OPTIONAL, ckpt_defer or ckpt_ignore.
 * A region protected after the resume is saved from then on.
 *
 * A name is any text without control characters. Protecting one twice is CKPT_EINVAL; naming a
 * region that does not exist is CKPT_ENOENT. A call that fails leaves the regions as they were. */

enum {
    CKPT_REGION_NAME_MAX = 1023, /* bytes, which messages quote whole */
    CKPT_REGIONS_MAX = 1000000,  /* on one rank: their description travels as one message */
    CKPT_DIMS_MAX = 15,          /* Fortran's limit */
};

/* Makes `count` elements at `data` part of the state. The memory must stay valid until
 * ckpt_close, ckpt_update or ckpt_unprotect. Values that own memory, such as strings, are restored
 * as by ckpt_unpack: the old ones are overwritten, not freed, and the program owns the new ones. */
CKPT_API int ckpt_protect(ckpt_job *job, const char *name, void *data, size_t count,
                          const ckpt_type *type);

/* Takes the addresses of a pointer and a count, and reads them at each save and at the resume:
 * for buffers that are swapped or reallocated. */
CKPT_API int ckpt_protect_ref(ckpt_job *job, const char *name, void *address_of_pointer,
                              size_t *count, const ckpt_type *type);

/* Declares a parameter that must be equal on resume. The value is copied. A program that
 * declares none has its arguments compared instead. CKPT_EORDER after the resume. */
CKPT_API int ckpt_fixed(ckpt_job *job, const char *name, const void *value, size_t count,
                        const ckpt_type *type);

/* Gives a region of ckpt_protect another address and count. Its type, shape and flags stay. */
CKPT_API int ckpt_update(ckpt_job *job, const char *name, void *data, size_t count);

/* Takes any region out of the state, a deferred one too. Later snapshots lack it. */
CKPT_API int ckpt_unprotect(ckpt_job *job, const char *name);

enum {
    /* A snapshot may lack it; it then keeps its value. A file or log may be missing at a save. */
    CKPT_OPTIONAL = 1,
    /* The same on all ranks, which is not checked. Only rank 0, which must have it, stores it,
     * and every rank of any later run gets it. A shared file or log is put back or cut by rank 0 alone. */
    CKPT_SHARED = 2,
    /* A promise that it keeps its value until ckpt_changed. Once a snapshot holds it, saves do not
     * call its callback, nor copy it unless it is under 64 KiB. Not for logs. */
    CKPT_UNCHANGED = 4,
    /* For ckpt_protect_ref, with a pointer that is NULL or from malloc: the resume reallocates it
     * to the stored count, and sets the count. Not for blocks. */
    CKPT_RESIZE = 8,
};

/* Replaces a region's flags, which start as 0. */
CKPT_API int ckpt_set_flags(ckpt_job *job, const char *name, unsigned flags);

/* Says that a CKPT_UNCHANGED region has a new value, so that it is copied again. A new address,
 * count or shape says so too. */
CKPT_API int ckpt_changed(ckpt_job *job, const char *name);

/* After the resume: CKPT_RESTORED if the region got its value from the snapshot, else CKPT_FRESH.
 */
CKPT_API int ckpt_restored(ckpt_job *job, const char *name);

/* ---- Shapes, and blocks of global arrays ---- */

/* For one extent of ckpt_shape: whatever the region's count makes it, at each save. */
#define CKPT_AUTO SIZE_MAX

/* Says that a region of memory is an array of these extents, whose product is its count. The tools
 * show and export it so, and a resume refuses another shape. Replaces an earlier shape or block;
 * `ndims` 0 removes it. */
CKPT_API int ckpt_shape(ckpt_job *job, const char *name, size_t ndims, const size_t *extents,
                        ckpt_order order);

/* Says that a region of memory is this rank's block of a global array: `extents` cells from
 * `start`, which counts from 0. The run may then resume with any other blocks, on any number of
 * ranks, so long as the stored blocks cover the new ones. A block may be empty. Where stored blocks
 * overlap, a rank takes the cells from its own if it can, else from the lowest rank's.
 *
 * In memory each dimension has `ghosts_before` cells, the block's, then `ghosts_after`; NULL means
 * none. The region's count includes them, but they are neither saved nor restored. The type must
 * be flat. Replaces an earlier shape or block. */
CKPT_API int ckpt_block(ckpt_job *job, const char *name, size_t ndims, const size_t *global,
                        const size_t *start, const size_t *extents, const size_t *ghosts_before,
                        const size_t *ghosts_after, ckpt_order order);

/* ---- Callbacks ----
 * They run on the thread that called into the job. One that returns a negative value fails that
 * call with CKPT_ECALLBACK. They may not step, save, resume or close. */

typedef int ckpt_save_fn(void *context, ckpt_buffer *buffer);
typedef int ckpt_load_fn(void *context, ckpt_buffer *buffer);

/* For lists, trees and tables. At each save, `save` packs the state into an empty buffer. `load`
 * unpacks all of it, once, after the whole snapshot has been verified and plain memory restored.
 * The library owns the buffer. Neither may change the job's regions (CKPT_EORDER). */
CKPT_API int ckpt_protect_callbacks(ckpt_job *job, const char *name, ckpt_save_fn *save,
                                    ckpt_load_fn *load, void *context);

typedef int ckpt_capture_fn(void *context);

/* Calls `hook` each time the library is about to read the state: at every save, and at a first
 * ckpt_step that repeats the restored step. It may write files, and protect, update and unprotect
 * regions. Replaces the earlier hook; NULL removes it. */
CKPT_API int ckpt_on_capture(ckpt_job *job, ckpt_capture_fn *hook, void *context);

/* ---- Files ----
 * A relative path is resolved at the call. A snapshot records no path, so a resume writes only
 * where the resuming program says. */

/* A file that the program writes itself. Each save stores it whole, and fails with CKPT_EIO if it
 * is missing or changes meanwhile. The resume puts it back in one rename, so open it afterwards. */
CKPT_API int ckpt_protect_file(ckpt_job *job, const char *name, const char *path);

/* A file that only grows. Each save flushes stdio with fflush(NULL), syncs the file, and stores its
 * length and last bytes; flush other buffers in the capture hook. The resume checks both, and cuts
 * the file back, keeping the cut part as PATH.cut-1, PATH.cut-2 and so on. A fresh start likewise
 * sets aside what the file held at this call. The log may be open already, but open it for
 * appending: mode "w" empties it, and the resume then fails with CKPT_EMISMATCH. */
CKPT_API int ckpt_protect_log(ckpt_job *job, const char *name, const char *path);

/* ---- Stored regions that the program does not protect before the resume ---- */

/* Says that `name` will be protected after the resume; NULL says so of every stored region of
 * memory or callbacks that is not protected by then. The resume reads it into the library's
 * memory, and saves carry it on. The later ckpt_protect, ckpt_protect_ref or
 * ckpt_protect_callbacks restores it at once, or fails with CKPT_EMISMATCH. A name that is not
 * stored is no error. Blocks, files and logs cannot be deferred. CKPT_EORDER after the resume. */
CKPT_API int ckpt_defer(ckpt_job *job, const char *name);

/* Makes the resume neither check nor restore `name`: the program drops it, or reads it itself with
 * ckpt_read. If it is protected as well, it is saved as usual. CKPT_EORDER after the resume. */
CKPT_API int ckpt_ignore(ckpt_job *job, const char *name);

/* ---- What is stored ----
 * These calls look at the snapshot that ckpt_resume will restore or has restored. Before the
 * resume, the first of them waits for all ranks to make such a call or to resume. After the first
 * step or save, only listing CKPT_MY_RANK still works, and the rest is CKPT_EORDER. */

enum { CKPT_MY_RANK = -1 }; /* this rank; rank 0 if the snapshot has too few */

typedef enum {
    CKPT_REGION_MEMORY,
    CKPT_REGION_CALLBACKS,
    CKPT_REGION_FILE,
    CKPT_REGION_LOG,
    CKPT_REGION_FIXED,
} ckpt_region_kind;

/* `name` and `type` are borrowed: for CKPT_MY_RANK after the resume until ckpt_close, otherwise
 * until the resume, the first step or save, or a call that names another rank. */
typedef struct {
    size_t struct_size; /* set it to sizeof(ckpt_region_info) */
    const char *name;
    const ckpt_type *type; /* CKPT_BYTE for callbacks, files and logs */
    size_t count;          /* for a block, without ghost cells */
    ckpt_region_kind kind;
    ckpt_order order;
    bool shared, block;
    size_t ndims; /* 0: no shape */
    size_t extents[CKPT_DIMS_MAX];
    size_t global[CKPT_DIMS_MAX], start[CKPT_DIMS_MAX]; /* of a block */
} ckpt_region_info;

/* How many ranks saved the snapshot: 0 on a fresh start. */
CKPT_API int ckpt_stored_ranks(ckpt_job *job);

/* How many regions a saved rank has: 0 on a fresh start. */
CKPT_API int ckpt_stored_count(ckpt_job *job, int rank);

/* Describe a saved rank's region, by its index from 0 or by name. CKPT_ENOENT: there is none. */
CKPT_API int ckpt_stored_at(ckpt_job *job, int rank, size_t index, ckpt_region_info *info);
CKPT_API int ckpt_stored_find(ckpt_job *job, int rank, const char *name, ckpt_region_info *info);

/* Reads a saved rank's memory region, fixed parameter or (as CKPT_BYTE) file. *count is the room
 * at `data`, and becomes the stored count, also with CKPT_ESPACE. Best called after the resume: if
 * that has to fall back from a snapshot that was read from, it fails rather than mix the two. */
CKPT_API int ckpt_read(ckpt_job *job, int rank, const char *name, void *data, size_t *count,
                       const ckpt_type *type);

/* Passes what a saved rank's save callback packed to `load`. */
CKPT_API int ckpt_read_with(ckpt_job *job, int rank, const char *name, ckpt_load_fn *load,
                            void *context);
