/* The events of a job or a store, each once and in its job's order.
 *
 * They come two ways. This host's ckptd sends its own at once, even when the disk is full. The
 * jobs' logs hold those of every owner, also from while ckptd was away. Each event has a source and
 * a number, which show both repeats and gaps; a gap becomes an event named "missed". */
#ifndef TOOLS_CKPT_WATCH_FEED_H
#define TOOLS_CKPT_WATCH_FEED_H

#include <jansson.h>

#include "libckpt/wire/link.h"
#include "tools/common/cli.h"

/* Any result but CKPT_OK ends the feed's call, which returns it. */
typedef int feed_handler(void *context, const json_t *event);

typedef struct {
    const cli *line;  /* for the store, and for warnings */
    const char *job;  /* or nullptr for all */
    const char *name; /* of the subscription, or nullptr */
    bool patient;     /* a log that cannot be read is reported, and tried again */
    feed_handler *handle;
    void *context;
    /* The feed's own, which start zeroed. */
    ckpt__link *link;
    json_t *numbers; /* the latest of each source */
    void *logs;      /* a search tree, by job */
    bool skipping, ended, failing;
    double next_reading;
} feed;

/* Handles what the logs have gained or, with `skip`, passes over it. */
int feed_read_logs(feed *events, bool skip);

/* CKPT_ENOENT while the store does not exist. */
int feed_subscribe(feed *events);

/* Waits a moment for events, and handles them. Subscribes again if ckptd has gone. */
int feed_follow(feed *events);

void feed_clear(feed *events);

#endif
