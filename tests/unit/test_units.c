#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/suggest.h"
#include "base/units.h"

static void amounts_are_exact(void **state)
{
    static const struct {
        const char *text;
        pfw_quantity quantity;
        int64_t floor;
        bool is_whole;
        bool has_unit;
    } cases[] = {
        {"10s", PFW_QUANTITY_TIME, 10000000000, true, true},
        {"5", PFW_QUANTITY_TIME, 5000, true, false},
        {".1ms", PFW_QUANTITY_TIME, 100000, true, true},
        {"1.5 h", PFW_QUANTITY_TIME, 5400000000000, true, true},
        {"2m", PFW_QUANTITY_TIME, 120000000000, true, true},
        {"1798844683254589.001", PFW_QUANTITY_TIME, 1798844683254589001, true, false},
        {"0.5ns", PFW_QUANTITY_TIME, 0, false, true},
        {"-0.5ns", PFW_QUANTITY_TIME, -1, false, true},
        {"1e-3s", PFW_QUANTITY_TIME, 1000000, true, true},
        {"1.5MiB", PFW_QUANTITY_SIZE, 1572864, true, true},
        {"2GB", PFW_QUANTITY_SIZE, 2000000000, true, true},
        {"0.1KiB", PFW_QUANTITY_SIZE, 102, false, true},
        {"10S", PFW_QUANTITY_TIME, 10000000000, true, true},
        {"5min", PFW_QUANTITY_TIME, 300000000000, true, true},
        {"5\u03bcs", PFW_QUANTITY_TIME, 5000, true, true},
        {"5\u00b5s", PFW_QUANTITY_TIME, 5000, true, true},
        {"4k", PFW_QUANTITY_SIZE, 4096, true, true},
        {"4kb", PFW_QUANTITY_SIZE, 4000, true, true},
        {"1m", PFW_QUANTITY_SIZE, 1048576, true, true},
        {"0x1B", PFW_QUANTITY_SIZE, 27, true, false},
        {"-0x1e3", PFW_QUANTITY_COUNT, -483, true, false},
        {"1_000.000_5", PFW_QUANTITY_COUNT, 1000, false, false},
        {"10k", PFW_QUANTITY_COUNT, 10000, true, true},
        {"007", PFW_QUANTITY_COUNT, 7, true, false},
    };

    (void)state;
    for (size_t i = 0; i < PFW_COUNT_OF(cases); i++) {
        pfw_amount amount;
        pfw_error error;

        assert_int_equal(
            pfw_amount_parse(pfw_bytes_of(cases[i].text), cases[i].quantity, &amount, &error),
            PFW_OK);
        assert_int_equal(amount.floor, cases[i].floor);
        assert_int_equal(amount.is_whole, cases[i].is_whole);
        assert_int_equal(amount.has_unit, cases[i].has_unit);
    }
}

static void bad_times_are_quoted_back(void **state)
{
    static const char *const cases[] = {"",
                                        "s",
                                        "-",
                                        ".",
                                        "10x",
                                        "1.2.3",
                                        "5MiB",
                                        "nan",
                                        "1e",
                                        "0x10s",
                                        "1e99s",
                                        "10M",
                                        "1__0",
                                        "_1",
                                        "1_",
                                        "1._5",
                                        "0x",
                                        "5 ",
                                        "9223372036854775807ns",
                                        "1 0",
                                        "--1",
                                        "1e100",
                                        "9999999999999999999999999"};

    (void)state;
    for (size_t i = 0; i < PFW_COUNT_OF(cases); i++) {
        pfw_amount amount;
        pfw_error error;

        assert_int_equal(
            pfw_amount_parse(pfw_bytes_of(cases[i]), PFW_QUANTITY_TIME, &amount, &error),
            PFW_USAGE);
        assert_memory_equal(error.message + 1, cases[i], strlen(cases[i]));
    }
}

static void assert_advice(const char *typed, const char *expected)
{
    static const char *const known[] = {"POSIX", "read", "pread", "TorchFramework.compute", "dur"};
    pfw_suggestions suggestions = {.typed = pfw_bytes_of(typed)};
    pfw_buffer advice = {0};

    for (size_t i = 0; i < PFW_COUNT_OF(known); i++)
        pfw_suggestions_offer(&suggestions, pfw_bytes_of(known[i]));
    pfw_suggestions_write(&advice, &suggestions);
    assert_string_equal(pfw_buffer_string(&advice), expected);
    pfw_buffer_free(&advice);
}

static void only_the_nearest_words_are_suggested(void **state)
{
    (void)state;
    assert_advice("posix", "; did you mean POSIX?");
    assert_advice("compute", "; did you mean TorchFramework.compute?");
    assert_advice("raed", "; did you mean read?");
    assert_advice("fread", "; did you mean read or pread?");
    assert_advice("duration", "; did you mean dur?");
    assert_advice("write", "");
    assert_advice("", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amounts_are_exact),
        cmocka_unit_test(bad_times_are_quoted_back),
        cmocka_unit_test(only_the_nearest_words_are_suggested),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
