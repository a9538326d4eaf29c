#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "expr/expression_wire.h"
#include "expr/parse.h"
#include "expr/text_array.h"
#include "expr/value.h"
#include "write/cell.h"

#define NONE PFW_MISSING
#define TEXT(number) (PFW_FIRST_TEXT + (number))
#define BYTES(text)                                                                                \
    {                                                                                              \
        (text), sizeof(text) - 1                                                                   \
    }

enum {
    ROWS = 4
};

static const pfw_bytes TEXTS[] = {
    BYTES("/data/train/A/img_01.NPZ"), BYTES("/x"),   BYTES("a//b/.rc"), BYTES("word"),
    BYTES("18446744073709551616"),     BYTES("0x10"),
};

static const struct {
    const char *name;
    pfw_type type;
    int scale;
    pfw_cell cells[ROWS];
} COLUMNS[] = {
    {"dur", PFW_TYPE_DURATION, 0, {2000, 1500, 0, NONE}},
    {"size", PFW_TYPE_BYTES, 0, {4096, 3, 7, NONE}},
    {"ts", PFW_TYPE_TIMESTAMP, 0, {INT64_C(1700000000000000001), 0, 1, 2}},
    {"pid", PFW_TYPE_ID, 0, {-7, 7, INT64_MAX, 0}},
    {"file", PFW_TYPE_TEXT, 0, {TEXT(0), TEXT(1), TEXT(2), NONE}},
    {"args.x", PFW_TYPE_ANY, 2, {10, -250, TEXT(3), NONE}},
    {"args.n", PFW_TYPE_ANY, 0, {16, TEXT(4), TEXT(5), NONE}},
    {"args.train/loss", PFW_TYPE_ANY, 0, {1, 2, 3, 4}},
    {"args.a b", PFW_TYPE_ANY, 0, {5, 6, 7, 8}},
    {"sum_size", PFW_TYPE_BYTES, 0, {TEXT(4), 1, 2, NONE}},
};

static pfw_status find_place(const void *context, const char *name, size_t *column, pfw_type *type,
                             pfw_error *error)
{
    (void)context;
    for (*column = 0; *column < PFW_COUNT_OF(COLUMNS); ++*column) {
        *type = COLUMNS[*column].type;
        if (strcmp(COLUMNS[*column].name, name) == 0)
            return PFW_OK;
    }
    return pfw_fail(error, PFW_USAGE, "unknown column '%s'", name);
}

static pfw_status find_column(void *context, pfw_bytes name, pfw_field *column, pfw_error *error)
{
    const char *copy = pfw_arena_copy(&((pfw_builder *)context)->storage, name);
    pfw_type type;
    size_t place;

    PFW_TRY(find_place(NULL, copy, &place, &type, error));
    *column = pfw_field_made(copy, type);
    return PFW_OK;
}

static bool is_sum(pfw_bytes function)
{
    return pfw_bytes_is(function, "sum");
}

static pfw_status find_sum(void *context, const pfw_typed_aggregate *sum, pfw_field *column,
                           pfw_error *error)
{
    assert_string_equal(sum->operand->field.name, "size");
    return find_column(context, PFW_LITERAL("sum_size"), column, error);
}

static pfw_status load(pfw_batch *batch, size_t column, pfw_vector *vector, pfw_error *error)
{
    pfw_text_array *texts;

    (void)error;
    assert_non_null(PFW_BATCH_ROOM(batch, texts, 1));
    *texts = pfw_text_array_of(TEXTS, PFW_COUNT_OF(TEXTS));
    *vector = pfw_vector_measured(COLUMNS[column].cells, ROWS, &texts->list);
    vector->scale = COLUMNS[column].scale;
    return PFW_OK;
}

static pfw_status parse(pfw_builder *builder, const char *text, pfw_list_kind kind,
                        pfw_value_list *list, pfw_error *error)
{
    const pfw_scope of_rows = {find_column, is_sum, .context = builder};
    const pfw_scope of_groups = {find_column, is_sum, find_sum, &of_rows, .context = builder};

    return pfw_parse_list(builder, text, kind, &of_groups, list, error);
}

