#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "../support/parser_agreement.h"
#include "trace/parser.h"

/* Values that sit on the edge of some slot. */
static const char *const awkward[] = {
    "0",
    "00",
    "07",
    "-1",
    "-0",
    "1.5",
    "1e3",
    "1e",
    "--1",
    "9999999999999999",
    "12345678901234567",
    "4611686018427387",
    "4611686018427388",
    "4611686018427387903",
    "4611686018427387904",
    "18446744073709551615",
    "18446744073709551617",
    "\"\"",
    "\"0\"",
    "\"000\"",
    "\"12\"",
    "\"a\\\"b\"",
    "\"caf\xc3\xa9\"",
    "\"\xff\"",
    "\"\t\"",
    "null",
    "nan",
    "[1,2]",
    "{\"a\":1}",
    "",
    "\"a text that is long enough to cross two vectors of thirty-two bytes, and then some\"",
};

static const char *const awkward_eights[] = {"00000000", "99999999", "1234\\n67",
                                             "1234567:", "123456",   "12345e-1"};

/* A percent sign stands for a number of any width, and a hash sign for one of eight digits. */
static const char *const templates[] = {
    "{\"id\":#,\"name\":\"read\",\"cat\":\"POSIX\",\"pid\":7,\"tid\":%,\"ts\":17988446#,\"dur\":%,"
    "\"ph\":1,"
    "\"args\":{\"hhash\":\"ab\",\"ret\":%,\"fhash\":\"000000#\"}}\n",
    "{\"name\":\"fread\",\"cat\":\"STDIO\",\"pid\":7,\"tid\":%,\"ts\":%,\"dur\":%,\"ph\":\"X\","
    "\"args\":{\"ret\":%,\"size\":%,\"fhash\":%}}\n",
    " {\"args\": {\"a\": {\"b\": %}, \"loss\": %.5, \"fname\": \"/data/%\"}, \"name\": \"step\", "
    "\"ts\": \"%\"}\r\n",
    "{\"name\":\"cpu\",\"ph\":2,\"ts\":#,\"pid\":8,\"args\":{\"at\":#12345678901,\"idle\":%,"
    "\"cores\":[%,%.25]}}\n",
};

static const char *const interruptions[] = {
    "{\"name\":\"CM\",\"ph\":4,\"pid\":7,\"args\":{\"name\":\"time_metric\",\"value\":\"NS\"}}\n",
    "{\"name\":\"CM\",\"ph\":4,\"pid\":7,\"args\":{\"name\":\"time_metric\",\"value\":\"MS\"}}\n",
    "\n",
    "][",
    "{\"id\":3,\"na",
};

static uint32_t draw(uint64_t *state, uint32_t limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33) % limit;
}

static void add_line(pfw_buffer *text, uint64_t *state)
{
    if (!draw(state, 40))
        pfw_buffer_add_text(text, interruptions[draw(state, PFW_COUNT_OF(interruptions))]);

    for (const char *at = templates[draw(state, PFW_COUNT_OF(templates))]; *at; at++) {
        if (*at == '#' && draw(state, 60))
            pfw_buffer_format(text, "%u", 10000000 + draw(state, 9000000));
        else if (*at == '#')
            pfw_buffer_add_text(text, awkward_eights[draw(state, PFW_COUNT_OF(awkward_eights))]);
        else if (*at != '%')
            pfw_buffer_add_byte(text, *at);
        else if (draw(state, 25))
            pfw_buffer_format(text, "%u", draw(state, 1U << draw(state, 30)));
        else
            pfw_buffer_add_text(text, awkward[draw(state, PFW_COUNT_OF(awkward))]);
    }
}

static void every_parser_agrees_with_the_general_scanner(void **state)
{
    enum {
        TEXTS = 60,
        LINES = 300
    };

    (void)state;
    for (uint64_t seed = 0; seed < TEXTS; seed++) {
        uint64_t random = seed;
        pfw_buffer text = {0};
        size_t rows;

        for (int line = 0; line < LINES; line++)
            add_line(&text, &random);
        text.length -= draw(&random, 3);

        const char *culprit = disagreeing_parser(pfw_buffer_bytes(&text), &rows);
        if (culprit)
            fail_msg("%s disagrees on seed %u", culprit, (unsigned)seed);
        assert_in_range(rows, LINES / 2, LINES);
        pfw_buffer_free(&text);
    }
}

static void nanosecond_stamps_are_exact(void **state)
{
    static const char text[PFW_BUFFER_SLACK * 4] =
        "{\"name\":\"CM\",\"ph\":4,\"args\":{\"name\":\"time_metric\",\"value\":\"NS\"}}\n"
        "{\"name\":\"a\",\"ts\":1798844683276606001}\n"
        "{\"name\":\"a\",\"ts\":1798844683276606003}\n"
        "{\"name\":\"a\",\"ts\":18446744073709551615}\n";
    pfw_parser *parser = pfw_parser_open(pfw_kernels_choose());
    pfw_parsed parsed = {0};
    pfw_error error;

    (void)state;
    assert_int_equal(pfw_parser_read(parser, pfw_bytes_of(text), &parsed, &error), PFW_OK);
    assert_int_equal(parsed.rows, 2);
    assert_int_equal(parsed.ts_ns[0], 1798844683276606001);
    assert_int_equal(parsed.ts_ns[1], 1798844683276606003);
    assert_int_equal(parsed.skipped.count, 1);
    assert_int_equal(parsed.skipped.items[0].line, 3);
    pfw_parsed_free(&parsed);
    pfw_parser_close(parser);
}

static void searches_agree_at_every_length(void **state)
{
    enum {
        LONGEST = 200,
        ROUNDS = 3000
    };
    const pfw_kernels *portable = pfw_kernels_named("portable");
    const pfw_kernels *best = pfw_kernels_named(NULL);
    char bytes[LONGEST + PFW_BUFFER_SLACK];
    uint64_t random = 1;

    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t expected[LONGEST];
        uint32_t found[LONGEST];

        for (size_t at = 0; at < sizeof bytes; at++)
            bytes[at] = "ab\n"[draw(&random, 2 + (draw(&random, 1 + round % 20) == 0))];
        pfw_bytes text = {bytes, draw(&random, LONGEST)};
        pfw_bytes needle = {bytes + draw(&random, LONGEST), 1 + draw(&random, 12)};
        assert_ptr_equal(best->find(text, needle), portable->find(text, needle));

        size_t from = draw(&random, (uint32_t)text.length + 1);
        size_t limit = draw(&random, LONGEST / 4);
        size_t count = portable->split(text, from, expected, limit);
        assert_int_equal(best->split(text, from, found, limit), count);
        assert_memory_equal(found, expected, count * sizeof *found);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_parser_agrees_with_the_general_scanner),
        cmocka_unit_test(nanosecond_stamps_are_exact),
        cmocka_unit_test(searches_agree_at_every_length),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
