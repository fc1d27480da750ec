/* How the program was started: what a snapshot records of it, and whether a resume may differ. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libckpt/data/array.h"
#include "libckpt/data/buffer.h"
#include "libckpt/job/job.h"

/* Never the whole environment, which holds secrets. */
static const char *const recorded_variables[] = {
    "CKPT_EVERY=",      "CKPT_KEEP=",    "CKPT_STAGING=",
    "OMP_NUM_THREADS=", "SLURM_JOB_ID=", "SLURM_RESTART_COUNT=",
};

typedef struct {
    char **words;
    size_t count;
} word_list;

static void word_list_clear(word_list *list)
{
    ckpt_release(list->words, list->count, CKPT_STRING);
    free(list->words);
}

static int read_words(FILE *file, word_list *list)
{
    for (;; list->count++) {
        if (ckpt__grow(&list->words, list->count, sizeof *list->words) < 0)
            return CKPT_ENOMEM;
        char **word = &list->words[list->count];
        if (getdelim(word, &(size_t){}, '\0', file) < 0) {
            free(*word);
            return feof(file) ? CKPT_OK : ckpt__no_memory();
        }
    }
}

static int pack_command(ckpt_buffer *buffer)
{
    FILE *file = fopen("/proc/self/cmdline", "re");
    if (!file)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot read /proc/self/cmdline");
    word_list command = {};
    int rc = read_words(file, &command);
    fclose(file);
    if (rc == CKPT_OK)
        rc = ckpt_pack(buffer, command.words, command.count, CKPT_STRING);
    word_list_clear(&command);
    return rc;
}

static int pack_variables(ckpt_buffer *buffer)
{
    const char *found[CKPT__COUNT(recorded_variables)];
    size_t count = 0;
    for (size_t i = 0; i < CKPT__COUNT(recorded_variables); i++) {
        char **variable = environ;
        size_t length = strlen(recorded_variables[i]);
        while (variable && *variable && strncmp(*variable, recorded_variables[i], length) != 0)
            variable++;
        if (variable && *variable)
            found[count++] = *variable;
    }
    return ckpt_pack(buffer, found, count, CKPT_STRING);
}

int ckpt__origin_read(ckpt_job *job)
{
    job->command = ckpt_buffer_new();
    job->launcher = ckpt_buffer_new();
    job->variables = ckpt_buffer_new();
    if (!job->command || !job->launcher || !job->variables)
        return ckpt__no_memory();
    char *const *launcher = &job->settings.command;
    int rc = pack_command(job->command);
    if (rc == CKPT_OK)
        rc = ckpt_pack(job->launcher, launcher, **launcher ? 1 : 0, CKPT_STRING);
    return rc == CKPT_OK ? pack_variables(job->variables) : rc;
}

static int unpack_words(const ckpt_buffer *buffer, word_list *list)
{
    ckpt_buffer reader = ckpt__buffer_reader(buffer);
    void *words = nullptr;
    int rc = ckpt__unpack_new(&reader, &words, &list->count, CKPT_STRING);
    list->words = words;
    return rc;
}

/* The place of the first argument that differs, or 0. The program's own path may. */
static size_t first_difference(const word_list *a, const word_list *b)
{
    for (size_t i = 1; i < a->count || i < b->count; i++)
        if (i >= a->count || i >= b->count || !a->words[i] || !b->words[i] ||
            strcmp(a->words[i], b->words[i]) != 0)
            return i;
    return 0;
}

enum { LINE_MAX_SHOWN = 400 };

static char *show(const word_list *list, char line[LINE_MAX_SHOWN])
{
    size_t length = 0;
    *line = '\0';
    for (size_t i = 0; i < list->count && length < LINE_MAX_SHOWN; i++) {
        const char *word = list->words[i] ? list->words[i] : "";
        const char *quote = !*word || strchr(word, ' ') ? "'" : "";
        length += (size_t)snprintf(line + length, LINE_MAX_SHOWN - length, "%s%s%s%s", i ? " " : "",
                                   quote, word, quote);
    }
    if (length >= LINE_MAX_SHOWN)
        memcpy(line + LINE_MAX_SHOWN - sizeof "...", "...", sizeof "...");
    return line;
}

int ckpt__origin_compare(const ckpt_job *job, const ckpt__verdict *offer, int regions)
{
    word_list then = {}, now = {};
    int rc = unpack_words(offer->command, &then);
    if (rc == CKPT_OK)
        rc = unpack_words(job->command, &now);
    size_t place = rc == CKPT_OK ? first_difference(&then, &now) : 0;
    char lines[2][LINE_MAX_SHOWN];
    if (place > 0)
        rc = ckpt__fail(CKPT_EMISMATCH,
                        "%s@%" PRIu64 " was saved with other arguments, from argument %zu on:\n"
                        "  saved by: %s\n  this run: %s\n"
                        "Start anew with ckpt-restart --fresh, set CKPT_ARGS=any to continue it "
                        "all the same, or declare what must not change with ckpt_fixed.%s%s",
                        job->settings.job, offer->seq, place, show(&then, lines[0]),
                        show(&now, lines[1]), regions ? "\nAlso: " : "",
                        regions ? ckpt_error() : "");
    word_list_clear(&then);
    word_list_clear(&now);
    return rc;
}
