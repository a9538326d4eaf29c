#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/human.h"
#include "base/terminal.h"
#include "write/digits.h"

static void times_take_the_unit_that_suits(void **state)
{
    (void)state;
    assert_string_equal(pfw_human_time(0).text, "0 us");
    assert_string_equal(pfw_human_time(850).text, "850 ns");
    assert_string_equal(pfw_human_time(5000).text, "5 us");
    assert_string_equal(pfw_human_time(-12345678).text, "-12.3 ms");
    assert_string_equal(pfw_human_time(9996000).text, "10.0 ms");
    assert_string_equal(pfw_human_time(999600).text, "1.00 ms");
    assert_string_equal(pfw_human_time(1501e9).text, "25.0 min");
    assert_string_equal(pfw_human_time(3.6e16).text, "10,000 h");
}

static void sizes_and_counts(void **state)
{
    (void)state;
    assert_string_equal(pfw_human_bytes(1023).text, "1,023 B");
    assert_string_equal(pfw_human_bytes(65536).text, "64 KiB");
    assert_string_equal(pfw_human_bytes(1048575).text, "1.00 MiB");
    assert_string_equal(pfw_human_bandwidth(0x1.8p30).text, "1.50 GiB/s");
    assert_string_equal(pfw_human_count(-100).text, "-100");
    assert_string_equal(pfw_human_count(INT64_MIN).text, "-9,223,372,036,854,775,808");
    assert_string_equal(pfw_human_real(0.012345).text, "0.0123");
    assert_string_equal(pfw_human_real(1e300).text, "1e+300");
}

static void assert_escapes(void (*escape)(pfw_buffer *, pfw_bytes), pfw_bytes text,
                           const char *expected)
{
    pfw_buffer out = {0};

    escape(&out, text);
    assert_string_equal(pfw_buffer_string(&out), expected);
    pfw_buffer_free(&out);
}

static void control_characters_are_spelt_out(void **state)
{
    (void)state;
    assert_escapes(pfw_terminal_text, PFW_LITERAL("a\n\0\033\xff\xc2\x9b\u00e9\xe6\x97"),
                   "a\\n\\x00\\x1b\\xff\\u009b\u00e9\\xe6\\x97");
    assert_escapes(pfw_terminal_message, PFW_LITERAL("a\n\r"), "a\n\\r");
    assert_escapes(pfw_terminal_json, PFW_LITERAL("[\r\"\x7f\"]\n"), "[ \"\\u007f\"]\n");
}

/* Quotients of small numbers are what users get, and random bits reach every digit. */
static double real_numbered(uint64_t number)
{
    uint64_t bits = pfw_hash_integer((int64_t)number, 0);
    double scale = (double)(UINT64_C(1) << bits % 61) / 0x1p14 * (bits & 64 ? -1 : 1);

    if (number % 2)
        return (double)(bits >> 50) / (double)((bits >> 8) % 1000 + 1) * (bits & 128 ? scale : 1);
    return (double)(bits >> 11) / 0x1p53 * scale;
}

static void reals_print_as_printf_has_them(void **state)
{
    const uint64_t count = 20000;
    uint64_t printed = 0;

    (void)state;
    for (uint64_t number = 0; number < count; number++) {
        double value = real_numbered(number);
        char ours[PFW_NUMBER_ROOM];
        char theirs[PFW_NUMBER_ROOM] = "nan";
        char *end = pfw_put_real(ours, value);

        if (!end || value == 0)
            continue;
        for (int digits = 15; strtod(theirs, NULL) != value; digits++)
            (void)snprintf(theirs, sizeof theirs, "%.*g", digits, value);
        *end = '\0';
        assert_string_equal(ours, theirs);
        printed++;
    }
    assert_true(printed > count * 9 / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_take_the_unit_that_suits),
        cmocka_unit_test(sizes_and_counts),
        cmocka_unit_test(reals_print_as_printf_has_them),
        cmocka_unit_test(control_characters_are_spelt_out),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