/* As JSON has them. */
static void write_rows(pfw_buffer *out, const pfw_vector *vector, pfw_type type)
{
    pfw_texts *pool = pfw_texts_open();
    pfw_cell cells[ROWS];
    pfw_error error;

    assert_int_equal(pfw_vector_intern(vector, ROWS, pool, cells, &error), PFW_OK);
    for (size_t row = 0; row < ROWS; row++) {
        pfw_buffer_add_text(out, row ? " " : "");
        pfw_render_json_value(out, pool, type, cells[row]);
    }
    pfw_texts_close(pool);
}

/* Evaluates a copy that has come over the wire. */
static void assert_gives(const char *text, pfw_type type, const char *expected)
{
    static const pfw_batch_methods methods = {.vector = load};
    pfw_builder builder = {0};
    pfw_batch batch = {&methods, ROWS, .scratch = &builder.storage};
    pfw_buffer sent = {0};
    pfw_buffer rows = {0};
    pfw_value_list list;
    pfw_vector vector;
    pfw_value value;
    pfw_error error;

    if (parse(&builder, text, PFW_LIST_OF_COLUMNS, &list, &error) != PFW_OK)
        fail_msg("%s", error.message);
    pfw_expression_put(&sent, list.items->value);

    pfw_wire wire = pfw_wire_over(pfw_buffer_bytes(&sent));

    assert_int_equal(pfw_value_bind(&value, pfw_expression_get(&wire, &builder),
                                    &(pfw_column_finder){find_place, NULL}, &builder.storage,
                                    &error),
                     PFW_OK);
    assert_int_equal(pfw_value_evaluate(&value, &batch, &vector, &error), PFW_OK);
    write_rows(&rows, &vector, value.type);
    if (value.type != type || list.items->value->field.type != type ||
        strcmp(pfw_buffer_string(&rows), expected) != 0)
        fail_msg("%s gives type %d: %s", text, value.type, pfw_buffer_string(&rows));

    pfw_value_release(&value);
    pfw_buffer_free(&sent);
    pfw_buffer_free(&rows);
    pfw_builder_free(&builder);
}

static void assert_refused(const char *text, const char *part)
{
    pfw_builder builder = {0};
    pfw_value_list list;
    pfw_error error;

    assert_int_equal(parse(&builder, text, PFW_LIST_OF_COLUMNS, &list, &error), PFW_USAGE);
    if (!strstr(error.message, part))
        fail_msg("no '%s' in: %s", part, error.message);
    pfw_builder_free(&builder);
}

static void integers_stay_exact(void **state)
{
    (void)state;
    assert_gives("pid + 1", PFW_TYPE_COUNT, "-6 8 9223372036854775808 1");
    assert_gives("-pid*pid", PFW_TYPE_COUNT, "-49 -49 null 0");
    assert_gives("pid * 4 - 1", PFW_TYPE_COUNT, "-29 27 36893488147419103227 -1");
    assert_gives("pid % 4", PFW_TYPE_COUNT, "-3 3 3 0");
    assert_gives("15 % pid", PFW_TYPE_COUNT, "1 1 15 null");
    assert_gives("abs(pid)", PFW_TYPE_COUNT, "7 7 9223372036854775807 0");
    assert_gives("sum:size+1", PFW_TYPE_BYTES, "18446744073709551617 2 3 null");
    assert_gives("sum(size) > 1", PFW_TYPE_BOOLEAN, "true false true null");
    assert_gives("1 + 2 * 3 - -4", PFW_TYPE_COUNT, "11 11 11 11");
    assert_gives("1 / 0", PFW_TYPE_REAL, "null null null null");
}

static void arguments_are_decimals_or_words(void **state)
{
    (void)state;
    assert_gives("args.x + 0.2", PFW_TYPE_ANY, "0.3 -2.3 null null");
    assert_gives("args.x*args.n", PFW_TYPE_ANY, "1.6 -46116860184273879040 null null");
    assert_gives("args.x / 2", PFW_TYPE_REAL, "0.05 -1.25 null null");
    assert_gives("floor(args.x)", PFW_TYPE_ANY, "0 -3 null null");
    assert_gives("round(args.x)", PFW_TYPE_ANY, "0 -3 null null");
    assert_gives("round(args.x * 0.55, 2)", PFW_TYPE_ANY, "0.06 -1.38 null null");
    assert_gives("args.x % 1", PFW_TYPE_ANY, "0.1 -0.5 null null");
    assert_gives("args.n * 1e36 * 1e36 + 1", PFW_TYPE_ANY, "16e72 1844674407370955e76 null null");
    assert_gives("args.x != args.n", PFW_TYPE_BOOLEAN, "true true true null");
    assert_gives("args.x < args.n", PFW_TYPE_BOOLEAN, "true true false null");
    assert_gives("args.x != (size / 2)", PFW_TYPE_BOOLEAN, "true true true null");
    assert_gives("args.n == 0x10", PFW_TYPE_BOOLEAN, "true false true null");
    assert_gives("args.x == word", PFW_TYPE_BOOLEAN, "false false true null");
}

