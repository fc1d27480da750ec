/* The few small files that are not databases: the job's record, its holder and its key. */
#include "libckpt/data/buffer.h"
#include "store/io/folder.h"

enum {
    STAMP_BYTES = 8,
    OVERHEAD = STAMP_BYTES + sizeof(store_hash),
    SEALED_MAX = 256 << 20, /* a record of several million snapshots */
};

static int unseal(const store_folder *folder, const char *name, const unsigned char *bytes,
                  size_t size, ckpt_buffer *content)
{
    if (size < OVERHEAD)
        return store_damaged(folder, name, "it is cut short");
    int rc = store_check_stamp(folder, name, store_get(bytes, 4), store_get(bytes + 4, 4));
    if (rc < 0)
        return rc;
    store_hash digest = store_hash_of(bytes, size - sizeof digest);
    if (memcmp(&digest, bytes + size - sizeof digest, sizeof digest))
        return store_damaged(folder, name, "it does not match its digest");
    return ckpt_buffer_load(content, bytes + STAMP_BYTES, size - OVERHEAD);
}

static int read_open_file(const store_folder *folder, const char *name, int fd, size_t size,
                          ckpt_buffer *content)
{
    unsigned char *bytes = malloc(size + 1);
    if (!bytes)
        return ckpt__no_memory();
    ssize_t got = store_read_fully(fd, bytes, size, 0);
    int rc = got < 0 ? store_io_error(folder, name, "read", (int)got)
                     : unseal(folder, name, bytes, (size_t)got, content);
    free(bytes);
    return rc;
}

int store_sealed_read(const store_folder *folder, const char *name, ckpt_buffer *content)
{
    int fd;
    uint64_t size;
    int rc = store_open_file(folder, name, &fd, &size);
    if (rc < 0)
        return rc;
    rc = size > SEALED_MAX ? store_damaged(folder, name, "it is far too large")
                           : read_open_file(folder, name, fd, size, content);
    store_disk_close(fd);
    return rc;
}

static int write_file(int folder, const char *name, const void *bytes, size_t size, bool sync)
{
    int fd = store_disk_open(folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
    if (fd < 0)
        return fd;
    int error = store_write_fully(fd, bytes, size, 0);
    if (!error && sync)
        error = store_disk_sync(fd);
    int late_error = store_disk_close(fd);
    return error ? error : late_error;
}

int store_sealed_write(const store_folder *folder, const char *name, const ckpt_buffer *content,
                       bool sync)
{
    size_t size = content->size + OVERHEAD;
    unsigned char *bytes = malloc(size);
    if (!bytes)
        return ckpt__no_memory();
    store_put(bytes, 4, STORE_MAGIC);
    store_put(bytes + 4, 4, STORE_STAMP(STORE_FORMAT));
    memcpy(bytes + STAMP_BYTES, content->bytes, content->size);
    store_hash digest = store_hash_of(bytes, size - sizeof digest);
    memcpy(bytes + size - sizeof digest, &digest, sizeof digest);
    int error = write_file(folder->fd, name, bytes, size, sync);
    free(bytes);
    return error ? store_io_error(folder, name, "write", error) : CKPT_OK;
}

int store_pack_fields(ckpt_buffer *buffer, const void *from, const store_field *fields, size_t n)
{
    static const char *const empty = "";
    int rc = CKPT_OK;
    for (size_t i = 0; i < n && rc >= 0; i++) {
        const void *value = (const char *)from + fields[i].offset;
        if (fields[i].type == CKPT_STRING && !*(char *const *)value)
            value = &empty;
        rc = ckpt_pack(buffer, value, 1, fields[i].type);
    }
    return rc;
}

int store_unpack_fields(ckpt_buffer *buffer, void *to, const store_field *fields, size_t n)
{
    int rc = CKPT_OK;
    for (size_t i = 0; i < n && rc >= 0; i++) {
        void *value = (char *)to + fields[i].offset;
        rc = ckpt_unpack_exact(buffer, value, 1, fields[i].type);
        if (rc >= 0 && fields[i].type == CKPT_STRING && !*(char **)value)
            rc = store_copy_text(nullptr, value);
    }
    return rc < 0 && rc != CKPT_ENOMEM ? CKPT_EDAMAGED : rc;
}
