/* ckpt verify: reads every byte of snapshots, and says what damage spoils. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libckpt/data/units.h"
#include "store/owner.h"
#include "tools/ckpt/commands.h"
#include "tools/common/daemon.h"
#include "tools/common/pick.h"
#include "tools/common/progress.h"
#include "tools/common/target.h"
#include "tools/common/text.h"
#include "tools/common/words.h"

typedef struct {
    const cli *line;
    progress meter;
    json_t *damage; /* becomes nullptr for lack of memory */
    uint64_t snapshots, spoiled, bytes;
    char title[CKPT__ERROR_MAX]; /* of the snapshot being read; "" between them */
    const char *job;             /* nullptr for a lone file */
    /* The first damage of that snapshot, and the first that lies in a file which is still there. */
    ckpt__failure first, lasting;
} verifying;

static void note(void *context, const store_damage *damage)
{
    verifying *self = context;
    char path[CKPT__ERROR_MAX];
    bool bare = self->job && !strchr(damage->file, '/');
    snprintf(path, sizeof path, "%s/%s/%s", self->line->store, bare ? self->job : "", damage->file);
    if (damage->status == CKPT_EDAMAGED) {
        ckpt__failure_set(&self->first, damage->status, damage->problem);
        if (strstr(damage->problem, damage->file) && access(path, F_OK) == 0)
            ckpt__failure_set(&self->lasting, damage->status, damage->problem);
    }
    text_json_append(&self->damage,
                     json_pack("{so so so so so}", "file", text_json(bare ? path : damage->file),
                               "problem", text_json(damage->problem), "snapshot",
                               text_json(*self->title ? self->title : nullptr), "rank",
                               damage->rank < 0 ? json_null() : json_integer(damage->rank),
                               "region", text_json(damage->region)));
}

/* Takes over the reader, which is there if `rc` is no error. */
static int check(verifying *self, int rc, store_reader *reader, const char *file)
{
    size_t before = json_array_size(self->damage);
    progress_update(&self->meter, self->title, 0, 0);
    if (rc == CKPT_OK && (rc = store_reader_verify(reader, note, self)) == CKPT_OK)
        self->bytes += store_reader_info(reader)->bytes;
    if (rc < 0 && json_array_size(self->damage) == before)
        note(self, &(store_damage){file, ckpt_error(), rc, -1, nullptr});
    if (reader)
        store_reader_close(reader);
    self->snapshots++;
    self->spoiled += rc < 0;
    return rc;
}

/* A running job may prune a snapshot while it is being read, which is no damage. */
static bool was_pruned(const target *aim, uint64_t seq)
{
    store_catalog catalog = {};
    bool gone =
        store_catalog_read(aim->job, &catalog) == CKPT_OK && !store_catalog_find(&catalog, seq);
    store_catalog_clear(&catalog);
    return gone;
}

/* Files that root made in another's job would lock that user out. */
static bool is_mine_to_change(const target *aim)
{
    char path[PATH_MAX];
    struct stat folder;
    snprintf(path, sizeof path, "%s/%s", aim->store, aim->name);
    return stat(path, &folder) == 0 && folder.st_uid == geteuid() && (folder.st_mode & S_IWUSR) &&
           access(path, W_OK) == 0;
}

/* A holder that does not answer may only be suspended, so the job is not taken from it. */
static void record_damage(verifying *self, const target *aim, uint64_t seq, const char *problem)
{
    if (!is_mine_to_change(aim))
        return;
    store_holder holder = {};
    int rc = store_holder_read(aim->job, &holder);
    if (rc == CKPT_OK)
        rc = daemon_manage(aim->store, aim->name, !holder.held || holder.local,
                           (ckpt__manage){CKPT__MANAGE_DAMAGED, seq, problem});
    store_holder_clear(&holder);
    if (rc == CKPT_OK)
        return;
    progress_clear(&self->meter);
    cli_say(self->line, "cannot mark %s as damaged, so later saves may build on it: %s",
            self->title, ckpt_error());
}

static void check_snapshot(verifying *self, const target *aim, const store_snapshot *snapshot)
{
    char file[STORE_FILE_NAME];
    uint64_t seq = snapshot->info.seq;
    size_t before = json_array_size(self->damage);
    store_reader *reader = nullptr;
    store_file_name(&(store_file){STORE_SNAPSHOT_FILE, seq}, file);
    snprintf(self->title, sizeof self->title, "%s@%" PRIu64, aim->name, seq);
    int rc = snapshot->status < 0 ? ckpt__fail(snapshot->status, "%s", snapshot->problem)
                                  : store_reader_open(aim->job, seq, &reader);
    self->first.code = self->lasting.code = CKPT_OK;
    if (check(self, rc, reader, file) < 0 && snapshot->status == CKPT_OK &&
        self->lasting.code == CKPT_OK && was_pruned(aim, seq)) {
        while (json_array_size(self->damage) > before)
            json_array_remove(self->damage, json_array_size(self->damage) - 1);
        self->snapshots--;
        self->spoiled--;
    } else if (self->first.code != CKPT_OK && !(snapshot->marks & STORE_DAMAGED)) {
        record_damage(self, aim, seq, self->first.text);
    }
    *self->title = '\0';
}

