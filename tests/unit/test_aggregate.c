/* The aggregate operator against the naive way, on seeded events in every form of batch. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "../support/naive_aggregate.h"
#include "base/hash.h"
#include "base/number.h"
#include "exec/aggregate.h"
#include "sketch/percentile.h"

enum {
    WORD_COUNT = 3000,
    MOST_ROWS = 700,
    THREADS = 3,
};

typedef struct {
    uint64_t seed;
    event *events;
    size_t count;
    bool has_whole_microseconds;
    pfw_grouping grouping;
    pfw_run run;
    pfw_text_list lasting;
} scenario;

static const pfw_field fields[] = {{.id = PFW_FIELD_TS},
                                   {.id = PFW_FIELD_DUR},
                                   {.id = PFW_FIELD_TID},
                                   {.id = PFW_FIELD_FILE},
                                   {.id = PFW_FIELD_ARGUMENT}};

static pfw_plan_column columns[] = {
    {.name = "ts", .type = PFW_TYPE_TIMESTAMP, .field = &fields[TS]},
    {.name = "dur", .type = PFW_TYPE_DURATION, .field = &fields[DUR]},
    {.name = "tid", .type = PFW_TYPE_ID, .field = &fields[TID]},
    {.name = "file", .type = PFW_TYPE_TEXT, .field = &fields[FILE_NAME]},
    {.name = "args.x", .type = PFW_TYPE_ANY, .field = &fields[ARGUMENT]}};

#define CALL(function, column, percent)                                                            \
    {                                                                                              \
        "call", PFW_AGGREGATE_##function, column, PFW_NO_COLUMN,                                   \
            .percentile = (percent) * (PFW_HUNDRED_PERCENT / 100)                                  \
    }

static const pfw_aggregate_call calls[] = {
    CALL(COUNT, PFW_NO_COLUMN, 0),
    CALL(SUM, TS, 0),
    CALL(SUM, DUR, 0),
    CALL(MIN, DUR, 0),
    CALL(MAX, TS, 0),
    CALL(STDDEV, TID, 0),
    CALL(SUM, ARGUMENT, 0),
    CALL(MIN, ARGUMENT, 0),
    CALL(MAX, ARGUMENT, 0),
    CALL(STDDEV, ARGUMENT, 0),
    CALL(MAX, FILE_NAME, 0),
    CALL(DISTINCT, FILE_NAME, 0),
    CALL(DISTINCT, TS, 0),
    CALL(DISTINCT, ARGUMENT, 0),
    CALL(PERCENTILE, ARGUMENT, 30),
    CALL(PERCENTILE, DUR, 50),
    CALL(PERCENTILE, DUR, 99),
    CALL(PERCENTILE, TS, 10),
    {"approximate", PFW_AGGREGATE_PERCENTILE, DUR, PFW_NO_COLUMN,
     .percentile = PFW_HUNDRED_PERCENT / 2, .is_approximate = true},
    {"busy", PFW_AGGREGATE_BUSY, TS, .second_column = DUR},
};

static uint64_t draw(uint64_t *seed, uint64_t below)
{
    return pfw_hash_integer((int64_t)++ * seed, 1) % below;
}

/* Events */

/* Stretches of events differ in which columns are constant, missing, sparse or weighted. */
static void draw_event(uint64_t *seed, uint64_t style, uint64_t range, event *next)
{
    const event *last = next - 1;
    int64_t amount = (int64_t)draw(seed, range);

    next->cells[TS] = last->cells[TS] + ((int64_t)draw(seed, 12) - 2) * (style & 1 ? 1000 : 1);
    next->cells[DUR] = (int64_t)(draw(seed, 1 + draw(seed, 40)) * (style % 7 ? 1000 : 77777));
    next->cells[TID] = (amount - 3) * (style % 5 ? 1 : 1000003);
    next->cells[FILE_NAME] = PFW_FIRST_TEXT + amount % WORD_COUNT;
    next->cells[ARGUMENT] = (amount - 5) * (style & 2 ? 1000 : 10);
    if (style % 11 == 0 && draw(seed, 2))
        next->cells[ARGUMENT] = PFW_FIRST_TEXT + (int64_t)draw(seed, 9);
    if (style % 13 == 0)
        next->cells[DUR + draw(seed, COLUMN_COUNT - DUR)] = PFW_MISSING;
    for (size_t column = DUR; column < COLUMN_COUNT; column++) {
        if ((style >> 4 * column) % 4 == 0)
            next->cells[column] = last->cells[column];
    }
    next->weight = style % 17 ? 1 : 1 + (draw(seed, 3) << draw(seed, 34));
}

