/* Prints "RANK/SIZE JOB LAUNCH" as libckpt would resolve them. */
#include "libckpt/job/settings.h"

int main(void)
{
    ckpt__settings settings;
    if (ckpt__settings_resolve("job", NULL, &settings) < 0) {
        fprintf(stderr, "%s\n", ckpt_error());
        return 1;
    }
    printf("%u/%u %s %s\n", settings.rank, settings.size, settings.job, settings.launch);
    ckpt__settings_clear(&settings);
    return 0;
}
