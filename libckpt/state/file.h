/* The program's own files: reading one for a save, and putting one back. */
#ifndef CKPT_STATE_FILE_H
#define CKPT_STATE_FILE_H

#include <sys/stat.h>

#include <ckpt.h>

typedef struct {
    char *path;         /* absolute */
    struct stat seen;   /* at the latest look; all zero if it was missing */
    char *target;       /* while a copy is staged: the path, through any symbolic link */
    char *staged;       /* that copy, beside the target */
    int fd;             /* of the copy while it is written, or of a claimed log */
    bool folder_synced; /* a log's name is durable */
} ckpt__file;

int ckpt__file_new(const char *path, ckpt__file **file);

/* Deletes a staged copy. Takes nullptr. */
void ckpt__file_free(ckpt__file *file);

/* Updates `seen`, and says whether that changed. CKPT_ENOENT: the file is missing. */
int ckpt__file_look(ckpt__file *file, bool *changed);

/* Fails if the file is no longer as it was seen. */
int ckpt__file_read(const ckpt__file *file, uint64_t at, void *out, size_t bytes);

/* Stage, write and seal make a durable copy; then install it or discard it. */
int ckpt__file_stage(ckpt__file *file, uint32_t rank);
int ckpt__file_write(ckpt__file *file, uint64_t at, const void *data, size_t bytes);
int ckpt__file_seal(ckpt__file *file);
int ckpt__file_install(ckpt__file *file);
void ckpt__file_discard(ckpt__file *file);

/* Whole reads and writes, and syncs. `path` names the descriptor in errors. */
int ckpt__read_at(int fd, const char *path, uint64_t at, void *out, size_t bytes);
int ckpt__write_at(int fd, const char *path, uint64_t at, const void *data, size_t bytes);
int ckpt__sync_and_close(int fd, const char *path);
int ckpt__sync_folder_of(const char *path);

#endif
