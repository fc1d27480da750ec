#include "tools/restart/plan.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ckptd/rules/retention.h"
#include "ckptd/rules/triggers.h"
#include "libckpt/job/settings.h"
#include "tools/common/summary.h"
#include "tools/common/target.h"
#include "tools/common/words.h"
#include "tools/restart/environment.h"
#include "tools/restart/slurm.h"

/* A recorded command gets these back, unless they are set now: a resume that fell back to the
 * default CKPT_KEEP would prune what the user meant to keep. */
static const char *const restored_variables[] = {"CKPT_KEEP", "CKPT_EVERY", "CKPT_STAGING",
                                                 "OMP_NUM_THREADS"};

static int name_job(plan *work, const char *name)
{
    const char *own = ckpt__variable("CKPT_JOB");
    if (!own || strcmp(own, name) != 0)
        return ckpt__task_name(name, &work->job);
    return (work->job = strdup(name)) ? CKPT_OK : ckpt__no_memory();
}

static int export_start(const cli *line, uint64_t named)
{
    uint64_t seq = named;
    int rc = cli_count(line, "seq", &seq);
    if (rc < 0)
        return rc;
    if (cli_flag(line, "seq") && !seq)
        return ckpt__fail(CKPT_EINVAL, "--seq counts from 1; --fresh starts from nothing");
    if ((named && seq != named) || (seq && cli_flag(line, "fresh")))
        return ckpt__fail(CKPT_EINVAL, "give only one of --fresh, --seq and JOB@SEQ");
    if (cli_flag(line, "fresh"))
        return environment_set("CKPT_FROM", "fresh");
    return seq ? environment_set("CKPT_FROM", "%" PRIu64, seq) : CKPT_OK;
}

static int check_rules(const ckpt__settings *settings)
{
    triggers *set = nullptr;
    retention *policy = nullptr;
    int rc = triggers_new(settings->every, settings->triggers, &set);
    if (rc == CKPT_OK)
        rc = retention_new(settings->keep, &policy);
    triggers_free(set);
    retention_free(policy);
    return rc;
}

/* The variables are read here as the job and its ckptd will, so a wrong one costs no launch. */
static int read_settings(plan *work)
{
    ckpt__settings settings;
    int rc = environment_set("CKPT_JOB", "%s", work->job);
    if (rc < 0 || (rc = ckpt__settings_resolve(work->job, nullptr, &settings)) < 0)
        return rc;
    work->alone = settings.size == 1;
    work->fresh = settings.fresh;
    work->seq = settings.from_seq;
    rc = check_rules(&settings);
    if (rc == CKPT_OK &&
        settings.deadline > 0) /* a duration counts from now, not from each launch */
        rc = environment_set("CKPT_DEADLINE", "@%.0f", settings.deadline);
    ckpt__settings_clear(&settings);
    return rc;
}

/* Only Slurm says whether it runs a script again. Elsewhere any script may be a rerun. */
static bool may_be_rerun(void)
{
    return slurm_present() ? slurm_restarts() > 0 : *ckpt__allocation() && !isatty(STDIN_FILENO);
}

/* The token is ALLOCATION:SEQ:RANDOM. A requeued script finds its own in the store, and keeps it.
 */
static int choose_once(plan *work, const survey *seen)
{
    char prefix[128], token[TOKEN_TEXT], own[sizeof prefix + sizeof token];
    snprintf(prefix, sizeof prefix, "%.80s:%" PRIu64 ":", ckpt__allocation(), work->seq);
    int rc = random_token(token);
    if (rc < 0)
        return rc;
    snprintf(own, sizeof own, "%s%s", prefix, token);
    const char *stored = seen->catalog.once, *once = ckpt__variable("CKPT_FROM_ONCE");
    if (!once)
        once =
            stored && may_be_rerun() && strncmp(stored, prefix, strlen(prefix)) == 0 ? stored : own;
    return (work->once = strdup(once)) ? CKPT_OK : ckpt__no_memory();
}