static void draw_events(scenario *self, uint64_t range)
{
    uint64_t style = 0;

    self->events = calloc(self->count + 1, sizeof *self->events);
    assert_non_null(self->events);
    self->events[0] = (event){
        {draw(&self->seed, 2) ? INT64_C(1000) << 50 : -50000, [FILE_NAME] = PFW_MISSING}, 1};
    for (size_t at = 1; at < self->count; at++) {
        style = at % 1000 == 1 ? draw(&self->seed, UINT32_MAX) : style;
        draw_event(&self->seed, style, range, &self->events[at]);
        for (size_t column = TS; self->has_whole_microseconds && column <= DUR; column++) {
            pfw_cell *cell = &self->events[at].cells[column];

            *cell -= pfw_cell_is_integer(*cell) ? *cell % 1000 : 0;
        }
    }
}

/* Batches */

typedef struct {
    pfw_batch batch;
    pfw_vector vectors[COLUMN_COUNT];
    pfw_cell cells[COLUMN_COUNT][MOST_ROWS];
    uint64_t weights[MOST_ROWS];
} test_batch;

static pfw_status get_vector(pfw_batch *batch, size_t column, pfw_vector *vector, pfw_error *error)
{
    (void)error;
    *vector = ((test_batch *)batch)->vectors[column];
    return PFW_OK;
}

/* A list that is not lasting numbers the words from a place that its identity gives. */
static pfw_status fetch_words(const pfw_text_list *list, const pfw_cell *cells, size_t count,
                              pfw_bytes *texts, pfw_arena *storage, pfw_error *error)
{
    (void)error;
    for (size_t at = 0; at < count; at++) {
        char word[8];

        if (!pfw_cell_is_text(cells[at]))
            continue;
        snprintf(word, sizeof word, "w%05d",
                 (int)((pfw_text_number(cells[at]) + list->identity) % WORD_COUNT));
        texts[at] = pfw_bytes_of(pfw_arena_copy(storage, pfw_bytes_of(word)));
    }
    return PFW_OK;
}

/* The argument gets any scale that holds it, or else has its numbers as texts of a pool. */
static void encode_argument(scenario *self, pfw_vector *vector, pfw_cell *cells, size_t count,
                            const pfw_text_list *pool)
{
    bool is_whole = true;
    bool uses_pool = draw(&self->seed, 40) == 0;
    int64_t factor = 1;
    pfw_buffer text = {0};

    for (size_t row = 0; row < count; row++)
        is_whole &= !pfw_cell_is_integer(cells[row]) || cells[row] % 1000 == 0;
    vector->scale = is_whole ? 0 : ARGUMENT_SCALE + (int)draw(&self->seed, 5) / 4 * 2;
    factor = vector->scale > ARGUMENT_SCALE ? 100 : 1;
    vector->texts = uses_pool ? pool : vector->texts;

    for (size_t row = 0; row < count; row++) {
        if (uses_pool && cells[row] != PFW_MISSING && (row % 2 || pfw_cell_is_text(cells[row]))) {
            text.length = 0;
            write_cell(&text, ARGUMENT, cells[row]);
            cells[row] = pfw_texts_add(self->run.texts, pfw_buffer_bytes(&text));
        } else if (pfw_cell_is_integer(cells[row])) {
            cells[row] = is_whole ? cells[row] / 1000 : cells[row] * factor;
        }
    }
    pfw_buffer_free(&text);
}

static void describe(pfw_vector *vector, pfw_cell *cells, size_t count, bool is_tight)
{
    uint64_t rotation = vector->texts->identity;
    pfw_vector tight = *vector;

    tight.is_constant = true;
    tight.kinds = 0;
    tight.numbers = PFW_NO_BOUNDS;
    for (size_t row = 0; row < count; row++) {
        if (pfw_cell_is_text(cells[row]) && rotation)
            cells[row] =
                PFW_FIRST_TEXT +
                (int64_t)((pfw_text_number(cells[row]) + WORD_COUNT - rotation) % WORD_COUNT);
        tight.is_constant &= cells[row] == cells[0];
        if (pfw_cell_is_integer(cells[row])) {
            tight.kinds |= PFW_CELLS_NUMBERS;
            tight.numbers.least = PFW_MIN(tight.numbers.least, cells[row]);
            tight.numbers.most = PFW_MAX(tight.numbers.most, cells[row]);
        } else {
            tight.kinds |= cells[row] == PFW_MISSING ? PFW_CELLS_MISSING : PFW_CELLS_TEXTS;
        }
    }
    *vector = is_tight ? tight : *vector;
}