static void units_follow_the_arithmetic(void **state)
{
    (void)state;
    assert_gives("size / dur", PFW_TYPE_BANDWIDTH, "2048000000 2000000 null null");
    assert_gives("size/dur >= 2MB/s", PFW_TYPE_BOOLEAN, "true true null null");
    assert_gives("3 / dur", PFW_TYPE_FREQUENCY, "1500000 2000000 null null");
    assert_gives("2k/s * dur", PFW_TYPE_REAL, "0.004 0.003 0 null");
    assert_gives("size / 1GB/s", PFW_TYPE_DURATION, "4.096 0.003 0.007 null");
    assert_gives("1GB/s * dur", PFW_TYPE_REAL_BYTES, "2000 1500 0 null");
    assert_gives("dur / 1ms", PFW_TYPE_REAL, "0.002 0.0015 0 null");
    assert_gives("dur / size", PFW_TYPE_REAL, "0.00048828125 0.5 0 null");
    assert_gives("dur / 7", PFW_TYPE_DURATION, "0.286 0.214 0 null");
    assert_gives("dur * 0.001", PFW_TYPE_DURATION, "0.002 0.002 0 null");
    assert_gives("dur + 5", PFW_TYPE_DURATION, "7 6.5 5 null");
    assert_gives("dur - args.x", PFW_TYPE_DURATION, "1.9 4 null null");
    assert_gives("round(dur)", PFW_TYPE_DURATION, "2 2 0 null");
    assert_gives("ts + dur", PFW_TYPE_TIMESTAMP, "1700000000000002.001 1.5 0.001 null");
    assert_gives("ts - ts", PFW_TYPE_DURATION, "0 0 0 0");
    assert_gives("size % 2k", PFW_TYPE_BYTES, "0 3 7 null");
    assert_gives("size / 2", PFW_TYPE_REAL_BYTES, "2048 1.5 3.5 null");
    assert_gives("round(size / 2)", PFW_TYPE_BYTES, "2048 2 4 null");
    assert_gives("size / 2 % 1", PFW_TYPE_REAL_BYTES, "0 0.5 0.5 null");
    assert_gives("floor(log2(size))", PFW_TYPE_COUNT, "12 1 2 null");
    assert_gives("round(log2(pid), 9)", PFW_TYPE_REAL, "null 2.807354922 63 null");
    assert_gives("dur < size", PFW_TYPE_BOOLEAN, "true true true null");
}

static void choices_mix_their_operands(void **state)
{
    (void)state;
    assert_gives("if(size > 4, 'big', 'small')", PFW_TYPE_TEXT,
                 "\"big\" \"small\" \"big\" \"small\"");
    assert_gives("if(not size > 4 or pid in (-7, 1), dur)", PFW_TYPE_DURATION, "2 1.5 null null");
    assert_gives("coalesce(dur, 9)", PFW_TYPE_DURATION, "2 1.5 0 9");
    assert_gives("coalesce(args.x, 0.125)", PFW_TYPE_ANY, "0.1 -2.5 \"word\" 0.125");
    assert_gives("if(pid > 0, file, pid)", PFW_TYPE_ANY, "-7 \"/x\" \"a//b/.rc\" 0");
    assert_gives("(size > 4) + has(dur)", PFW_TYPE_COUNT, "2 1 2 null");
}

static void paths_come_apart(void **state)
{
    (void)state;
    assert_gives("dir", PFW_TYPE_TEXT, "\"/data/train/A\" \"/\" \"a//b\" null");
    assert_gives("dir(file, 1)", PFW_TYPE_TEXT, "\"/data\" \"/\" \"a\" null");
    assert_gives("dir(base(file), 2)", PFW_TYPE_TEXT, "\".\" \".\" \".\" null");
    assert_gives("lower(lower(base(file)))", PFW_TYPE_TEXT, "\"img_01.npz\" \"x\" \".rc\" null");
    assert_gives("ext", PFW_TYPE_TEXT, "\"NPZ\" null null null");
    assert_gives("match(file, '_([0-9]+)|x')", PFW_TYPE_TEXT, "\"01\" null null null");
    assert_gives("match(args.x, '[.r].')", PFW_TYPE_TEXT, "\".1\" \".5\" \"rd\" null");
    assert_gives("file !~ ^/", PFW_TYPE_BOOLEAN, "false false true null");
    assert_gives("file == /x", PFW_TYPE_BOOLEAN, "false true false null");
    assert_gives("dir < base(file)", PFW_TYPE_BOOLEAN, "true true false null");
}

