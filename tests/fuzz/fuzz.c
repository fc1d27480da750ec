#include "tests/fuzz/fuzz.h"

const fuzz_target *const fuzz_targets[] = {
    &fuzz_buffer, &fuzz_type,  &fuzz_layout,   &fuzz_message,   &fuzz_codec, &fuzz_snapshot,
    &fuzz_slice,  &fuzz_units, &fuzz_triggers, &fuzz_retention, nullptr};

void fuzz_seed(const fuzz_target *target, fuzz_sink *sink, void *context)
{
    if (target->seed)
        target->seed(sink, context);
    for (const char *const *text = target->texts; text && *text; text++)
        sink(context, *text, strlen(*text));
}

void fuzz_crash(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: not true: %s (the last error: %s)\n", file, line, condition,
            ckpt_error());
    abort();
}

void fuzz_emit(ckpt_buffer *buffer, fuzz_sink *sink, void *context)
{
    size_t size;
    const void *bytes = ckpt_buffer_bytes(buffer, &size);
    sink(context, bytes, size);
    ckpt_buffer_free(buffer);
}

FILE *fuzz_nowhere(void)
{
    FILE *stream = fopencookie(nullptr, "w", (cookie_io_functions_t){});
    REQUIRE(stream);
    return stream;
}
