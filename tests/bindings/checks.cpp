/* ckpt.hpp, call by call. */
#include <map>
#include <random>

#include <ckpt.hpp>
#include <ckpt_reader.h>

#include <jansson.h>
extern "C" {
#define _Noreturn [[noreturn]]
#include "tests/support/harness.h"
}

template <class Action> static void expect_error(int code, const char *words, Action action)
{
    try {
        action();
    } catch (const ckpt::error &error) {
        assert_int_equal(error.code(), code);
        assert_contains(error.what(), words);
        return;
    }
    fail_with("no error says '%s'", words);
}

enum class phase : uint8_t { solid, liquid };

struct values {
    bool flag = false;
    phase now = phase::solid;
    std::complex<float> wave;
    long table[2][3] = {};
    std::string name;
    std::vector<std::array<double, 3>> points;
    std::vector<int> emptied{1, 2};
    std::map<int, std::string> words;
    std::minstd_rand engine{std::random_device()()};
    std::normal_distribution<double> normal;

    ckpt::job open()
    {
        ckpt::job job("values");
        job.fixed("model", "ising");
        job.protect("flag", flag);
        job.protect("now", now);
        job.protect("wave", wave);
        job.protect("table", table);
        job.protect("name", name);
        job.protect("points", points);
        job.protect("emptied", emptied);
        job.protect_streamed("engine", engine);
        job.protect_streamed("normal", normal);
        job.protect(
            "words", [this](ckpt_buffer *buffer) { save_words(buffer); },
            [this](ckpt_buffer *buffer) { load_words(buffer); });
        return job;
    }

    void save_words(ckpt_buffer *buffer) const
    {
        for (const auto &[key, word] : words) {
            ckpt::pack(buffer, key);
            ckpt::pack(buffer, word);
        }
    }

    void load_words(ckpt_buffer *buffer)
    {
        for (int key; ckpt_buffer_unread(buffer);) {
            ckpt::unpack(buffer, key);
            ckpt::unpack(buffer, words[key]);
        }
    }
};

static void every_kind_of_value_comes_back(void **)
{
    values saved, loaded;
    ckpt::job job = saved.open();
    assert_false(job.resume());
    saved.flag = true;
    saved.now = phase::liquid;
    saved.wave = {1, -2};
    saved.table[1][2] = -5;
    saved.name.assign("a\0name that is too long to be kept inline", 40);
    saved.points.assign(100000, {1, 2, 3});
    saved.emptied = {};
    saved.words = {{1, ""}, {2, "two"}};
    saved.normal(saved.engine);
    job.save(1);
    job.close();
    expect_error(CKPT_EORDER, "closed", [&] { job.wait(); });

    assert_true(loaded.open().resume());
    assert_true(loaded.flag && loaded.now == phase::liquid && loaded.wave == saved.wave);
    assert_true(loaded.table[1][2] == -5 && loaded.name == saved.name && loaded.emptied.empty());
    assert_true(loaded.points == saved.points && loaded.words == saved.words);
    assert_true(loaded.engine == saved.engine && loaded.normal == saved.normal);
}

static void save_lengths(std::initializer_list<size_t> lengths)
{
    std::vector<int> cells;
    ckpt::job job("cells");
    job.protect("cells", cells);
    job.resume();
    for (const size_t length : lengths) {
        cells = std::vector<int>(length, 7);
        job.save(static_cast<int64_t>(length));
    }
}

static void a_refusal_leaves_vectors_alone(void **)
{
    save_lengths({5});
    std::vector<int> cells{1, 2}, more{3};
    ckpt::job job("cells");
    job.protect("cells", cells);
    job.protect("more", more);
    expect_error(CKPT_EMISMATCH, "\"more\"", [&] { job.resume(); });
    assert_true(cells == std::vector<int>({1, 2}));
    job.unprotect("more");
    job.protect("more", more, CKPT_OPTIONAL);
    assert_true(job.resume());
    assert_true(cells == std::vector<int>(5, 7) && more == std::vector<int>{3});
}

static void a_fallback_takes_the_older_length(void **)
{
    save_lengths({3, 5});
    const char *const damage[] = {"test-python", SOURCE_DIR "/tests/bindings/damage.py", "cells",
                                  "0700000007000000070000000700000007000000", nullptr};
    expect_exit(start_words(damage), 0);
    std::vector<int> cells;
    ckpt::job job("cells");
    job.protect("cells", cells);
    assert_true(job.resume());
    assert_true(cells == std::vector<int>(3, 7));
}

static void an_exception_in_a_callback_reaches_the_caller(void **)
{
    ckpt::job job("throwing");
    job.resume();
    job.on_capture([] { throw ckpt::error(-99, "from the hook"); });
    expect_error(-99, "from the hook", [&] { job.save(1); });
    job.on_capture(nullptr);
    job.request(true);
    WAIT_UNTIL(!job.step(2));
    job.close();
    assert_int_equal(newest("throwing", "step"), 2);
}

TEST_MAIN(TEST(every_kind_of_value_comes_back), TEST(a_refusal_leaves_vectors_alone),
          TEST(a_fallback_takes_the_older_length),
          TEST(an_exception_in_a_callback_reaches_the_caller))
