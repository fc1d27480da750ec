/*
 * ckpt for C++17: a job that closes itself, errors as exceptions, and types that are deduced.
 *
 *     ckpt::job job("heat");
 *     job.protect("step", step);
 *     job.protect("grid", grid); // a std::vector, looked up at each save
 *     job.resume();
 *     while (step < last) {
 *         advance(grid);
 *         if (!job.step(++step))
 *             return 0;
 *     }
 *     write_results(grid);
 *     job.finish();
 *
 * ckpt.h says what each call means, and get() gives the handle for those that are not here.
 * Protected objects must stay where they are until the job's last save.
 */
#ifndef CKPT_HPP
#define CKPT_HPP

#include <array>
#include <complex>
#include <exception>
#include <functional>
#include <list>
#include <locale>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "ckpt.h"

namespace ckpt
{

class error : public std::runtime_error
{
  public:
    error(int code, const std::string &message) : std::runtime_error(message), code_(code)
    {
    }
    int code() const noexcept
    {
        return code_;
    }

  private:
    int code_;
};

inline int check(int rc)
{
    if (rc < 0)
        throw error(rc, ckpt_error());
    return rc;
}

/* ---- Types ---- */

using type = std::shared_ptr<const ckpt_type>;

/* Takes over one reference, such as a ckpt_type_* call gives. */
inline type own(const ckpt_type *made)
{
    return {made, ckpt_type_release};
}

namespace detail
{

template <class T> struct tag {
};

template <class T> type describe(tag<T>);
template <class T, size_t N> type describe(tag<T[N]>);
template <class T, size_t N> type describe(tag<std::array<T, N>>);

template <class T> const ckpt_type *integer()
{
    static_assert(sizeof(T) <= 8, "ckpt has no integers above 64 bits");
    const ckpt_type *const types[2][4] = {{CKPT_UINT8, CKPT_UINT16, CKPT_UINT32, CKPT_UINT64},
                                          {CKPT_INT8, CKPT_INT16, CKPT_INT32, CKPT_INT64}};
    return types[std::is_signed_v<T>][(sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4)];
}

template <class T> type describe(tag<T>)
{
    if constexpr (std::is_same_v<T, bool>)
        return own(CKPT_BOOL);
    else if constexpr (std::is_same_v<T, char>)
        return own(CKPT_CHAR);
    else if constexpr (std::is_integral_v<T>)
        return own(integer<T>());
    else if constexpr (std::is_enum_v<T>)
        return describe(tag<std::underlying_type_t<T>>());
    else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>)
        return own(sizeof(T) == sizeof(float) ? CKPT_FLOAT : CKPT_DOUBLE);
    else if constexpr (std::is_same_v<T, std::complex<float>>)
        return own(CKPT_FLOAT_COMPLEX);
    else if constexpr (std::is_same_v<T, std::complex<double>>)
        return own(CKPT_DOUBLE_COMPLEX);
    else /* For a struct, declare `ckpt::type ckpt_describe(const T *)` beside it. */
        return ckpt_describe(static_cast<const T *>(nullptr));
}

template <class T, size_t N> type describe(tag<T[N]>)
{
    ckpt_type *made;
    check(ckpt_type_contiguous(N, describe(tag<T>()).get(), &made));
    return own(made);
}

template <class T, size_t N> type describe(tag<std::array<T, N>>)
{
    return describe(tag<T[N]>());
}

template <class T> inline constexpr bool is_sequence = false;
template <class T, class A> inline constexpr bool is_sequence<std::vector<T, A>> = true;
template <> inline constexpr bool is_sequence<std::string> = true;

/* Where the elements of a vector or a string are, or of any other value its one element. */
template <class T> auto elements(T &value)
{
    if constexpr (is_sequence<std::remove_const_t<T>>)
        return std::make_pair(value.data(), value.size());
    else
        return std::make_pair(std::addressof(value), size_t{1});
}

} // namespace detail

template <class T> type type_of(const T * = nullptr)
{
    return detail::describe(detail::tag<T>());
}

template <class Struct> struct field {
    template <class T>
    field(const char *field_name, T Struct::*member) : name(field_name), part(type_of<T>())
    {
        const auto sample = std::make_unique<Struct>();
        offset = static_cast<size_t>(reinterpret_cast<const char *>(&(sample.get()->*member)) -
                                     reinterpret_cast<const char *>(sample.get()));
    }

    const char *name;
    type part;
    size_t offset = 0;
};

