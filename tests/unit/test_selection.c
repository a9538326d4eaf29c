#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "expr/view.h"

static void write_bound(pfw_buffer *out, int64_t bound)
{
    if (bound != INT64_MIN && bound != INT64_MAX)
        pfw_buffer_format(out, "%" PRId64, bound);
}

/* A Lisp-like spelling, for comparing. */
static void spell(pfw_buffer *out, const pfw_expression *node)
{
    static const char *const names[] = {"and",     "or",    "not", "has",  "range", "outside",
                                        "running", "order", "~",   "list", "in",    "fields"};

    pfw_buffer_format(out, "(%s", names[node->op]);
    if (node->op >= PFW_OP_HAS && node->op != PFW_OP_FIELDS)
        pfw_buffer_format(out, " %s", node->field.name);
    if (node->op >= PFW_OP_RANGE && node->op <= PFW_OP_RUNNING) {
        pfw_buffer_add_byte(out, ' ');
        write_bound(out, node->least);
        pfw_buffer_add_byte(out, ':');
        write_bound(out, node->most);
    }
    if (node->orders)
        pfw_buffer_format(out, " %u", node->orders);
    if (node->text.data)
        pfw_buffer_format(out, " %s", node->text.data);
    for (const pfw_expression *child = node->children; child; child = child->next)
        spell(out, child);
    pfw_buffer_add_byte(out, ')');
}

static void assert_spelt(const pfw_expression *node, const char *expected)
{
    pfw_buffer spelling = {0};

    spell(&spelling, node);
    assert_string_equal(pfw_buffer_string(&spelling), expected);
    pfw_buffer_free(&spelling);
}

static void add(pfw_selection *selection, const char *flag, const char *value)
{
    pfw_error error;

    if (pfw_selection_add(selection, flag, value, &error) != PFW_OK)
        fail_msg("%s", error.message);
}

static pfw_selection *narrowed(const pfw_selection *original)
{
    pfw_selection *selection;
    pfw_error error;

    assert_int_equal(pfw_selection_narrow(original, &selection, &error), PFW_OK);
    return selection;
}

static void assert_means(const char *flag, const char *value, const char *expected)
{
    pfw_selection *selection = narrowed(NULL);

    add(selection, flag, value);
    assert_spelt(pfw_selection_expression(selection), expected);
    pfw_selection_close(selection);
}

static void assert_says(const pfw_error *error, const char *part)
{
    if (!strstr(error->message, part))
        fail_msg("no '%s' in: %s", part, error->message);
}

static void assert_refused(const char *flag, const char *value, const char *part)
{
    pfw_selection *selection = narrowed(NULL);
    pfw_error error;

    assert_int_equal(pfw_selection_add(selection, flag, value, &error), PFW_USAGE);
    assert_says(&error, part);
    assert_spelt(pfw_selection_expression(selection), "(and)");
    pfw_selection_close(selection);
}

static void flags_become_ranges_and_lists(void **state)
{
    (void)state;
    assert_means("name", "a,b*", "(list name a,b*)");
    assert_means("pid", "3,4,5,-1,7-9", "(or(range pid 3:5)(range pid -1:-1)(range pid 7:9))");
    assert_means("ts", "1us..2us", "(range start 1000:1999)");
    assert_means("ts", "..7", "(range ts :6999)");
    assert_means("ts", "1..2us", "(range start 1000:1999)");
    assert_means("ts", "17e14..2us", "(and(range ts 1700000000000000000:)(range start :1999))");
    assert_means("size", "1..4KiB", "(range size 1024:4095)");
    assert_means("size", "512..1MiB", "(range size 512:1048575)");
    assert_means("dur", "1000ns..100", "(range dur 1000:99999)");
    assert_means("rank", "..1,3..5,9..", "(or(range rank :1)(range rank 3:5)(range rank 9:))");
    assert_means("during", "1us..", "(or(range start 1000:)(running start 1000:))");
    assert_means("during", "..1us", "(or(range start :999)(running start :))");
    assert_means("dur", "1..1", "(or)");
    assert_means("dur", "1.5ns..3.5ns", "(range dur 2:3)");
    assert_means("size", "1KiB..", "(range size 1024:)");
    assert_means(
        "view", "io",
        "(list cat POSIX,STDIO,MPIIO,HDF5,h5,h5a,h5d,h5e,h5f,h5g,h5i,h5l,h5o,h5p,h5r,h5s,h5t,h5z)");
}

