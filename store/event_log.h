/* A job's event log: lines of text that its owner appends. A full log becomes the one older log.
 * Nothing is synced, since no restore depends on it. Both calls block on the disk. */
#ifndef STORE_EVENT_LOG_H
#define STORE_EVENT_LOG_H

#include <ckpt.h>

#define STORE_LOG_NAME "events.jsonl"

enum {
    STORE_LOG_BYTES = 4 << 20, /* some thousands of saves */
    STORE_LOG_HEAD = 64,       /* no two lines may start with the same bytes, this many */
};

/* `lines` are whole. CKPT_ENOENT if the job has no folder. */
int store_log_append(const char *store, const char *job, const char *lines, size_t size);

/* How far a reader has come. Zeroed, it stands before the oldest line. */
typedef struct {
    char head[STORE_LOG_HEAD]; /* tells the file apart from its successors, as no inode does */
    int64_t offset;
} store_log_cursor;

/* A line may have been cut short by a crash or a full disk. An error ends the reading. */
typedef int store_log_visitor(void *context, const char *line);

/* Visits the lines past the cursor, and moves it. A job with no log has no lines. */
int store_log_read(const char *store, const char *job, store_log_cursor *cursor,
                   store_log_visitor *visit, void *context);

/* Moves a zeroed cursor to the end, and visits only the last few lines on the way. */
int store_log_skip(const char *store, const char *job, store_log_cursor *cursor,
                   store_log_visitor *visit, void *context);

#endif