static int check_seq(const plan *work)
{
    target aim;
    const store_snapshot *snapshot;
    int rc = target_open(work->store, work->job, &aim);
    aim.seq = work->seq;
    if (rc == CKPT_OK && (rc = target_snapshot(&aim, &snapshot)) == CKPT_OK && snapshot->status < 0)
        rc = ckpt__fail(snapshot->status, "%s@%" PRIu64 " cannot be read: %s; see 'ckpt ls %s'",
                        work->job, work->seq, snapshot->problem, work->job);
    target_close(&aim);
    return rc;
}

int plan_make(const cli *line, plan *work, survey *seen)
{
    *work = (plan){.line = line, .store = line->store};
    target aim;
    int rc = target_parse(line->store, line->operands[0], &aim);
    if (rc == CKPT_OK && (rc = name_job(work, aim.name)) == CKPT_OK)
        rc = export_start(line, aim.seq);
    target_close(&aim);
    if (rc < 0 || (rc = read_settings(work)) < 0 ||
        (rc = survey_read(work->store, work->job, seen)) < 0 || (rc = choose_once(work, seen)) < 0)
        return rc;
    plan_update(work, seen);
    return work->seq ? check_seq(work) : CKPT_OK;
}

void plan_clear(plan *work)
{
    if (work->recorded)
        words_free(work->words);
    free(work->job);
    free(work->folder);
    free(work->once);
    *work = (plan){};
}

void plan_update(plan *work, const survey *seen)
{
    if (seen->catalog.once && strcmp(seen->catalog.once, work->once) == 0) {
        work->fresh = false;
        work->seq = 0;
    }
}

const store_snapshot *plan_start(const plan *work, const survey *seen)
{
    if (work->fresh)
        return nullptr;
    return work->seq ? store_catalog_find(&seen->catalog, work->seq)
                     : summary_resume_point(&seen->catalog, nullptr);
}

bool plan_is_finished(const plan *work, const survey *seen)
{
    return !work->fresh && !work->seq && store_catalog_finished(&seen->catalog);
}

/* Whoever can write a snapshot chooses the command that it records. */
static int check_owned(const plan *work)
{
    char *folder;
    if (asprintf(&folder, "%s/%s", work->store, work->job) < 0)
        return ckpt__no_memory();
    struct stat store, job;
    int rc = CKPT_OK;
    if (stat(work->store, &store) < 0 || stat(folder, &job) < 0)
        rc = ckpt__fail_errno(CKPT_EIO, errno, "cannot read %s", folder);
    else if (store.st_uid != geteuid() || job.st_uid != geteuid() ||
             job.st_mode & (S_IWGRP | S_IWOTH))
        rc = ckpt__fail(CKPT_EINVAL,
                        "%s is not yours alone, so its recorded command is not run; read it with "
                        "'ckpt show %s', and give it after --",
                        folder, work->job);
    free(folder);
    return rc;
}

static int explain_no_record(const plan *work)
{
    target aim;
    bool known = target_open(work->store, work->job, &aim) == CKPT_OK;
    target_close(&aim);
    if (known)
        ckpt__set_error(0, "%s has no readable snapshot, and so no recorded command", work->job);
    return ckpt__fail(CKPT_ENOENT,
                      "%s\nTo start it, give the command: ckpt-restart %s -- COMMAND...",
                      ckpt_error(), work->job);
}

static int read_recorded_words(plan *work, const store_info *info)
{
    work->recorded = true;
    int rc = words_of_launcher(info, &work->words);
    if (rc < 0 || work->words[0])
        return rc;
    words_free(work->words);
    if ((rc = words_unpack(info->command, &work->words)) < 0)
        return rc;
    if (!work->words[0])
        return ckpt__fail(CKPT_ENOENT, "%s records no command; give it after --", work->job);
    if (info->ranks > 1 && work->alone)
        return ckpt__fail(CKPT_EINVAL,
                          "%s ran on %u ranks under a launcher that is not recorded; give it, as "
                          "in: ckpt-restart %s -- mpirun -n %u %s%s",
                          work->job, info->ranks, work->job, info->ranks, work->words[0],
                          work->words[1] ? " ..." : "");
    return CKPT_OK;
}