/* ckpt::struct_type<particle>({{"id", &particle::id}, {"position", &particle::position}}) */
template <class Struct> type struct_type(std::initializer_list<field<Struct>> fields)
{
    std::vector<ckpt_field> described;
    for (const auto &each : fields)
        described.push_back({each.name, each.offset, 1, each.part.get()});
    ckpt_type *made;
    check(ckpt_type_struct(described.data(), described.size(), sizeof(Struct), &made));
    return own(made);
}

/* ---- Buffers ---- */

template <class T> void pack(ckpt_buffer *buffer, const T &value)
{
    const auto [data, count] = detail::elements(value);
    check(ckpt_pack(buffer, data, count, type_of(data).get()));
}

/* A vector or a string takes the item's length. */
template <class T> void unpack(ckpt_buffer *buffer, T &value)
{
    const type element = type_of(detail::elements(value).first);
    if constexpr (detail::is_sequence<T>) {
        size_t count = 0;
        const int rc = ckpt_unpack(buffer, nullptr, &count, element.get());
        T unpacked(count, typename T::value_type(), value.get_allocator());
        check(rc == CKPT_ESPACE ? ckpt_unpack_exact(buffer, unpacked.data(), count, element.get())
                                : rc);
        value = std::move(unpacked);
    } else {
        check(ckpt_unpack_exact(buffer, std::addressof(value), 1, element.get()));
    }
}

/* ---- Jobs ---- */

class job
{
  public:
    explicit job(const std::string &name, const ckpt_options &options = CKPT_OPTIONS_INIT)
    {
        ckpt_job *opened;
        check(ckpt_open(name.c_str(), &options, &opened));
        *this = job(opened);
    }

    /* Takes over a job from ckpt_open or ckpt_open_mpi, and its capture hook. */
    explicit job(ckpt_job *opened) : self_(new state(opened))
    {
        check(ckpt_on_capture(opened, capture, self_.get()));
    }

    ckpt_job *get() const
    {
        return self().handle;
    }

    /* A number, enum, array or described struct; or a vector or string, which may be swapped and
     * resized, and takes the stored length on resume. */
    template <class T> void protect(const std::string &name, T &value, unsigned flags = 0)
    {
        static_assert(!std::is_const_v<T>, "a resume writes to what is protected");
        const auto [data, count] = detail::elements(value);
        check(ckpt_protect(get(), name.c_str(), data, count, type_of(data).get()));
        if constexpr (detail::is_sequence<T>)
            self().sequences[name] = std::make_unique<sequence_of<T>>(value);
        check(ckpt_set_flags(get(), name.c_str(), flags));
    }

    /* For maps, lists and trees: `save` packs, and `load` unpacks. */
    void protect(const std::string &name, std::function<void(ckpt_buffer *)> save,
                 std::function<void(ckpt_buffer *)> load)
    {
        callbacks &kept = self().callback_pairs.emplace_back(
            callbacks{self_.get(), {std::move(save), std::move(load)}});
        check(ckpt_protect_callbacks(get(), name.c_str(), call_back<0>, call_back<1>, &kept));
    }

    /* For what operators << and >> keep exactly, such as random engines and distributions. */
    template <class T> void protect_streamed(const std::string &name, T &value)
    {
        const auto save = [&value](ckpt_buffer *buffer) {
            std::ostringstream stream;
            stream.imbue(std::locale::classic());
            stream << value;
            pack(buffer, stream.str());
        };
        protect(name, save, [&value, name](ckpt_buffer *buffer) {
            std::string text;
            unpack(buffer, text);
            std::istringstream stream(text + ' ');
            stream.imbue(std::locale::classic());
            if (!(stream >> value) || !(stream >> std::ws).eof())
                throw error(CKPT_EMISMATCH, "region \"" + name + "\" holds another kind of object");
        });
    }

    template <class T> void fixed(const std::string &name, const T &value)
    {
        const auto [data, count] = detail::elements(value);
        check(ckpt_fixed(get(), name.c_str(), data, count, type_of(data).get()));
    }

    void fixed(const std::string &name, const char *text)
    {
        fixed(name, std::string(text));
    }

    void unprotect(const std::string &name)
    {
        check(ckpt_unprotect(get(), name.c_str()));
        self().sequences.erase(name);
    }

    /* Runs before each save reads the state. */
    void on_capture(std::function<void()> hook)
    {
        self().hook = std::move(hook);
    }

    /* True if a snapshot was restored. After damage, the older snapshot on offer may have other
     * lengths, so only a refusal that comes twice stands. */
    bool resume()
    {
        std::string refusal;
        for (;;) {
            for (const auto &[name, each] : self().sequences)
                make_room(name.c_str(), *each);
            const int rc = ckpt_resume(get());
            const std::string message = rc < 0 ? ckpt_error() : "";
            for (const auto &[name, each] : self().sequences)
                each->settle(rc > 0 && ckpt_restored(get(), name.c_str()) == CKPT_RESTORED);
            if (rc != CKPT_EMISMATCH || message == refusal)
                return result(rc, message.c_str()) == CKPT_RESTORED;
            refusal = message;
        }
    }