static void keys_keep_their_signs(void **state)
{
    (void)state;
    assert_gives("args.train/loss", PFW_TYPE_ANY, "1 2 3 4");
    assert_gives("args.train/loss*2+1e+1", PFW_TYPE_ANY, "12 14 16 18");
    assert_gives("args.a b", PFW_TYPE_ANY, "5 6 7 8");
    assert_gives("x = 'args.a b' - args.train/loss", PFW_TYPE_ANY, "4 4 4 4");
    assert_gives("args.train/loss*'args.a b'", PFW_TYPE_ANY, "5 12 21 32");
    assert_refused("args.x-1", "'args.x-1'");
    assert_refused("args.x/step", "'args.x/step'");
    assert_refused("args.x% > 1", "'args.x%'");
}

static void lists_are_split_and_named(void **state)
{
    pfw_builder builder = {0};
    pfw_value_list list;
    pfw_error error;

    (void)state;
    assert_int_equal(parse(&builder, "bw=size/dur, dir(file, 2) ,'args.a b',t='a,b',pid==1",
                           PFW_LIST_OF_COLUMNS, &list, &error),
                     PFW_OK);
    assert_int_equal(list.count, 5);
    for (size_t at = 0; at < list.count; at++)
        assert_string_equal(list.items[at].name, ((const char *[]){"bw", "dir(file, 2)", "args.a b",
                                                                   "t", "pid==1"})[at]);

    assert_int_equal(parse(&builder, "-file,+dur", PFW_LIST_OF_SORT_KEYS, &list, &error), PFW_OK);
    assert_true(list.items[0].is_descending && !list.items[1].is_descending);
    assert_string_equal(list.items[0].name, "file");
    pfw_builder_free(&builder);
}

static void assert_repeat_refused(const char *piece, size_t times, const char *part)
{
    pfw_buffer text = {0};

    for (size_t i = 0; i < times; i++)
        pfw_buffer_add_text(&text, piece);
    assert_refused(pfw_buffer_string(&text), part);
    pfw_buffer_free(&text);
}

static void errors_mark_the_bad_word(void **state)
{
    (void)state;
    assert_refused("pid,dur + size", "do not go together; a right form is dur + 5ms\n"
                                     "    pid,dur + size\n            ^");
    assert_refused("file * 2", "needs numbers");
    assert_refused("flor(dur)", "did you mean floor?");
    assert_refused("dir(file, 0)", "a right form is dir(file, 2)");
    assert_refused("match(file)", "expected a comma");
    assert_refused("if(dur, 1, 2)", "starts with a test");
    assert_refused("if(dur > 1, slow, 2)", "a text needs quotes");
    assert_refused("1 < dur < 2", "join comparisons by and");
    assert_refused("lower(dur)", "needs a text");
    assert_refused("dur -1", "spaces around");
    assert_refused("dur > ''", "'' is not a number");
    assert_refused("dur * 2x", "'2x' is not a number");
    assert_refused("size / dur > 5ms", "a rate and a time");
    assert_refused("ts + dur > 5s", "use start");
    assert_refused("dur,,size", "expected a field or a value");
    assert_refused("sum(sum(size))", "not of each row");
    assert_refused("args.x +", "the expression ends");
    assert_repeat_refused("abs(", 65, "at most 64 deep");
    assert_repeat_refused("-", 65, "at most 64 deep");
    assert_repeat_refused("pid+", 258, "at most 256 operations");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_stay_exact),
        cmocka_unit_test(arguments_are_decimals_or_words),
        cmocka_unit_test(units_follow_the_arithmetic),
        cmocka_unit_test(choices_mix_their_operands),
        cmocka_unit_test(paths_come_apart),
        cmocka_unit_test(keys_keep_their_signs),
        cmocka_unit_test(lists_are_split_and_named),
        cmocka_unit_test(errors_mark_the_bad_word),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
