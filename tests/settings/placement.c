/* Prints "RANK/SIZE JOB LAUNCH" as libckpt would resolve them. */
#include <stdlib.h>
#include <string.h>

#include "libckpt/job/settings.h"

/* Hydra dies of SIGPIPE if its ranks are gone before it has passed on the end of its input. */
static void await_hydra(void)
{
    const char *rank = getenv("PMI_RANK");
    while (rank && strcmp(rank, "0") == 0 && getchar() != EOF) {
    }
}

int main(void)
{
    await_hydra();
    ckpt__settings settings;
    if (ckpt__settings_resolve("job", nullptr, &settings) < 0) {
        fprintf(stderr, "%s\n", ckpt_error());
        return 1;
    }
    printf("%u/%u %s %s\n", settings.rank, settings.size, settings.job, settings.launch);
    ckpt__settings_clear(&settings);
    return 0;
}
