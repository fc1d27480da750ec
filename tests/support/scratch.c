/* A test's folder, environment and memory. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/harness.h"
#include "tests/support/internal.h"

typedef struct cleanup {
    void *thing;
    void (*release)(void *);
    struct cleanup *next;
} cleanup;

/* cmocka runs one test at a time, and leaves a failed one by longjmp. */
static struct {
    char folder[PATH_MAX];
    char **outer_environment;
    cleanup *cleanups;
} test;

void fail_with(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    fail();
    abort();
}

void assert_contains_at(const char *whole, const char *part, const char *file, int line)
{
    if (!strstr(whole, part))
        fail_with("%s:%d: \"%s\" is not in:\n%s", file, line, part, whole);
}

void *at_test_end(void *thing, void (*release)(void *))
{
    cleanup *entry = malloc(sizeof *entry);
    if (!thing || !entry)
        abort();
    *entry = (cleanup){thing, release, test.cleanups};
    test.cleanups = entry;
    return thing;
}

static void run_cleanups(void)
{
    while (test.cleanups) {
        cleanup *entry = test.cleanups;
        test.cleanups = entry->next;
        entry->release(entry->thing);
        free(entry);
    }
}

char *text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *result;
    int length = vasprintf(&result, format, arguments);
    va_end(arguments);
    return at_test_end(length < 0 ? nullptr : result, free);
}

const char *scratch_path(const char *name)
{
    return text("%s/%s", test.folder, name);
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

char *read_file(const char *path)
{
    char *content = nullptr, block[4096];
    size_t size = 0;
    FILE *copy = open_memstream(&content, &size);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        for (ssize_t n; (n = read(fd, block, sizeof block)) > 0;)
            fwrite(block, 1, (size_t)n, copy);
        close(fd);
    }
    fclose(copy);
    return at_test_end(content, free);
}

void write_file(const char *path, const char *content)
{
    FILE *file = fopen(path, "we");
    if (!file || fputs(content, file) < 0 || fclose(file) != 0)
        fail_with("cannot write %s: %s", path, strerror(errno));
}

static const char *outer_variable(const char *name, const char *fallback)
{
    size_t length = strlen(name);
    for (char **entry = test.outer_environment ? test.outer_environment : environ; *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=' && (*entry)[length + 1])
            return *entry + length + 1;
    return fallback;
}

long test_setting(const char *name, long fallback)
{
    const char *value = outer_variable(name, nullptr);
    return value ? strtol(value, nullptr, 10) : fallback;
}

static void set_sanitizer_options(void)
{
    const char *log = text("log_path=%s", scratch_path(".harness/sanitizer"));
    /* The fault shim is preloaded, and so comes before ASan's runtime. */
    setenv("ASAN_OPTIONS", text("%s:verify_asan_link_order=0:exitcode=126", log), 1);
    setenv("UBSAN_OPTIONS", text("%s:print_stacktrace=1:exitcode=126", log), 1);
    setenv("TSAN_OPTIONS", text("%s:exitcode=126", log), 1);
}

void keep_asan_lean(void)
{
    const char *lean = "quarantine_size_mb=0:detect_stack_use_after_return=0";
    setenv("ASAN_OPTIONS", text("%s:%s", getenv("ASAN_OPTIONS"), lean), 1);
}

/* Built from nothing, so that no variable of the user, a launcher or a scheduler reaches a test. */
static void set_environment(void)
{
    static char *empty[] = {nullptr};
    environ = empty;
    setenv("PATH", text(BUILD_DIR "/bin:%s:/usr/sbin:/sbin", outer_variable("PATH", "/bin")), 1);
    setenv("HOME", scratch_path(".harness"), 1);
    setenv("TMPDIR", scratch_path(".harness"), 1);
    setenv("CKPT_RUNTIME_DIR", scratch_path(".harness"), 1);
    setenv("CKPT_LISTEN", "127.0.0.1", 1);
    set_sanitizer_options();
}

/* setenv frees the list that it replaces. This copy serves until the program ends. */
static char **copy_environment(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **copy = calloc(count + 1, sizeof *copy);
    if (!copy)
        abort();
    return memcpy(copy, environ, count * sizeof *copy);
}

int scratch_setup(void **)
{
    if (!test.outer_environment)
        test.outer_environment = copy_environment();
    char *name = text("%s/ckpt-test-XXXXXX", outer_variable("TMPDIR", "/tmp"));
    if (!mkdtemp(name) || !realpath(name, test.folder) || chdir(test.folder) != 0 ||
        mkdir(".harness", 0700) != 0)
        fail_with("cannot make %s: %s", name, strerror(errno));
    set_environment();
    random_reset();
    /* A ckptd that detaches then stays a descendant, which can be found and ended. */
    return prctl(PR_SET_CHILD_SUBREAPER, 1);
}

/* A process that is killed during its leak check leaves remarks that are no findings. */
static bool has_findings(const char *report)
{
    return strstr(report, "SUMMARY") || strstr(report, "runtime error") || strstr(report, "#0 ");
}

static bool print_sanitizer_reports(void)
{
    glob_t reports;
    bool found = false;
    if (glob(scratch_path(".harness/sanitizer.*"), 0, nullptr, &reports) != 0)
        return false;
    for (size_t i = 0; i < reports.gl_pathc; i++) {
        const char *report = read_file(reports.gl_pathv[i]);
        if (has_findings(report)) {
            fputs(report, stderr);
            found = true;
        }
    }
    globfree(&reports);
    return found;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    remove(path);
    return 0;
}

int scratch_teardown(void **)
{
    /* A job that a failed test left open would replace each ckptd that is killed. */
    setenv("CKPT_DAEMON", "/nonexistent", 1);
    end_processes();
    bool reported = print_sanitizer_reports();
    int left = chdir("/");
    run_cleanups();
    if (test_setting("CKPT_SCRATCH", 0))
        fprintf(stderr, "kept %s\n", test.folder);
    else
        nftw(test.folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    environ = test.outer_environment;
    return reported ? -1 : left;
}

static void become_root_of_a_user_namespace(void)
{
    const char *user = text("0 %u 1", geteuid()), *group = text("0 %u 1", getegid());
    if (unshare(CLONE_NEWUSER) != 0)
        fail_with("this test needs root or user namespaces: %s", strerror(errno));
    write_file("/proc/self/setgroups", "deny");
    write_file("/proc/self/uid_map", user);
    write_file("/proc/self/gid_map", group);
}

void enter_namespaces(int flags)
{
    if (geteuid() != 0)
        become_root_of_a_user_namespace();
    if (unshare(flags) != 0)
        fail_with("cannot make namespaces: %s", strerror(errno));
    if (flags & CLONE_NEWNS)
        assert_int_equal(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), 0);
}

static void unmount(void *path)
{
    umount2(path, MNT_DETACH);
    free(path);
}

void mount_for_test(const char *source, const char *target, const char *type, unsigned long flags,
                    const char *options)
{
    if (mount(source, target, type, flags, options) != 0)
        fail_with("cannot mount %s on %s: %s", source, target, strerror(errno));
    at_test_end(realpath(target, nullptr), unmount);
}

void shorten_path(void)
{
    char *path = text("%s", getenv("PATH"));
    strsep(&path, ":");
    setenv("PATH", path, 1);
}