static int check_job(verifying *self, target *aim)
{
    const store_snapshot *named;
    int rc = aim->seq ? target_snapshot(aim, &named) : target_read_catalog(aim);
    if (rc < 0)
        return rc;
    if (!aim->seq && aim->catalog.problem)
        note(self, &(store_damage){"", aim->catalog.problem, CKPT_EDAMAGED, -1, nullptr});
    for (size_t i = 0; i < aim->catalog.count; i++)
        if (!aim->seq || aim->catalog.snapshots[i].info.seq == aim->seq)
            check_snapshot(self, aim, &aim->catalog.snapshots[i]);
    return CKPT_OK;
}

/* Of a whole store, one job that cannot be read must not hide the others. */
static int check_named(verifying *self, const char *text, bool go_on)
{
    target aim;
    int rc = target_open(self->line->store, text, &aim);
    self->job = aim.name;
    if (rc == CKPT_OK)
        rc = check_job(self, &aim);
    if (rc < 0 && go_on)
        note(self, &(store_damage){"", ckpt_error(), rc, -1, nullptr});
    self->job = nullptr;
    target_close(&aim);
    return go_on ? CKPT_OK : rc;
}

static void check_file(verifying *self, const char *path)
{
    store_reader *reader = nullptr;
    snprintf(self->title, sizeof self->title, "%s", path);
    int rc = store_reader_open_path(path, &reader);
    check(self, rc, reader, path);
    *self->title = '\0';
}

static int check_all(verifying *self)
{
    const cli *line = self->line;
    char **jobs = nullptr;
    int rc = line->count ? CKPT_OK : target_list_jobs(line->store, &jobs);
    for (size_t i = 0; rc == CKPT_OK && jobs && jobs[i]; i++)
        rc = check_named(self, jobs[i], true);
    words_free(jobs);
    for (size_t i = 0; rc == CKPT_OK && i < line->count; i++)
        if (pick_is_file(line->store, line->operands[i]))
            check_file(self, line->operands[i]);
        else
            rc = check_named(self, line->operands[i], false);
    progress_clear(&self->meter);
    return rc;
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void print_victim(const json_t *damage)
{
    const json_t *rank = json_object_get(damage, "rank");
    if (!text_at(damage, "snapshot"))
        return;
    fputs("  affects ", stdout);
    text_print(stdout, text_at(damage, "snapshot"));
    if (json_is_integer(rank))
        printf(", rank %lld", json_integer_value(rank));
    if (text_at(damage, "region")) {
        fputs(", region ", stdout);
        text_print(stdout, text_at(damage, "region"));
    }
    putchar('\n');
}

/* An object of each file's damage, in the order found; nullptr for lack of memory. */
static json_t *group_by_file(json_t *all)
{
    json_t *files = json_object(), *damage;
    size_t i;
    json_array_foreach(all, i, damage)
    {
        const char *file = text_at(damage, "file");
        if ((!json_object_get(files, file) && json_object_set_new(files, file, json_array()) < 0) ||
            json_array_append(json_object_get(files, file), damage) < 0) {
            json_decref(files);
            return nullptr;
        }
    }
    return files;
}

static int print_text(const verifying *self)
{
    json_t *files = group_by_file(self->damage), *list;
    const char *file;
    char size[CKPT__UNIT_TEXT];
    if (!files)
        return ckpt__no_memory();
    json_object_foreach(files, file, list)
    {
        text_print_lines(stdout, file);
        fputs("  ", stdout);
        text_print_lines(stdout, text_at(json_array_get(list, 0), "problem"));
        for (size_t i = 0; i < json_array_size(list); i++)
            print_victim(json_array_get(list, i));
    }
    if (json_object_size(files))
        printf("%zu damaged or unreadable file%s; %" PRIu64 " of %" PRIu64 " snapshot%s affected\n",
               json_object_size(files), text_plural(json_object_size(files)), self->spoiled,
               self->snapshots, text_plural(self->snapshots));
    else
        printf("%" PRIu64 " snapshot%s read, %s: no damage\n", self->snapshots,
               text_plural(self->snapshots), ckpt__format_size(self->bytes, size));
    json_decref(files);
    return CKPT_OK;
}

static int print_json(const verifying *self)
{
    return text_print_json(json_pack("{sb sI sI sI sO}", "sound", !json_array_size(self->damage),
                                     "snapshots", (json_int_t)self->snapshots, "affected",
                                     (json_int_t)self->spoiled, "bytes", (json_int_t)self->bytes,
                                     "damage", self->damage));
}

static int run(const cli *line)
{
    verifying self = {.line = line, .meter = progress_start(), .damage = json_array()};
    int rc = check_all(&self);
    if (rc == CKPT_OK)
        rc = !self.damage ? ckpt__no_memory() : line->json ? print_json(&self) : print_text(&self);
    bool damaged = json_array_size(self.damage);
    json_decref(self.damage);
    return rc < 0 ? rc : damaged;
}

const cli_command verify_command = {
    .name = "ckpt verify",
    .operands = "[JOB[@SEQ] | FILE]...",
    .summary = "Read every byte, and name damaged files and what they affect",
    .details =
        "JOB alone means all its snapshots, and no operand the whole store. In a store that\n"
        "you may change, damaged snapshots are marked, so that no later save builds on them.\n"
        "Exits 0 if all is sound, 1 on damage, and 2 if it could not start.",
    .most = CLI_ANY,
    .json = true,
    .failure = 2,
    .run = run,
};
