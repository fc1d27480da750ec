/* An open snapshot, and what all the reader's public calls share. */
#ifndef READER_SNAPSHOT_H
#define READER_SNAPSHOT_H

#include <ckpt_reader.h>

#include "libckpt/data/error.h"
#include "store/reader.h"

typedef struct ckpt__directory ckpt__directory;

struct ckpt_snapshot {
    _Atomic size_t references;
    store_job *job; /* nullptr for a lone file */
    store_reader *reader;
    char *title; /* JOB@SEQ, or the file's path */
    char **command;
    ckpt__directory *_Atomic directory; /* may be nullptr */
};

#define ckpt__null_argument() ckpt__fail(CKPT_EINVAL, "%s: an argument is NULL", __func__)

/* A `store` of nullptr is the default one. */
int ckpt__open_job(const char *store, const char *name, store_job **job);

/* It borrows from both arguments. */
ckpt_header ckpt__header_of(const store_info *info, char **command);

/* Takes CKPT_ALL_RANKS too. */
int ckpt__check_rank(const ckpt_snapshot *snapshot, int rank);

#endif