static void push_events(scenario *self, pfw_operator *into, const event *events, size_t count)
{
    static const pfw_batch_methods methods = {.vector = get_vector};
    static test_batch next;
    pfw_text_list words = {fetch_words, .count = WORD_COUNT, .identity = draw(&self->seed, 4)};
    pfw_text_list pool = pfw_text_list_of_pool(self->run.texts, false);
    pfw_task task = {.worker = (unsigned)draw(&self->seed, into->execution->threads)};
    pfw_arena scratch = {0};
    pfw_error error;

    next.batch = (pfw_batch){&methods, count, .pool = self->run.texts, .scratch = &scratch};
    for (size_t row = 0; row < count; row++) {
        next.weights[row] = events[row].weight;
        next.batch.weights = events[row].weight > 1 ? next.weights : next.batch.weights;
    }
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        pfw_vector *vector = &next.vectors[column];

        for (size_t row = 0; row < count; row++)
            next.cells[column][row] = events[row].cells[column];
        *vector =
            pfw_vector_of(next.cells[column],
                          column == FILE_NAME && self->lasting.fetch ? &self->lasting : &words);
        if (column == ARGUMENT)
            encode_argument(self, vector, next.cells[column], count, &pool);
        describe(vector, next.cells[column], count, draw(&self->seed, 8));
    }
    assert_int_equal(into->methods->push(into, &task, &next.batch, &error), PFW_OK);
    pfw_arena_free(&scratch);
}

/* The operator's answer */

typedef struct {
    pfw_operator base;
    pfw_schema input;
    row_list rows[THREADS];
} collector;

static void write_result(pfw_buffer *out, pfw_type type, const pfw_vector *vector, pfw_cell cell,
                         pfw_arena *scratch)
{
    pfw_bytes text;
    pfw_error error;

    if (cell != PFW_MISSING && pfw_type_is_real(type))
        pfw_buffer_format(out, "%.7g", pfw_cell_real(cell));
    else if (pfw_cell_is_integer(cell))
        pfw_decimal_write(out, pfw_decimal_scaled(cell, vector->scale));
    else if (cell != PFW_MISSING &&
             vector->texts->fetch(vector->texts, &cell, 1, &text, scratch, &error) == PFW_OK)
        pfw_buffer_add(out, text);
    pfw_buffer_add_byte(out, ',');
}

static pfw_status collect(pfw_operator *base, const pfw_task *task, pfw_batch *batch,
                          pfw_error *error)
{
    collector *self = (collector *)base;

    for (size_t row = 0; row < batch->count; row++) {
        pfw_buffer line = {0};

        for (size_t column = 0; column < self->input.count; column++) {
            pfw_vector vector;

            if (pfw_batch_vector(batch, column, &vector, error) == PFW_OK)
                write_result(&line, self->input.items[column].type, &vector,
                             pfw_vector_cell(&vector, row), batch->scratch);
        }
        end_row(&self->rows[task->worker], &line);
    }
    return PFW_OK;
}

static pfw_status load_piece(void *context, pfw_bytes piece, pfw_error *error)
{
    pfw_operator *into = context;

    assert_in_range(piece.length, 1, 4 << 20);
    return into->methods->load(into, piece, error);
}

static row_list aggregate(scenario *self, uint64_t memory_bytes, bool has_peer)
{
    size_t operator_count = has_peer ? 2 : 1;
    static const pfw_operator_methods methods = {.push = collect};
    pfw_query_stats stats = {0};
    pfw_execution execution = {.run = &self->run,
                               .threads = 1 + (unsigned)draw(&self->seed, THREADS),
                               .memory_bytes = memory_bytes,
                               .stats = &stats};
    collector sink = {.base = {.methods = &methods, .execution = &execution}};
    pfw_operator *operators[2];
    pfw_error error;

    for (size_t at = 0; at < operator_count; at++)
        assert_int_equal(pfw_aggregate_open(&execution, (pfw_schema){columns, COLUMN_COUNT},
                                            &self->grouping, &operators[at], &error),
                         PFW_OK);
    sink.input = operators[0]->output;
    operators[0]->next = &sink.base;
    for (size_t first = 0, count; first < self->count; first += count) {
        count = 1 + draw(&self->seed, PFW_MIN(self->count - first, MOST_ROWS));
        push_events(self, operators[draw(&self->seed, operator_count)], self->events + first,
                    count);
    }
    if (has_peer)
        assert_int_equal(
            operators[1]->methods->save(operators[1], load_piece, operators[0], &error), PFW_OK);
    assert_int_equal(operators[0]->methods->finish(operators[0], &error), PFW_OK);

    for (size_t at = 0; at < operator_count; at++)
        operators[at]->methods->close(operators[at]);
    for (size_t worker = 1; worker < THREADS; worker++) {
        for (size_t at = 0; at < sink.rows[worker].count; at++)
            assert_true(PFW_PUSH(sink.rows[0], sink.rows[worker].items[at]));
        free((void *)sink.rows[worker].items);
    }
    assert_int_equal(stats.groups, sink.rows[0].count);
    return sink.rows[0];
}

