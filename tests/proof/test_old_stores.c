/* The store in format-1/ was made by make-old-store. Every later version must read it. */
#include "store/codec/codec.h"
#include "store/codec/kernels.h"
#include "store/io/folder.h"
#include "store/reader.h"
#include "tests/proof/proof.h"

#define OLD_STORE SOURCE_DIR "/tests/proof/format-1"

static int copy_setup(void **state)
{
    int rc = proof_setup(state);
    RUN_OK("cp", "-r", OLD_STORE, STORE);
    return rc;
}

static process *start_rank(int rank, const char *from)
{
    return START("CKPT_KEEP=all", text("CKPT_FROM=%s", from), text("CKPT_LAUNCH=%s", from),
                 text("CKPT_RANK=%d", rank), "CKPT_SIZE=2", "menagerie", "large", "packs");
}

static void every_snapshot_restores_every_value(void **)
{
    assert_int_equal(resumed_step(RUN_OK("menagerie", "small")), 1);
    for (int seq = 3; seq >= 1; seq--) {
        process *ranks[] = {start_rank(0, text("%d", seq)), start_rank(1, text("%d", seq))};
        for (int rank = 0; rank < 2; rank++)
            assert_int_equal(resumed_step(expect_exit(ranks[rank], 0)), seq);
    }
    RUN_OK("ckpt", "verify", "large");
}

static void the_tools_read_it_where_it_lies(void **)
{
    setenv("CKPT_STORE", OLD_STORE, 1);
    const json_t *list = snapshots("large");
    assert_int_equal(json_array_size(list), 3);
    assert_true(json_is_true(json_object_get(json_array_get(list, 0), "pinned")));
    assert_string_equal(json_text_at(json_array_get(list, 2), "label"), "menagerie");
    assert_contains(output(RUN_OK("ckpt", "show", "small")), "derived/10");
    assert_contains(output(RUN_OK("ckpt", "cat", "large", "field[5, 3, 4]")), "119");
    assert_contains(output(RUN_OK("ckpt", "cat", "small", "string")), "gr\xc3\xbcn");
    RUN_OK("ckpt", "verify", "small");
    RUN_OK("ckpt", "export", "large@3", "all.sqlite");
}

/* A bit for each that the decoder has met. docs/format.md gives the encoding. */
static _Atomic unsigned orders_met, methods_met, columns_met;

/* NOLINTBEGIN(misc-use-internal-linkage): the linker's names */
int __real_store_decode(store_codec *, const unsigned char *, size_t, unsigned char *, size_t);
int __wrap_store_decode(store_codec *, const unsigned char *, size_t, unsigned char *, size_t);

int __wrap_store_decode(store_codec *codec, const unsigned char *in, size_t size,
                        unsigned char *data, size_t bytes)
{
    size_t width = in[0], columns = in[1];
    orders_met |= 1U << in[2];
    columns_met |= 1U << (columns > 1);
    size_t at = 3 + STORE_SEED_WORDS * width + bytes % (width * columns);
    for (; at < size; at += 3 + store_get(in + at + 1, 2))
        methods_met |= 1U << in[at];
    return __real_store_decode(codec, in, size, data, bytes);
}
/* NOLINTEND(misc-use-internal-linkage) */

static void no_damage_is_expected(void *, const store_damage *damage)
{
    print_error("%s\n", damage->problem);
}

static void it_holds_every_way_to_encode_a_chunk(void **)
{
    store_reader *reader;
    assert_ckpt(store_reader_open_path(STORE "/large/snapshot-000001.db", &reader), CKPT_OK);
    assert_ckpt(store_reader_verify(reader, no_damage_is_expected, nullptr), CKPT_OK);
    assert_int_equal(store_reader_parts(reader), 2);
    store_chunk_info zeroes_and_noise[2];
    assert_ckpt(store_reader_chunks(reader, 0, 1, 2, zeroes_and_noise), CKPT_OK);
    store_reader_close(reader);
    assert_int_equal(zeroes_and_noise[0].stored_bytes, 0);
    assert_int_equal(zeroes_and_noise[1].stored_bytes, CKPT__CHUNK);
    assert_int_equal(orders_met, 7);
    assert_int_equal(methods_met, 15);
    assert_int_equal(columns_met, 3);
}

static void stamp_as_newer(const char *path)
{
    enum { USER_VERSION_AT = 60 };
    unsigned char stamp[4];
    store_put(stamp, sizeof stamp, STORE_STAMP(STORE_FORMAT + 1));
    FILE *file = fopen(path, "r+e");
    assert_non_null(file);
    fseek(file, USER_VERSION_AT, SEEK_SET);
    fwrite(stamp, 1, sizeof stamp, file);
    assert_int_equal(fclose(file), 0);
}

static void a_newer_format_is_refused_and_never_pruned(void **)
{
    const char *newer = JOB_FOLDER "/snapshot-000003.db";
    SAVE_THREE_TIMES("--bytes=600000");
    stamp_as_newer(newer);
    const char *sums = output(RUN_OK("sh", "-c", "cksum " JOB_FOLDER "/*.db"));

    process *refused = RUN_FAILS("testjob", "--bytes=600000");
    assert_string_equal(output(refused), text("error %d\n", CKPT_EVERSION));
    assert_contains(errors(refused), "newer");
    assert_contains(errors(RUN_FAILS("ckpt", "show", "job@3")), "newer");
    assert_contains(errors(RUN_FAILS("ckpt", "rm", "job@3")), "newer");
    assert_string_equal(output(RUN_OK("sh", "-c", "cksum " JOB_FOLDER "/*.db")), sums);

    /* It may need any pack, so they all stay too. */
    const char *kept = output(RUN_OK("sh", "-c", "ls $0 " JOB_FOLDER "/pack-*", newer));
    RUN_OK("CKPT_FROM=fresh", "CKPT_KEEP=1", "testjob", "--steps=9", "--save-every=1");
    RUN_OK("sh", "-c", "ls $0", kept);
}

#define WITH_A_COPY(test) cmocka_unit_test_setup_teardown(test, copy_setup, scratch_teardown)

TEST_MAIN(WITH_A_COPY(every_snapshot_restores_every_value), PROOF(the_tools_read_it_where_it_lies),
          WITH_A_COPY(it_holds_every_way_to_encode_a_chunk),
          PROOF(a_newer_format_is_refused_and_never_pruned))
