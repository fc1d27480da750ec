/* Linked into a ckptd that always compresses as it does behind a slow disk, for make-old-store. */
#include "store/write/packs.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name */
bool __wrap_store_packs_spend_slack(store_packs *, size_t)
{
    return true;
}