static int restore_variables(const store_snapshot *snapshot)
{
    int rc = CKPT_OK;
    for (size_t i = 0; rc == CKPT_OK && i < CKPT__COUNT(restored_variables); i++) {
        char *value = recorded_variable(snapshot, restored_variables[i]);
        if (value && !ckpt__variable(restored_variables[i]))
            rc = environment_set(restored_variables[i], "%s", value);
        free(value);
    }
    return rc;
}

int plan_find_command(plan *work, const survey *seen)
{
    if ((work->words = work->line->words)) {
        work->folder = getcwd(nullptr, 0);
        return work->folder ? CKPT_OK
                            : ckpt__fail_errno(CKPT_EIO, errno, "cannot find the working folder");
    }
    const store_snapshot *source = plan_start(work, seen);
    if (!source && !(source = survey_newest(seen)))
        return explain_no_record(work);
    if (source->info.reason && strcmp(source->info.reason, SUMMARY_IMPORTED) == 0)
        return ckpt__fail(CKPT_EINVAL,
                          "%s was imported, so its recorded command is not run; read it with "
                          "'ckpt show %s', and give it after --",
                          work->job, work->job);
    int rc = check_owned(work);
    if (rc < 0 || (rc = read_recorded_words(work, &source->info)) < 0)
        return rc;
    return (work->folder = strdup(source->info.folder)) ? restore_variables(source)
                                                        : ckpt__no_memory();
}

static bool is_another_folder(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 &&
           (a.st_dev != b.st_dev || a.st_ino != b.st_ino);
}

/* In a copy of a project, the recorded command would write over the original's output. */
static int check_not_copied(const plan *work)
{
    char own[PATH_MAX], original[PATH_MAX];
    snprintf(own, sizeof own, "%s/%s", work->store, work->job);
    snprintf(original, sizeof original, "%s/%s/%s", work->folder, basename(work->store), work->job);
    if (!is_another_folder(".", work->folder) || !is_another_folder(own, original))
        return CKPT_OK;
    return ckpt__fail(CKPT_EINVAL,
                      "%s looks like a copy of %s, whose output files the recorded command would "
                      "write over; give the command after -- to run it here, or run this in %s",
                      own, original, work->folder);
}

static int enter_folder(const plan *work)
{
    if (!work->recorded)
        return CKPT_OK;
    int rc = check_not_copied(work);
    if (rc < 0)
        return rc;
    if (chdir(work->folder) < 0)
        return ckpt__fail(CKPT_EIO,
                          "cannot enter %s, where %s ran: %s; from its new place, give the command "
                          "after --",
                          work->folder, work->job, strerror(errno));
    return environment_set("PWD", "%s", work->folder);
}

static int export_from(const plan *work)
{
    if (!work->fresh && !work->seq) {
        environment_unset("CKPT_FROM");
        environment_unset("CKPT_FROM_ONCE");
        return CKPT_OK;
    }
    int rc = work->fresh ? environment_set("CKPT_FROM", "fresh")
                         : environment_set("CKPT_FROM", "%" PRIu64, work->seq);
    return rc < 0 ? rc : environment_set("CKPT_FROM_ONCE", "%s", work->once);
}

/* One of several ranks knows neither the whole command nor an id that the others would share. */
static int export_launch(const plan *work)
{
    char token[TOKEN_TEXT];
    char *command = words_quote(work->words);
    int rc = command ? random_token(token) : ckpt__no_memory();
    if (rc == CKPT_OK && (rc = environment_set("CKPT_LAUNCH", "%s", token)) == CKPT_OK &&
        (rc = environment_set("CKPT_FOLDER", "%s", work->folder)) == CKPT_OK)
        rc = environment_set("CKPT_COMMAND", "%s", command);
    free(command);
    return rc;
}

int plan_export(const plan *work)
{
    int rc = enter_folder(work);
    if (rc < 0 || (rc = environment_set("CKPT_STORE", "%s", work->store)) < 0 ||
        (rc = export_from(work)) < 0)
        return rc;
    if (!ckpt__variable("CKPT_SIGNALS") && (rc = environment_set("CKPT_SIGNALS", "TERM,USR1")) < 0)
        return rc;
    return work->alone ? export_launch(work) : CKPT_OK;
}