    /* False once the state is durable and the job was asked to end. */
    [[nodiscard]] bool step(int64_t number)
    {
        return result(ckpt_step(get(), number)) != CKPT_STOP;
    }

    void save(int64_t number)
    {
        result(ckpt_save(get(), number));
    }
    void wait()
    {
        result(ckpt_wait(get()));
    }
    void finish()
    {
        result(ckpt_finish(get()));
    }
    void request(bool stop)
    {
        check(ckpt_request(get(), stop));
    }

    /* The destructor waits for the saves too, but can only leave a failure in the log. */
    void close()
    {
        const std::unique_ptr<state> closing = std::move(self_);
        check(closing ? ckpt_close(std::exchange(closing->handle, nullptr)) : CKPT_OK);
    }

  private:
    struct sequence {
        virtual ~sequence() = default;
        virtual std::pair<void *, size_t> elements() = 0;
        virtual void expect(const ckpt_region_info &stored) = 0;
        virtual void settle(bool restored) = 0;
    };

    /* Another length is restored beside the program's vector, so that a refusal leaves that be. */
    template <class T> struct sequence_of : sequence {
        explicit sequence_of(T &protected_value) : value(protected_value)
        {
        }

        std::pair<void *, size_t> elements() override
        {
            return detail::elements(incoming ? *incoming : value);
        }

        void expect(const ckpt_region_info &stored) override
        {
            const size_t each = ckpt_type_size(type_of(value.data()).get());
            const size_t count = each ? stored.count * ckpt_type_size(stored.type) / each : 0;
            if (count != value.size())
                incoming =
                    std::make_unique<T>(count, typename T::value_type(), value.get_allocator());
        }

        void settle(bool restored) override
        {
            if (restored && incoming)
                value = std::move(*incoming);
            incoming.reset();
        }

        T &value;
        std::unique_ptr<T> incoming;
    };

    struct state;

    struct callbacks {
        state *owner;
        std::function<void(ckpt_buffer *)> functions[2];
    };

    /* On the heap, so that C's callbacks still find it after the job has moved. */
    struct state {
        explicit state(ckpt_job *opened) : handle(opened)
        {
        }
        state(const state &) = delete;
        state &operator=(const state &) = delete;
        ~state()
        {
            ckpt_close(handle);
        }

        /* No exception may pass through C. The call that it fails throws it again. */
        template <class Action> int guard(Action action) noexcept
        {
            try {
                action();
                return CKPT_OK;
            } catch (...) {
                thrown = std::current_exception();
                return CKPT_ECALLBACK;
            }
        }

        ckpt_job *handle;
        std::map<std::string, std::unique_ptr<sequence>> sequences;
        std::list<callbacks> callback_pairs;
        std::function<void()> hook;
        std::exception_ptr thrown;
    };

    state &self() const
    {
        if (!self_)
            throw error(CKPT_EORDER, "the job is closed");
        return *self_;
    }

    int result(int rc, const char *message = nullptr)
    {
        if (self_->thrown)
            std::rethrow_exception(std::exchange(self_->thrown, nullptr));
        if (rc < 0 && message)
            throw error(rc, message);
        return check(rc);
    }

    static void point_at(ckpt_job *handle, const char *name, sequence &each)
    {
        const auto [data, count] = each.elements();
        check(ckpt_update(handle, name, data, count));
    }

    /* A block's length is the program's choice. What cannot be found, ckpt_resume explains. */
    void make_room(const char *name, sequence &each)
    {
        ckpt_region_info stored{};
        stored.struct_size = sizeof stored;
        if (ckpt_stored_find(get(), CKPT_MY_RANK, name, &stored) == CKPT_OK && !stored.block)
            each.expect(stored);
        point_at(get(), name, each);
    }

    static int capture(void *context)
    {
        state &own_state = *static_cast<state *>(context);
        return own_state.guard([&] {
            if (own_state.hook)
                own_state.hook();
            for (const auto &[name, each] : own_state.sequences)
                point_at(own_state.handle, name.c_str(), *each);
        });
    }

    template <int which> static int call_back(void *context, ckpt_buffer *buffer)
    {
        const callbacks &pair = *static_cast<callbacks *>(context);
        return pair.owner->guard([&] { pair.functions[which](buffer); });
    }

    std::unique_ptr<state> self_;
};

} // namespace ckpt

#endif
