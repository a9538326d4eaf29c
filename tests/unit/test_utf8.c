#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/utf8.h"

static void every_character_survives_a_round_trip(void **state)
{
    (void)state;
    for (uint32_t code_point = 0; code_point <= 0x10ffff; code_point++) {
        char bytes[PFW_UTF8_MAX_BYTES];
        uint32_t decoded = 0;

        if (pfw_is_surrogate(code_point))
            continue;

        size_t length = pfw_utf8_encode(code_point, bytes);
        assert_int_equal(pfw_utf8_decode((pfw_bytes){bytes, length - 1}, &decoded), 0);
        assert_int_equal(pfw_utf8_decode((pfw_bytes){bytes, length}, &decoded), length);
        assert_int_equal(decoded, code_point);
    }
}

static void ill_formed_bytes_are_refused(void **state)
{
    static const char *const refused[] = {
        "\x80",         "\xc0\xaf",         "\xe0\x9f\xbf",
        "\xed\xa0\x80", "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80",
        "\xff",         "\xe2\x82(",        "1234567\xe9 and more"};

    (void)state;
    for (size_t at = 0; at < PFW_COUNT_OF(refused); at++)
        assert_false(pfw_utf8_is_valid(pfw_bytes_of(refused[at])));
    assert_true(pfw_utf8_is_valid(PFW_LITERAL("a long plain start, then \xe2\x82\xac")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_character_survives_a_round_trip),
        cmocka_unit_test(ill_formed_bytes_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
