#include "tools/common/print/shortest.h"

#include <cmath>
#include <cstring>

#include <dragonbox/dragonbox.h>

template <typename Real>
static void shortest(decimal *out, const char *packed, size_t stride, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Real value;
        std::memcpy(&value, packed + i * stride, sizeof value);
        if (std::isfinite(value) && value != 0) {
            auto found = jkj::dragonbox::to_decimal(value);
            out[i] = {found.significand, found.exponent, found.is_negative};
        } else {
            out[i] = {};
        }
    }
}

void shortest_doubles(decimal *out, const char *packed, size_t stride, size_t count)
{
    shortest<double>(out, packed, stride, count);
}

void shortest_floats(decimal *out, const char *packed, size_t stride, size_t count)
{
    shortest<float>(out, packed, stride, count);
}
