/* The export's file. It is made in a scratch folder beside its place, and appears whole, by one
 * rename, or not at all. */
#ifndef TOOLS_EXPORT_OUTPUT_H
#define TOOLS_EXPORT_OUTPUT_H

#include <ckpt.h>

typedef struct {
    char *place; /* nullptr: stdout */
    char *scratch;
    char *draft; /* in the scratch folder. A format writes `stream`, or replaces this file */
    FILE *stream;
    uint64_t flowing; /* how far the disk has been told to write */
} output;

/* `path` may be "-". Close the output, after an error too. */
int output_open(const char *path, output *out);
int output_write(output *out, const void *bytes, size_t size);

/* Has the disk start on what `stream` has taken, which leaves little for the final sync. */
void output_flow(output *out);
int output_commit(output *out);
void output_close(output *out);

/* An error once SIGINT, SIGTERM or SIGHUP has come; output_close then passes the signal on. */
int output_check_signals(void);

#endif
