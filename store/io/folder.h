/* Files in an open folder: their names, their errors, and small ones that are read whole. */
#ifndef STORE_IO_FOLDER_H
#define STORE_IO_FOLDER_H

#include "store/disk.h"
#include "store/io/basics.h"
#include "store/job.h"

#include <inttypes.h>

typedef struct {
    int fd;
    char *path; /* for messages */
} store_folder;

struct store_job {
    store_folder folder;
    struct store_spares *spares; /* see db/db.h */
};

/* `parent` may be nullptr. CKPT_ENOENT if there is no such folder. A closed folder has no path. */
int store_folder_open(const store_folder *parent, const char *name, store_folder *folder);
void store_folder_close(store_folder *folder);
int store_folder_sync(const store_folder *folder);

/* `visit` returns CKPT_OK or an error, which ends the listing. */
int store_folder_list(const store_folder *folder, store_visit_fn *visit, void *context);

/* Each sets the error's text and returns the code. `error` is a negative errno, and is also left
 * in errno, for callers that have a way round a full disk. */
void store_set_io_error(const store_folder *folder, const char *name, const char *verb, int error);
#define store_io_error(...) (store_set_io_error(__VA_ARGS__), CKPT_EIO)
#define store_damaged(folder, name, why) \
    ckpt__fail(CKPT_EDAMAGED, "%s/%s is damaged: %s", (folder)->path, name, why)

#define store_superseded(job)                                                                     \
    ckpt__fail(                                                                                   \
        CKPT_EBUSY,                                                                               \
        "%s has been deleted or moved, or another run has taken over the job; see `ckpt status`", \
        (job)->folder.path)

/* Whether `rc`, just returned, came from a full disk or a spent quota. */
bool store_disk_was_full(int rc);

/* Opens a regular file to read. CKPT_ENOENT if there is none. */
int store_open_file(const store_folder *folder, const char *name, int *fd, uint64_t *size);

/* These return a negative errno. Reading returns its count, which is short only at the end. */
ssize_t store_read_fully(int fd, void *data, size_t bytes, uint64_t offset);
int store_write_fully(int fd, const void *data, size_t bytes, uint64_t offset);

/* ---- Names ---- */

#define STORE_EPOCH_NAME "epoch-%" PRIu64
#define STORE_DRAFT_PREFIX "draft-"
#define STORE_DRAFT_NAME STORE_DRAFT_PREFIX "%016" PRIx64 ".db"

/* Accepts only the very name that the store would give. */
bool store_parse_epoch_name(const char *name, uint64_t *epoch);

/* ---- The format's stamp, which every file bears ---- */

enum { STORE_FORMAT = 1, STORE_MAGIC = 0x636b7074 /* "ckpt" */ };

/* The version stands twice, once inverted, so that damage cannot pass for a newer format. */
#define STORE_STAMP(version) ((version) | (0x7fff ^ (version)) << 16)

int store_check_stamp(const store_folder *folder, const char *name, uint64_t magic, uint64_t stamp);

/* ---- Sealed files: the stamp, a typed buffer and a digest ---- */

/* `content` is empty going in, and the caller destroys it. */
int store_sealed_read(const store_folder *folder, const char *name, ckpt_buffer *content);
int store_sealed_write(const store_folder *folder, const char *name, const ckpt_buffer *content,
                       bool sync);

/* One table of fields both packs and unpacks a struct. A nullptr string travels as "". */
typedef struct {
    size_t offset;
    const ckpt_type *type;
} store_field;

int store_pack_fields(ckpt_buffer *buffer, const void *from, const store_field *fields, size_t n);
int store_unpack_fields(ckpt_buffer *buffer, void *to, const store_field *fields, size_t n);

#endif
