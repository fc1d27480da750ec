#include "bench/common/sides.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static void write_plain(const char *path, const series *s)
{
    FILE *file = fopen(path, "wbe");
    check_system(file && fwrite(s->state->data, s->state->bytes, 1, file) == 1 && fclose(file) == 0,
                 path);
}

static void read_plain(const char *path, series *s)
{
    FILE *file = fopen(path, "rbe");
    check_system(file && fread(s->state->data, s->state->bytes, 1, file) == 1 && fclose(file) == 0,
                 path);
}

const side ckpt_side = {.name = "ckpt"};
const side fwrite_side = {"stdio", write_plain, read_plain};

static char *file_of(const series *s, int64_t step)
{
    return format("%s/rank%d.%lld", s->folder, s->rank, (long long)step);
}

static void sync_path(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    check_system(fd >= 0 && fsync(fd) == 0, path);
    close(fd);
}

static void log_problems(void *context, ckpt_log_level level, const char *line)
{
    (void)context;
    if (level != CKPT_LOG_INFO)
        fprintf(stderr, "%s\n", line);
}

static void open_job(series *s)
{
    ckpt_options options = CKPT_OPTIONS_INIT;
    options.store = s->folder;
    options.log = log_problems;
    check(ckpt_open("bench", &options, &s->job));
    check(ckpt_protect(s->job, "state", s->state->data,
                       s->state->bytes / (s->doubles ? sizeof(double) : 1),
                       s->doubles ? CKPT_DOUBLE : CKPT_BYTE));
    check(ckpt_resume(s->job));
}

void series_open(const side *way, series *s)
{
    if (way == &ckpt_side) {
        open_job(s);
    } else if (s->step > 0) {
        char *path = file_of(s, s->step);
        way->read(path, s);
        free(path);
    }
}

void series_save(const side *way, series *s)
{
    s->step++;
    if (way == &ckpt_side) {
        check(ckpt_save(s->job, s->step));
        return;
    }
    char *path = file_of(s, s->step), *draft = format("%s.new", path);
    way->write(draft, s);
    sync_path(draft);
    check_system(rename(draft, path) == 0, path);
    sync_path(s->folder);
    free(draft);
    free(path);
}

void series_wait(series *s)
{
    if (s->job)
        check(ckpt_wait(s->job));
}

void series_tidy(const side *way, const series *s)
{
    if (way == &ckpt_side || s->step < 2)
        return;
    char *path = file_of(s, s->step - 1);
    check_system(unlink(path) == 0, path);
    free(path);
}

void series_close(series *s)
{
    check(ckpt_close(s->job));
    s->job = NULL;
}
