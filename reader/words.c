#include "reader/words.h"

#include <stdlib.h>

#include "libckpt/data/buffer.h"
#include "libckpt/data/error.h"

void words_free(char **words)
{
    for (size_t i = 0; words && words[i]; i++)
        free(words[i]);
    free(words);
}

int words_terminate(char **strings, size_t count, char ***words)
{
    char **grown = realloc(strings, (count + 1) * sizeof *strings);
    *words = grown;
    if (grown) {
        grown[count] = nullptr;
        return CKPT_OK;
    }
    ckpt_release(strings, count, CKPT_STRING);
    free(strings);
    return ckpt__no_memory();
}

int words_unpack(const ckpt_buffer *buffer, char ***words)
{
    void *data = nullptr;
    size_t count = 0, kept = 0;
    *words = nullptr;
    if (buffer && buffer->size) {
        ckpt_buffer reader = ckpt__buffer_view(buffer->bytes, buffer->size);
        int rc = ckpt__unpack_new(&reader, &data, &count, CKPT_STRING);
        if (rc < 0)
            return rc;
    }
    char **strings = data;
    for (size_t i = 0; i < count; i++)
        if (strings[i])
            strings[kept++] = strings[i];
    return words_terminate(strings, kept, words);
}
