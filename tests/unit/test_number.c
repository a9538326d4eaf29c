#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/number.h"
#include "pfw/table.h"

static pfw_decimal parsed(const char *text)
{
    pfw_decimal number;

    assert_true(pfw_decimal_parse(pfw_bytes_of(text), &number));
    return number;
}

static void assert_written(pfw_buffer *out, const char *expected)
{
    assert_string_equal(pfw_buffer_string(out), expected);
    pfw_buffer_free(out);
}

static void only_json_numbers_parse(void **state)
{
    static const char *const refused[] = {"",
                                          "-",
                                          "007",
                                          "-01",
                                          "+5",
                                          "1.",
                                          ".5",
                                          "1e",
                                          "1e+",
                                          "1e+-2",
                                          "nan",
                                          " 1",
                                          "1 ",
                                          "0x10",
                                          "1e1000",
                                          "12e4567890123456",
                                          "12345678901234567890123456789012345678",
                                          "1.0000000000000000000000000000000000001"};
    pfw_decimal number;

    (void)state;
    for (size_t at = 0; at < PFW_COUNT_OF(refused); at++)
        assert_false(pfw_decimal_parse(pfw_bytes_of(refused[at]), &number));
}

static void each_number_has_one_text(void **state)
{
    static const char *const cases[][2] = {
        {"-0.0e5", "0"},
        {"5.000", "5"},
        {"1200", "1200"},
        {"1.2E+3", "1200"},
        {"-120.50", "-120.5"},
        {"12e-5", "0.00012"},
        {"18446744073709551615", "18446744073709551615"},
        {"1e30", "1000000000000000000000000000000"},
        {"10000000000000000000000000000000", "1e31"},
        {"1e-31", "0.0000000000000000000000000000001"},
        {"1.5e-32", "15e-33"},
        {"100e999", "100e999"},
        {"1.5e-999", "1.5e-999"},
        {"9999999999999999999999999999999999999", "9999999999999999999999999999999999999"}};

    (void)state;
    for (size_t at = 0; at < PFW_COUNT_OF(cases); at++) {
        pfw_buffer out = {0};

        pfw_decimal_write(&out, parsed(cases[at][0]));
        assert_written(&out, cases[at][1]);
        assert_int_equal(pfw_decimal_compare(parsed(cases[at][0]), parsed(cases[at][1])), 0);
    }
}

static void numbers_compare_by_value(void **state)
{
    static const char *const rising[] = {"-1e999",
                                         "-11",
                                         "-10.5",
                                         "-10",
                                         "-1e-999",
                                         "0",
                                         "0.09",
                                         "0.1",
                                         "0.11",
                                         "1",
                                         "9.99",
                                         "10",
                                         "10.01",
                                         "20",
                                         "9007199254740992",
                                         "9007199254740993",
                                         "9999999999999999999999999999999999999",
                                         "1e37"};

    (void)state;
    for (size_t a = 0; a < PFW_COUNT_OF(rising); a++) {
        for (size_t b = 0; b < PFW_COUNT_OF(rising); b++)
            assert_int_equal(pfw_decimal_compare(parsed(rising[a]), parsed(rising[b])),
                             (a > b) - (a < b));
    }
    assert_int_equal(pfw_decimal_compare(pfw_decimal_of(-1200), parsed("-12e2")), 0);
}

static void floor_goes_down_and_says_so(void **state)
{
    static const struct {
        const char *text;
        int64_t floor;
        int power;
        bool exact;
    } cases[] = {{"1712867402348667.123", 1712867402348667123, 3, true},
                 {"1.0005", 1000, 3, false},
                 {"-1.0005", -1001, 3, false},
                 {"1e-999", 0, 0, false},
                 {"-1e-999", -1, 0, false},
                 {"0", 0, 99, true},
                 {"5000", 5, -3, true}};
    pfw_wide result;
    bool exact;

    (void)state;
    for (size_t at = 0; at < PFW_COUNT_OF(cases); at++) {
        assert_true(pfw_decimal_floor(parsed(cases[at].text), cases[at].power, &result, &exact));
        assert_true(result == cases[at].floor);
        assert_int_equal(exact, cases[at].exact);
    }
    assert_true(pfw_decimal_floor(parsed("9e36"), 0, &result, &exact));
    assert_false(pfw_decimal_floor(parsed("1e36"), 1, &result, &exact));
}

static void integers_are_those_of_a_cell(void **state)
{
    int64_t value;

    (void)state;
    assert_true(pfw_decimal_integer(parsed("9223372036854775807"), &value));
    assert_int_equal(value, INT64_MAX);
    assert_true(pfw_decimal_integer(pfw_decimal_of(PFW_LEAST_INTEGER), &value));
    assert_false(pfw_decimal_integer(pfw_decimal_of(PFW_LEAST_INTEGER - 1), &value));
    assert_false(pfw_decimal_integer(parsed("9223372036854775808"), &value));
    assert_false(pfw_decimal_integer(parsed("1.5"), &value));
}

static void integers_are_written_in_full(void **state)
{
    static const int64_t values[] = {0, 9, 10, -99, 100, INT64_MIN};
    pfw_buffer out = {0};

    (void)state;
    for (size_t at = 0; at < PFW_COUNT_OF(values); at++) {
        pfw_integer_write(&out, values[at]);
        pfw_buffer_add_byte(&out, ' ');
    }
    pfw_wide_write(&out, -((pfw_wide)1 << 126) * 2);
    assert_written(&out, "0 9 10 -99 100 -9223372036854775808 "
                         "-170141183460469231731687303715884105728");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_json_numbers_parse),
        cmocka_unit_test(each_number_has_one_text),
        cmocka_unit_test(numbers_compare_by_value),
        cmocka_unit_test(floor_goes_down_and_says_so),
        cmocka_unit_test(integers_are_those_of_a_cell),
        cmocka_unit_test(integers_are_written_in_full),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
