/* Linked into a ckptd that always compresses as it does behind a slow disk, for make-old-store. */
#include "store/write/packs.h"

/* NOLINTNEXTLINE(misc-use-internal-linkage): the linker calls it */
bool __wrap_store_packs_spend_slack(store_packs *, size_t)
{
    return true;
}