static int compare_rows(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void free_rows(row_list rows)
{
    for (size_t at = 0; at < rows.count; at++)
        free(rows.items[at]);
    free((void *)rows.items);
}

static void check(scenario *self, uint64_t range, uint64_t small_memory_bytes)
{
    self->run.texts = pfw_texts_open();
    if (draw(&self->seed, 2))
        self->lasting = (pfw_text_list){fetch_words, .count = WORD_COUNT, .is_lasting = true,
                                        .is_sorted = draw(&self->seed, 2)};
    draw_events(self, range);

    row_list answers[] = {aggregate(self, UINT32_MAX, false),
                          aggregate(self, UINT32_MAX, true),
                          aggregate(self, small_memory_bytes, draw(&self->seed, 2)),
                          {0}};
    row_list *expected = &answers[PFW_COUNT_OF(answers) - 1];

    *expected = aggregate_naively(&self->grouping, self->events, self->count);
    for (row_list *rows = expected + 1; rows-- > answers;) {
        assert_int_equal(rows->count, expected->count);
        if (rows->count)
            qsort((void *)rows->items, rows->count, sizeof *rows->items, compare_rows);
        for (size_t at = 0; at < rows->count; at++)
            assert_string_equal(rows->items[at], expected->items[at]);
    }
    for (size_t at = 0; at < PFW_COUNT_OF(answers); at++)
        free_rows(answers[at]);
    free(self->events);
    pfw_texts_close(self->run.texts);
}

static const pfw_group_key keys[] = {{TID, 0, PFW_NO_COLUMN},       {TS, 100000, PFW_NO_COLUMN},
                                     {FILE_NAME, 0, PFW_NO_COLUMN}, {ARGUMENT, 0, PFW_NO_COLUMN},
                                     {TS, 7, PFW_NO_COLUMN},        {TS, 0, PFW_NO_COLUMN},
                                     {TID, 0, PFW_NO_COLUMN}};

static void test_every_aggregate_by_every_key(void **state)
{
    static const uint64_t ranges[] = {4, 300, 100000};
    uint64_t round = 0;

    (void)state;
    for (size_t width = 0; width <= 3; width++) {
        for (size_t first = 0; first + width < PFW_COUNT_OF(keys); first++) {
            round++;

            scenario next = {
                .seed = round << 32,
                .count = width ? 6000 : 4000 * first,
                .has_whole_microseconds = round % 4 == 0,
                .grouping = {keys + first, width, calls, .call_count = PFW_COUNT_OF(calls)}};

            /* The last call, busy, would add the buckets that events cover: test_over_time.py. */
            for (size_t key = first; key < first + width; key++)
                if (keys[key].column == TS && keys[key].bucket_ns)
                    next.grouping.call_count = PFW_COUNT_OF(calls) - 1;
            check(&next, ranges[round % PFW_COUNT_OF(ranges)], round % 2 ? 1 : 1 << 20);
        }
    }
}

static void test_a_few_groups_of_many_values(void **state)
{
    scenario few = {
        .seed = 1, .count = 60000, .grouping = {keys, 1, calls, .call_count = PFW_COUNT_OF(calls)}};

    (void)state;
    check(&few, 2, 1 << 18);
}

static void test_keys_that_hardly_repeat(void **state)
{
    scenario many = {.seed = 2, .count = 400000, .grouping = {keys + 5, 2, calls, .call_count = 1}};

    (void)state;
    check(&many, 1000, 1 << 18);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_aggregate_by_every_key),
        cmocka_unit_test(test_a_few_groups_of_many_values),
        cmocka_unit_test(test_keys_that_hardly_repeat),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
