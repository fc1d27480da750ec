#include "tools/common/progress.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libckpt/data/clock.h"
#include "libckpt/data/units.h"
#include "tools/common/cli.h"
#include "tools/common/text.h"

#define WIPE_LINE "\r\033[K"

static constexpr double FIRST_DELAY = 0.4;
static constexpr double REDRAW_DELAY = 0.1;

progress progress_start(void)
{
    const char *kind = getenv("TERM");
    double now = ckpt__now();
    return (progress){.terminal = isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0),
                      .start = now,
                      .next = now + FIRST_DELAY};
}

void progress_update(progress *meter, const char *what, uint64_t done, uint64_t total)
{
    char text[CKPT__UNIT_TEXT];
    if (!meter->terminal || ckpt__now() < meter->next)
        return;
    meter->next = ckpt__now() + REDRAW_DELAY;
    meter->shown = true;
    fputs(WIPE_LINE, stderr);
    text_print(stderr, what);
    if (total)
        fprintf(stderr, ": %.0f%% of %s", 100.0 * (double)done / (double)total,
                ckpt__format_size(total, text));
    fprintf(stderr, " (%s)", ckpt__format_duration(ckpt__now() - meter->start, text));
    fflush(stderr);
}

void progress_clear(progress *meter)
{
    if (meter->shown) {
        fputs(WIPE_LINE, stderr);
        fflush(stderr);
    }
    meter->shown = false;
}
