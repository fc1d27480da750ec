/* NumPy's formats. A .npy file is a header and the packed elements; a .npz is a zip of them. */
#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reader/view.h"
#include "tools/export/export.h"

enum { MAGIC = 8, ALIGNMENT = 64 };

typedef struct {
    char *bytes;
    size_t size;
} header;

static char *describe(const array *source)
{
    char *dtype, *text, shape[CKPT__SHAPE_TEXT] = "", *end = shape;
    if (ckpt_type_numpy(source->type, &dtype) < 0)
        return nullptr;
    for (size_t i = 0; i < source->ndims; i++)
        end += sprintf(end, "%" PRIu64 ", ", source->shape[i]);
    int length = asprintf(&text, "{'descr': %s, 'fortran_order': %s, 'shape': (%s)}", dtype,
                          source->order == CKPT_ORDER_FORTRAN ? "True" : "False", shape);
    free(dtype);
    return length < 0 ? nullptr : text;
}

/* Version 1 has two bytes for the length of the padded text, and version 2 has four. */
static int make_header(const array *source, header *made)
{
    char *text = describe(source);
    size_t length = text ? strlen(text) : 0, version = length + ALIGNMENT > UINT16_MAX ? 2 : 1;
    size_t start = MAGIC + 2 * version;
    made->size = (start + length) / ALIGNMENT * ALIGNMENT + ALIGNMENT;
    if ((made->bytes = text ? malloc(made->size) : nullptr)) {
        uint32_t padded = (uint32_t)(made->size - start);
        memset(made->bytes, ' ', made->size);
        memcpy(made->bytes, version == 1 ? "\x93NUMPY\1" : "\x93NUMPY\2", MAGIC);
        memcpy(made->bytes + MAGIC, &padded, 2 * version);
        memcpy(made->bytes + start, text, length);
        made->bytes[made->size - 1] = '\n';
    }
    free(text);
    return made->bytes ? CKPT_OK : ckpt__no_memory();
}

typedef struct {
    output *out;
    struct archive *zip; /* nullptr: the bytes go straight out */
    size_t element_size;
    int status; /* of the latest write out */
} sink;

static int zip_failure(const sink *self)
{
    const char *text = archive_error_string(self->zip);
    return self->status < 0 ? self->status
                            : ckpt__fail(CKPT_EIO, "%s", text ? text : "cannot write the zip");
}

static int put(sink *self, const void *bytes, size_t size)
{
    enum { MOST = 1 << 30 }; /* libarchive takes less than 2 GiB a call */
    if (!self->zip)
        return output_write(self->out, bytes, size);
    for (size_t done = 0; done < size; done += MOST) {
        size_t part = size - done < MOST ? size - done : MOST;
        if (archive_write_data(self->zip, (const char *)bytes + done, part) != (la_ssize_t)part)
            return zip_failure(self);
    }
    return CKPT_OK;
}

static int put_batch(void *context, const void *elements, size_t count, uint64_t)
{
    sink *self = context;
    return put(self, elements, count * self->element_size);
}

static int start_member(sink *self, const char *key, uint64_t size)
{
    char name[3 * CKPT__ERROR_MAX];
    struct archive_entry *entry = archive_entry_new();
    if (!entry || snprintf(name, sizeof name, "%s.npy", key) >= (int)sizeof name) {
        archive_entry_free(entry);
        return entry ? ckpt__fail(CKPT_ELIMIT, "a key is too long") : ckpt__no_memory();
    }
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)size);
    int status = archive_write_header(self->zip, entry);
    archive_entry_free(entry);
    return status == ARCHIVE_OK ? CKPT_OK : zip_failure(self);
}

static int put_array(void *context, const array *source)
{
    sink *self = context;
    header head;
    self->element_size = source->element_size;
    int rc = make_header(source, &head);
    if (rc == CKPT_OK && self->zip)
        rc = start_member(self, source->key, head.size + source->count * source->element_size);
    if (rc == CKPT_OK && (rc = put(self, head.bytes, head.size)) == CKPT_OK)
        rc = export_batches(source, put_batch, self);
    free(head.bytes);
    return rc;
}

int export_npy(void *export, const array *source)
{
    return put_array(&(sink){.out = &((exporting *)export)->out}, source);
}

static la_ssize_t write_out(struct archive *, void *context, const void *bytes, size_t size)
{
    sink *self = context;
    if (self->status == CKPT_OK)
        self->status = output_write(self->out, bytes, size);
    return self->status < 0 ? -1 : (la_ssize_t)size;
}

/* Members are stored plain, as numpy.savez does. libarchive turns to zip64 where sizes need it. */
int export_npz(exporting *export)
{
    sink self = {.out = &export->out, .zip = archive_write_new()};
    if (!self.zip)
        return ckpt__no_memory();
    int rc = CKPT_OK;
    if (archive_write_set_format_zip(self.zip) ||
        archive_write_zip_set_compression_store(self.zip) ||
        archive_write_set_bytes_per_block(self.zip, 0) ||
        archive_write_open(self.zip, &self, nullptr, write_out, nullptr))
        rc = zip_failure(&self);
    if (rc == CKPT_OK && (rc = export_arrays(export, put_array, &self)) == CKPT_OK &&
        archive_write_close(self.zip) != ARCHIVE_OK)
        rc = zip_failure(&self);
    self.status = rc; /* so that a failed zip in a pipe gets no ending that makes it look whole */
    archive_write_free(self.zip);
    return rc;
}
