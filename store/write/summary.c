#include "store/write/summary.h"

#include "libckpt/data/buffer.h"

static const store_field fields[] = {
    {offsetof(store_summary, identity), CKPT_UINT64},
    {offsetof(store_summary, embedded), CKPT_BOOL},
    {offsetof(store_summary, bytes), CKPT_UINT64},
    {offsetof(store_summary, stored_bytes), CKPT_UINT64},
    {offsetof(store_summary, nans), CKPT_UINT64},
    {offsetof(store_summary, file_bytes), CKPT_UINT64},
};

int store_summary_pack(const store_summary *summary, ckpt_buffer *buffer)
{
    int rc = store_pack_fields(buffer, summary, fields, CKPT__COUNT(fields));
    if (rc >= 0)
        rc = ckpt_pack(buffer, summary->ranks, summary->rank_bytes, CKPT_BYTE);
    return rc < 0 ? rc : ckpt_pack(buffer, summary->packs, summary->pack_bytes, CKPT_BYTE);
}

int store_summary_unpack(const ckpt_buffer *buffer, store_summary *summary)
{
    ckpt_buffer reader = ckpt__buffer_reader(buffer);
    void *ranks = nullptr, *packs = nullptr;
    *summary = (store_summary){};
    int rc = store_unpack_fields(&reader, summary, fields, CKPT__COUNT(fields));
    if (rc >= 0 && (rc = ckpt__unpack_new(&reader, &ranks, &summary->rank_bytes, CKPT_BYTE)) >= 0)
        rc = ckpt__unpack_new(&reader, &packs, &summary->pack_bytes, CKPT_BYTE);
    summary->ranks = ranks;
    summary->packs = packs;
    return rc < 0 ? ckpt__context(rc, "cannot read a part's description") : CKPT_OK;
}

void store_summary_clear(store_summary *summary)
{
    free(summary->ranks);
    free(summary->packs);
    *summary = (store_summary){};
}
