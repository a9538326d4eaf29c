#include <regex.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "expr/regex.h"

static const char *const PIECES[] = {
    "a",       "b",    "a",    "b",     " ",    ".",     "*",     "+",        "?",
    "{2}",     "{,2}", "{1,}", "|",     "(",    ")",     "(a|b)", "[ab]",     "[^a]",
    "[\\]",    "[]a]", "[a-]", "[+--]", "[[]",  "[:a:]", "\\.",   "\\n",      "[[:space:]]",
    "[[.-.]]", "\\w",  "\\W",  "\\s",   "\\\\", "}",     "]",     "\xc3\xa9",
};
/* glibc mishandles these inside a repeat and beside a newline, so they stand at the ends. */
static const char *const STARTS[] = {"", "", "^", "\\b", "\\<", "\\`"};
static const char *const ENDS[] = {"", "", "$", "\\b", "\\>", "\\'"};
static const char LETTERS[] = "aaabbb n.\\]-:)\n\xc3\xa9";

static size_t draw(uint64_t *seed, size_t count)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*seed >> 33) % count;
}

static void assert_same_matches(const char *pattern, const regex_t *reference, uint64_t *seed)
{
    pfw_regex_matcher *matcher = NULL;
    pfw_regex *regex;
    pfw_error error;

    if (pfw_regex_open(pfw_bytes_of(pattern), &regex, &error) != PFW_OK)
        fail_msg("%s: %s", pattern, error.message);
    for (int tries = 0; tries < 40; tries++) {
        char text[48] = "";
        bool is_found;

        for (size_t length = draw(seed, tries % 4 ? 8 : sizeof text); length; length--)
            text[length - 1] = LETTERS[draw(seed, sizeof LETTERS - 1)];
        assert_int_equal(pfw_regex_search(regex, pfw_bytes_of(text), &matcher, &is_found, &error),
                         PFW_OK);
        if (is_found != (regexec(reference, text, 0, NULL, 0) == 0))
            fail_msg("'%s' on '%s' gives %d", pattern, text, is_found);
    }
    pfw_regex_matcher_close(matcher);
    pfw_regex_close(regex);
}

static void patterns_mean_what_they_do_to_the_c_library(void **state)
{
    uint64_t seed = 1;
    int compared = 0;

    (void)state;
    for (int tries = 0; tries < 10000; tries++) {
        pfw_buffer pattern = {0};
        regex_t reference;

        pfw_buffer_add_text(&pattern, STARTS[draw(&seed, PFW_COUNT_OF(STARTS))]);
        for (size_t count = draw(&seed, 6); count; count--)
            pfw_buffer_add_text(&pattern, PIECES[draw(&seed, PFW_COUNT_OF(PIECES))]);
        pfw_buffer_add_text(&pattern, ENDS[draw(&seed, PFW_COUNT_OF(ENDS))]);

        if (regcomp(&reference, pfw_buffer_string(&pattern), REG_EXTENDED | REG_NOSUB) == 0) {
            assert_same_matches(pattern.data, &reference, &seed);
            regfree(&reference);
            compared++;
        }
        pfw_buffer_free(&pattern);
    }
    assert_true(compared > 5000);
}

static pfw_status search_repeated(const char *pattern, size_t count, bool *is_found)
{
    pfw_regex_matcher *matcher = NULL;
    pfw_buffer text = {0};
    pfw_regex *regex;
    pfw_error error;

    while (text.length < count)
        pfw_buffer_add_byte(&text, 'a');
    pfw_buffer_add_byte(&text, '!');
    assert_int_equal(pfw_regex_open(pfw_bytes_of(pattern), &regex, &error), PFW_OK);

    pfw_status status =
        pfw_regex_search(regex, pfw_buffer_bytes(&text), &matcher, is_found, &error);

    pfw_regex_matcher_close(matcher);
    pfw_regex_close(regex);
    pfw_buffer_free(&text);
    return status;
}

static void a_limit_is_an_error_and_a_long_text_is_not(void **state)
{
    bool is_found;

    (void)state;
    assert_int_equal(search_repeated("^(a|aa)+$", 100, &is_found), PFW_USAGE);
    assert_int_equal(search_repeated("^(a|b)*!$", 10000000, &is_found), PFW_USAGE);
    assert_int_equal(search_repeated("^(a|b)*!$", 50000, &is_found), PFW_OK);
    assert_true(is_found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_mean_what_they_do_to_the_c_library),
        cmocka_unit_test(a_limit_is_an_error_and_a_long_text_is_not),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
