/* Preloaded into a test's programs. It acts in ckptd and in the test jobs, as heap.h describes. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdckdint.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/proof/heap.h"

static heap *watched; /* nullptr in any other program */

[[gnu::tls_model("initial-exec")]] static thread_local bool spared;
[[gnu::tls_model("initial-exec")]] static thread_local const void *thread_starter;

/* Nobody waits for a ckptd that has detached, so its crash would go unseen. */
static void note_crash(int number)
{
    watched->fatal_signal = number;
    raise(number);
}

static bool is_named(const char *name)
{
    return strcmp(program_invocation_short_name, name) == 0;
}

[[gnu::constructor]] static void map_counters(void)
{
    free(nullptr);
    const char *path = getenv(HEAP_VARIABLE);
    if (!path || !(is_named("ckptd") || is_named("testjob") || is_named("menagerie")))
        return;
    int fd = open(path, O_RDWR | O_CLOEXEC);
    heap *heaps =
        mmap(nullptr, HEAP_COUNT * sizeof *heaps, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (heaps == MAP_FAILED)
        abort();
    close(fd);
    watched = &heaps[is_named("ckptd") ? HEAP_OF_CKPTD : HEAP_OF_JOB];
    struct sigaction once = {.sa_handler = note_crash, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGSEGV, &once, nullptr);
    sigaction(SIGBUS, &once, nullptr);
    sigaction(SIGABRT, &once, nullptr);
}

static bool is_doomed(const void *caller)
{
    if (!watched || spared || ++watched->calls != watched->doomed)
        return false;
    Dl_info info;
    watched->failed_in_libuv =
        dladdr(thread_starter ? thread_starter : caller, &info) && strstr(info.dli_fname, "libuv");
    errno = ENOMEM;
    return true;
}

static void *tally(void *block, long sign)
{
    if (watched && block)
        watched->live_bytes += sign * (long)malloc_usable_size(block);
    return block;
}

#define DOOMED() is_doomed(__builtin_return_address(0))

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FIND_REAL(name)                \
    static typeof(name) *_Atomic real; \
    if (!real)                         \
    real = (typeof(name) *)dlsym(RTLD_NEXT, #name)

#define WRAP(name, parameters, arguments)                     \
    void *name parameters                                     \
    {                                                         \
        FIND_REAL(name);                                      \
        return DOOMED() ? nullptr : tally(real arguments, 1); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size))

void *realloc(void *block, size_t size)
{
    FIND_REAL(realloc);
    return DOOMED() ? nullptr : tally(real(tally(block, -1), size), 1);
}

/* ASan's own versions of these would not come through the functions above. */
void *reallocarray(void *block, size_t count, size_t size)
{
    size_t bytes;
    return realloc(block, ckd_mul(&bytes, count, size) ? SIZE_MAX : bytes);
}

char *strndup(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    char *copy = calloc(length + 1, 1);
    return copy ? memcpy(copy, text, length) : nullptr;
}

char *strdup(const char *text)
{
    return strndup(text, SIZE_MAX);
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    FIND_REAL(posix_memalign);
    int error = DOOMED() ? ENOMEM : real(block, alignment, size);
    tally(error ? nullptr : *block, 1);
    return error;
}

/* What the loader allocates for a new thread counts as allocated by whoever starts it. */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    FIND_REAL(pthread_create);
    thread_starter = __builtin_return_address(0);
    int error = real(thread, attributes, run, argument);
    thread_starter = nullptr;
    return error;
}

/* ASan calls this in each new thread, and cannot do without it. */
int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes)
{
    FIND_REAL(pthread_getattr_np);
    spared = true;
    int error = real(thread, attributes);
    spared = false;
    return error;
}

/* dlsym itself frees the text of an earlier error. That happens before there are threads. */
void free(void *block)
{
    static int depth;
    static void (*real)(void *);
    if (!real && depth++ == 0)
        real = (void (*)(void *))dlsym(RTLD_NEXT, "free");
    if (real)
        real(tally(block, -1));
}
