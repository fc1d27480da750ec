/* The pieces that packed data is made of: numbers of 7 bits a byte, and blobs, which are a number
 * (the length plus one, or 0 for nullptr) and that many bytes. Readers trust nothing. */
#ifndef CKPT_DATA_BYTES_H
#define CKPT_DATA_BYTES_H

#include "libckpt/data/buffer.h"
#include "libckpt/data/error.h"

enum { CKPT__NUMBER_MAX = 10 };

#define ckpt__damaged(what) ckpt__fail(CKPT_EDAMAGED, "the buffer is damaged: " what)

/* Returns the end of what it wrote. */
static inline unsigned char *ckpt__encode_number(unsigned char *to, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *to++ = (unsigned char)(number | 0x80);
    *to++ = (unsigned char)number;
    return to;
}

int ckpt__put(ckpt_buffer *buffer, const void *bytes, size_t size);
int ckpt__put_number(ckpt_buffer *buffer, uint64_t number);
int ckpt__put_blob(ckpt_buffer *buffer, const void *bytes, size_t size);
int ckpt__put_string(ckpt_buffer *buffer, const char *text);

/* Turns all that was put since the buffer's size was `start` into a blob. */
int ckpt__wrap_blob(ckpt_buffer *buffer, size_t start);

/* A part is a view of the reader's bytes, at its depth. A nullptr blob gives nullptr bytes. */
int ckpt__take(ckpt_buffer *reader, size_t size, ckpt_buffer *part);
int ckpt__take_number(ckpt_buffer *reader, uint64_t *number);
int ckpt__take_blob(ckpt_buffer *reader, ckpt_buffer *part);
int ckpt__take_string(ckpt_buffer *reader, char **text);

/* A blob as a new string, or nullptr. */
int ckpt__blob_string(const ckpt_buffer *blob, char **text);

/* Refuses a reader with bytes left over. */
int ckpt__take_end(const ckpt_buffer *reader);

#endif
