/* Uses structs of ckpt.h that may grow; ckpt_options only if it is given an argument. Each
 * struct ends at a page that cannot be touched. It exits with minus the code of an error. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <ckpt.h>

static int check(int rc)
{
    if (rc < 0) {
        fprintf(stderr, "%s\n", ckpt_error());
        exit(-rc);
    }
    return rc;
}

static void *fenced(size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0)
        abort();
    return memcpy(pages + page - size, &size, sizeof size);
}

int main(int argc, char **argv)
{
    ckpt_options *options = fenced(sizeof *options);
    ckpt_region_info *info = fenced(sizeof *info);
#ifdef GROWN
    info->grown = 7;
#endif
    int values[3] = {0};
    ckpt_job *job;
    options->store = "chosen";
    check(ckpt_open(strrchr(argv[0], '/') + 1, argc > 1 ? options : NULL, &job));
    check(ckpt_protect(job, "values", values, 3, CKPT_INT));
    bool restored = check(ckpt_resume(job)) == CKPT_RESTORED;
    puts(access("chosen", F_OK) == 0 ? "chosen" : "ckpt-store");
    if (restored) {
        check(ckpt_stored_find(job, CKPT_MY_RANK, "values", info));
        printf("restored %zu\n", info->count);
    }
    ckpt_status *status = fenced(sizeof *status);
    check(ckpt_get_status(job, status));
    assert(status->size == 1);
    assert(info->struct_size == sizeof *info);
#ifdef GROWN
    assert(info->grown == 7);
#endif
    check(ckpt_save(job, 1));
    return check(ckpt_close(job));
}
