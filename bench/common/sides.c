#include "bench/common/sides.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void write_plain(const char *path, const series *s)
{
    FILE *file = fopen(path, "wbe");
    check_system(file, path);
    check_system(fwrite(s->state->data, s->state->bytes, 1, file) == 1, path);
    check_system(fclose(file) == 0, path);
}

static void read_plain(const char *path, series *s)
{
    FILE *file = fopen(path, "rbe");
    check_system(file, path);
    check_system(fread(s->state->data, s->state->bytes, 1, file) == 1, path);
    fclose(file);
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

static int sync_entry(const char *path, const struct stat *, int, struct FTW *)
{
    sync_path(path);
    return 0;
}

static void log_problems(void *, ckpt_log_level level, const char *line)
{
    if (level != CKPT_LOG_INFO)
        fprintf(stderr, "%s\n", line);
}

const ckpt_type *series_type(const series *s)
{
    return s->work && s->work->type ? s->work->type : CKPT_BYTE;
}

static void protect_slices(const series *s)
{
    const ckpt_type *type = series_type(s);
    size_t width = ckpt_type_extent(type), count = s->state->bytes / width;
    size_t regions = s->regions ? s->regions : 1;
    for (size_t i = 0; i < regions; i++) {
        char name[32];
        size_t first = count * i / regions, end = count * (i + 1) / regions;
        snprintf(name, sizeof name, "state%zu", i);
        check(
            ckpt_protect(s->job, name, (char *)s->state->data + first * width, end - first, type));
    }
}

static void open_job(series *s)
{
    ckpt_options options = CKPT_OPTIONS_INIT;
    options.store = s->folder;
    options.log = log_problems;
    check(ckpt_open("bench", &options, &s->job));
    if (s->work && s->work->protect)
        s->work->protect(s->job, s->state);
    else
        protect_slices(s);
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
    check_system(nftw(draft, sync_entry, 16, FTW_DEPTH) == 0, draft); /* it may be a folder */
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
    remove_folder(file_of(s, s->step - 1));
}

void series_close(series *s)
{
    check(ckpt_close(s->job));
    s->job = nullptr;
}

double series_restore(const side *way, series *s)
{
    /* Padding is zero and is not restored, so only a state of zeros is wiped with ones. */
    uint64_t expected = checksum(s->state);
    memset(s->state->data, expected ? 0 : 0xff, s->state->bytes);
    double start = now();
    series_open(way, s);
    double seconds = now() - start;
    series_close(s);
    if (checksum(s->state) != expected)
        die("%s restored something else than it saved", way->name);
    return seconds;
}