static void bad_flags_show_a_right_form(void **state)
{
    (void)state;
    assert_refused("ts", "10s", "10s..20s");
    assert_refused("ts", "1...2", "not a range");
    assert_refused("ts", "20s..10s", "ends before");
    assert_refused("dur", "5x..", "'5x' is not a time");
    assert_refused("rank", "3,", "0-15");
    assert_refused("rank", "9-2", "'9-2'");
    assert_refused("name", "", "empty");
    assert_refused("nmae", "x", "did you mean name?");
    assert_refused("view", "oi", "io, compute, dlio");
}

static void repeats_are_ored_and_narrowing_is_anded(void **state)
{
    pfw_selection *first = narrowed(NULL);

    (void)state;
    add(first, "name", "a");
    add(first, "pid", "1");
    add(first, "name", "b");
    add(first, "counters", NULL);

    pfw_selection *second = narrowed(first);

    add(second, "name", "c");
    assert_spelt(pfw_selection_expression(first),
                 "(and(or(list name a)(list name b))(range pid 1:1))");
    assert_spelt(pfw_selection_expression(second),
                 "(and(list name c)(or(list name a)(list name b))(range pid 1:1))");
    assert_true(pfw_selection_counters(second));
    pfw_selection_close(second);
    pfw_selection_close(first);
}

static void expressions_bind_as_documented(void **state)
{
    (void)state;
    assert_means("where", "not has(file) AND pid==1 or(tid!=2)",
                 "(or(and(not(has file))(range pid 1:1))(outside tid 2:2))");
    assert_means("where", "name in (a, 'b c')", "(or(order name 2 a)(order name 2 b c))");
    assert_means("where", "pid not in (1,2)", "(and(outside pid 1:1)(outside pid 2:2))");
    assert_means("where", "'args.a b.c' <= -1.5", "(order args.a b.c 3 -1.5)");
    assert_means("where", "file !~ \"\\.n\\\"\"", "(and(has file)(not(~ file \\.n\")))");
    assert_means("where", "name == and", "(order name 2 and)");
    assert_means("where", "args.a < args.b", "(fields 1(has args.a)(has args.b))");
    assert_means("where", "size in (1, 'args.a b')",
                 "(or(range size 1:1)(fields 2(has size)(has args.a b)))");
    assert_means("where", "args.a == size", "(order args.a 2 size)");
    assert_means("where", "args.n >= 1KiB", "(order args.n 6 1024)");
    assert_means("where", "args.n == 7B", "(or(order args.n 2 7B)(order args.n 2 7))");
}

static void bounds_between_integers_decide_alike(void **state)
{
    (void)state;
    assert_means("where", "size > 2", "(range size 3:)");
    assert_means("where", "size >= 2", "(range size 2:)");
    assert_means("where", "size < 2", "(range size :1)");
    assert_means("where", "size <= 2", "(range size :2)");
    assert_means("where", "size > 2.5", "(range size 3:)");
    assert_means("where", "size >= 2.5", "(range size 3:)");
    assert_means("where", "size < 2.5", "(range size :2)");
    assert_means("where", "size <= 2.5", "(range size :2)");
    assert_means("where", "size == 2.5", "(or)");
    assert_means("where", "size != 2.5", "(has size)");
}

static void errors_mark_the_bad_word(void **state)
{
    (void)state;
    assert_refused("where", "name == é and durr > 5",
                   "\n    name == é and durr > 5\n                  ^^^^");
    assert_refused("where", "dur >", "the expression ends\n    dur >\n         ^");
    assert_refused("where", "ts > 10s", "use start");
    assert_refused("where", "dur > 5 ms", "no space");
    assert_refused("where", "ret < 0", "as in args.ret");
    assert_refused("where", "name = a", "write ==");
    assert_refused("where", "pid == 1 && tid == 2", "write and");
    assert_refused("where", "5 < and", "a field or a value");
    assert_refused("where", "name == 'a", "no closing '");
    assert_refused("where", "(pid == 1", "or )");
    assert_refused("where", "dur ~ 5", "a regex is for text");
    assert_refused("where", "args.dur > 5ms", "no known unit");
    assert_refused("where", "kind == cal", "did you mean call?");
    assert_refused("where", "name ~ '(a'", "not an extended regex");
}

