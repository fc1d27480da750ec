#include "libckpt/wire/standard.h"

#include <fcntl.h>
#include <unistd.h>

/* open gives the lowest free number, so no descriptor that another thread has just made is hit. */
void ckpt__reserve_standard_streams(void)
{
    int descriptor;
    do
        descriptor = open("/", O_PATH | O_CLOEXEC);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0)
        close(descriptor);
}