static void assert_repeat_refused(const char *piece, size_t times, const char *part)
{
    pfw_buffer text = {0};

    for (size_t i = 0; i < times; i++)
        pfw_buffer_add_text(&text, piece);
    assert_refused("where", pfw_buffer_string(&text), part);
    pfw_buffer_free(&text);
}

static void what_is_past_a_limit_is_refused(void **state)
{
    (void)state;
    assert_repeat_refused("(", 100000, "at most 64 deep");
    assert_repeat_refused("not ", 65, "at most 64 deep");
    assert_repeat_refused("pid==1 or ", 10001, "at most 10000 tests");
    assert_repeat_refused("name~a or ", 101, "at most 100 regexes");
    assert_repeat_refused(" ", 200000, "at most 128 KiB");
    assert_refused("where", "name ~ '((a{99}){99}){99}'", "too large");
    assert_refused("where", "name ~ 'a++++++++++++++++++++++++++++++++++'", "at most 32 deep");
    assert_refused("where", "name ~ '(a)\\1'", "back-reference");
    assert_means("where", "name ~ '^(p?read|[]*[:alpha:]{]{1,9})+.*$'",
                 "(~ name ^(p?read|[]*[:alpha:]{]{1,9})+.*$)");
}

static void views_are_ored_entries(void **state)
{
    const char *text = "{\"name\": \"n\", \"any\": [{\"pid\": [1, \"5-6\"], \"cat\": \"c\"},"
                       " {\"view\": {\"any\": [{\"where\": \"has(size)\"}]}}]}";
    pfw_builder builder = {0};
    pfw_view view;
    pfw_error error;

    (void)state;
    assert_int_equal(pfw_view_parse(&builder, pfw_bytes_of(text), &view, &error), PFW_OK);
    assert_spelt(view.test, "(or(and(list cat c)(or(range pid 1:1)(range pid 5:6)))(has size))");
    pfw_builder_free(&builder);
}

static void bad_views_say_where(void **state)
{
    static const char *const cases[][2] = {
        {"", "line 1 is not JSON"},
        {"{\"any\": [{}]}\n\nx", "line 3 is not JSON"},
        {"[]", "a view is an object"},
        {"{\"any\": []}", "needs a list"},
        {"{\"Any\": [{}]}", "did you mean any?"},
        {"{\"any\": [{}], \"any\": [{}]}", "twice"},
        {"{\"any\": [{}, {\"nam\": \"a\"}]}", "entry 2: unknown key 'nam'"},
        {"{\"any\": [{\"dur\": \"5ms\"}]}", "entry 1: dur: '5ms' is not a range"},
        {"{\"any\": [{\"pid\": 9007199254740993}]}", "below 2^53"},
        {"{\"any\": [{\"name\": null}]}", "expected a string"},
        {"{\"any\": [{\"name\": []}]}", "empty"},
        {"{\"any\": [{\"name\": \"a\\u0000b\"}]}", "NUL"},
        {"{\"any\": [{\"view\": \"other.json\"}]}", "unknown view"},
        {"{\"any\": [{\"counters\": true}, {}]}", "every entry"},
    };

    (void)state;
    for (size_t i = 0; i < PFW_COUNT_OF(cases); i++) {
        pfw_builder builder = {0};
        pfw_view view;
        pfw_error error;

        assert_int_equal(pfw_view_parse(&builder, pfw_bytes_of(cases[i][0]), &view, &error),
                         PFW_USAGE);
        assert_says(&error, cases[i][1]);
        pfw_builder_free(&builder);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_become_ranges_and_lists),
        cmocka_unit_test(bad_flags_show_a_right_form),
        cmocka_unit_test(repeats_are_ored_and_narrowing_is_anded),
        cmocka_unit_test(expressions_bind_as_documented),
        cmocka_unit_test(bounds_between_integers_decide_alike),
        cmocka_unit_test(errors_mark_the_bad_word),
        cmocka_unit_test(what_is_past_a_limit_is_refused),
        cmocka_unit_test(views_are_ored_entries),
        cmocka_unit_test(bad_views_say_where),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
