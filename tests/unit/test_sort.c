/* The sort operator against a naive oracle, on seeded batches of every kind of vector. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "base/hash.h"
#include "base/number.h"
#include "exec/sort.h"

enum {
    TIME,
    FEW,
    WIDE,
    NAME,     /* texts of the run's pool */
    PATH,     /* of a sorted lasting list */
    WORD,     /* of a list for each batch */
    ARGUMENT, /* numbers at a scale for each batch, and texts */
    REAL,
    COLUMNS,
    MOST_BATCH_ROWS = 700,
    MOST_THREADS = 3,
    MOST_PEERS = 3,
    TEXT_BYTES = 64,
    PATH_COUNT = 5000,
    OUTPUT_ROWS = 4096,
};

static const pfw_type TYPES[COLUMNS] = {PFW_TYPE_TIMESTAMP, PFW_TYPE_COUNT, PFW_TYPE_ID,
                                        PFW_TYPE_TEXT,      PFW_TYPE_TEXT,  PFW_TYPE_TEXT,
                                        PFW_TYPE_ANY,       PFW_TYPE_REAL};

typedef struct {
    enum {
        IS_NUMBER,
        IS_TEXT,
        IS_MISSING
    } kind;
    pfw_decimal number; /* of a real, eight times it */
    pfw_bytes text;
} value;

typedef struct {
    value values[COLUMNS];
    uint64_t address;
} row;

typedef struct {
    uint64_t seed;
    pfw_run run;
    pfw_text_list names;
    bool has_bounds;
    pfw_sorting sorting;
    pfw_order_key keys[3];
    PFW_ARRAY(row) rows;
    PFW_ARRAY(size_t) starts; /* of each batch, and the end of the last */
    pfw_arena storage;
    pfw_operator *fed;
    size_t first_batch;
    row *expected;
    _Atomic size_t wrong_count;
    size_t checked_count;
} trial;

typedef struct {
    pfw_text_list list;
    pfw_bytes items[MOST_BATCH_ROWS];
} own_list;

typedef struct {
    pfw_batch batch;
    trial *owner;
    const row *rows[MOST_BATCH_ROWS];
} test_batch;

typedef struct {
    pfw_operator base;
    trial *owner;
} checker;

static uint64_t below(trial *self, uint64_t limit)
{
    return pfw_hash_integer((int64_t)self->seed++, 0) % limit;
}

static value number_of(pfw_wide integer, int scale)
{
    value result = {IS_NUMBER, .number = pfw_decimal_of(integer)};

    result.number.exponent -= integer ? scale : 0;
    return result;
}

static pfw_bytes format_text(pfw_arena *storage, const char *prefix, int width, uint64_t number)
{
    char *text = pfw_arena_room(storage, TEXT_BYTES, 1);

    return (pfw_bytes){text,
                       (size_t)snprintf(text, TEXT_BYTES, "%s%0*" PRIu64, prefix, width, number)};
}

static value text_of(trial *self, const char *prefix, int width, uint64_t limit)
{
    return (value){IS_TEXT, .text = format_text(&self->storage, prefix, width, below(self, limit))};
}

static value make_argument(trial *self, uint64_t variety)
{
    switch (below(self, variety + 1)) {
    case 0:
        return number_of((int64_t)below(self, 100) - 50, 0);
    case 1:
        return number_of((int64_t)below(self, 2000) - 1000, (int)below(self, 4));
    case 2:
        return text_of(self, "t", 1, 30);
    default:
        return number_of(((pfw_wide)below(self, 40) << 59) + self->rows.count % 3, 0);
    }
}

static value make_value(trial *self, size_t column, uint64_t variety)
{
    static const char *const prefixes[] = {"", "a", "a/long/shared/prefix/", "\xff"};

    if (variety > 1 && !below(self, 9))
        return (value){.kind = IS_MISSING};
    switch (column) {
    case TIME:
        return number_of((self->rows.count + below(self, variety % 2 ? 3 : 100000)) * 1000 + 7, 0);
    case FEW:
    case REAL:
        return number_of((int64_t)below(self, 5) - 2, 0);
    case WIDE:
        return number_of(below(self, 2) ? INT64_MAX - (int64_t)below(self, 99)
                                        : PFW_LEAST_INTEGER + (int64_t)below(self, INT64_MAX),
                         0);
    case NAME:
        return text_of(self, "", 1, 12);
    case PATH:
        return text_of(self, "/p", 6, PATH_COUNT);
    case WORD:
        return text_of(self, prefixes[below(self, 4)], (int)below(self, 12), 1 << 4 * variety);
    default:
        return make_argument(self, variety);
    }
}

static void make_rows(trial *self, size_t wanted)
{
    uint64_t variety = below(self, 4);

    while (PFW_PUSH(self->starts, self->rows.count) && self->rows.count < wanted) {
        size_t count = below(self, PFW_MIN(wanted + 1, MOST_BATCH_ROWS));
        uint64_t constants = below(self, 256);
        row next = {0};

        constants &= below(self, 256);
        for (size_t at = 0; at < count; at++) {
            for (size_t column = 0; column < COLUMNS; column++) {
                if (!at || !(constants >> column & 1))
                    next.values[column] = make_value(self, column, variety);
            }
            next.address = 3 * self->rows.count;
            assert_true(PFW_PUSH(self->rows, next));
        }
    }
}

static int compare_values(const value *a, const value *b, bool is_descending)
{
    int order = PFW_COMPARE(a->kind, b->kind);

    if (a->kind == IS_MISSING || b->kind == IS_MISSING)
        return order;
    if (!order)
        order = a->kind == IS_TEXT ? pfw_bytes_compare(a->text, b->text)
                                   : pfw_decimal_compare(a->number, b->number);
    return is_descending ? -order : order;
}

static int compare_rows(const void *first, const void *second, void *context)
{
    const pfw_sorting *sorting = context;
    const row *a = first;
    const row *b = second;
    int order = 0;

    for (size_t at = 0; !order && at < sorting->key_count; at++) {
        pfw_order_key key = sorting->keys[at];

        order = compare_values(&a->values[key.column], &b->values[key.column], key.is_descending);
    }
    for (size_t at = 0; !order && !sorting->is_of_events && at < COLUMNS; at++)
        order = compare_values(&a->values[at], &b->values[at], false);
    return order ? order : PFW_COMPARE(a->address, b->address);
}

static pfw_status fetch_text(const pfw_text_list *list, const pfw_cell *cells, size_t count,
                             pfw_bytes *texts, pfw_arena *storage, pfw_error *error)
{
    (void)error;
    for (size_t at = 0; at < count; at++) {
        size_t number = pfw_text_number(PFW_MAX(cells[at], PFW_FIRST_TEXT));

        if (pfw_cell_is_text(cells[at]))
            texts[at] = list->is_lasting ? format_text(storage, "/p", 6, number)
                                         : ((const own_list *)list)->items[number];
    }
    return PFW_OK;
}

static const pfw_text_list PATHS = {fetch_text, .count = PATH_COUNT, .is_sorted = true,
                                    .is_lasting = true};

static pfw_cell cell_of(test_batch *batch, size_t column, value from, int scale, own_list *list)
{
    pfw_wide integer = 0;
    bool is_exact = false;

    if (from.kind == IS_MISSING)
        return PFW_MISSING;
    if (column == NAME)
        return pfw_texts_add(batch->batch.pool, from.text);
    if (column == PATH)
        return PFW_FIRST_TEXT + strtol(from.text.data + 2, NULL, 10);
    if (from.kind == IS_NUMBER) {
        pfw_buffer digits = {0};

        if (pfw_decimal_floor(from.number, scale, &integer, &is_exact) && is_exact &&
            integer <= INT64_MAX)
            return column == REAL ? pfw_cell_from_real((double)integer / 8) : (pfw_cell)integer;
        pfw_decimal_write(&digits, from.number);
        from.text = (pfw_bytes){pfw_arena_copy(batch->batch.scratch, pfw_buffer_bytes(&digits)),
                                digits.length};
        pfw_buffer_free(&digits);
    }
    list->items[list->list.count] = from.text;
    return PFW_FIRST_TEXT + (pfw_cell)list->list.count++;
}

static void tighten(pfw_vector *vector, size_t count)
{
    vector->kinds = 0;
    vector->numbers = PFW_NO_BOUNDS;
    for (size_t at = 0; at < count; at++) {
        pfw_cell cell = vector->cells[at];

        vector->kinds |= cell == PFW_MISSING ? PFW_CELLS_MISSING : PFW_CELLS_NUMBERS;
        if (cell != PFW_MISSING)
            vector->numbers = (pfw_bounds){PFW_MIN(vector->numbers.least, cell),
                                           PFW_MAX(vector->numbers.most, cell)};
    }
}

static pfw_status give_vector(pfw_batch *base, size_t column, pfw_vector *vector, pfw_error *error)
{
    test_batch *batch = (test_batch *)base;
    pfw_cell *cells = pfw_arena_room(base->scratch, base->count, sizeof *cells);
    own_list *list = pfw_arena_room(base->scratch, 1, sizeof *list);
    const pfw_text_list *lists[COLUMNS] = {[NAME] = &batch->owner->names, [PATH] = &PATHS};

    (void)error;
    list->list = (pfw_text_list){.fetch = fetch_text};
    *vector = pfw_vector_of(cells, NULL);
    vector->scale = column == ARGUMENT ? (int)(base->count % 4) : 0;
    vector->is_constant = true;
    for (size_t at = 0; at < base->count; at++) {
        const value *from = &batch->rows[at]->values[column];

        cells[at] = cell_of(batch, column, *from, vector->scale, list);
        vector->is_constant &= !compare_values(from, &batch->rows[0]->values[column], false);
    }
    vector->texts = list->list.count ? &list->list : lists[column];
    vector->kinds |= vector->texts ? PFW_CELLS_TEXTS : 0;
    if (batch->owner->has_bounds && !vector->texts)
        tighten(vector, base->count);
    return PFW_OK;
}

static void keep_rows(pfw_batch *base, const uint32_t *positions, size_t count)
{
    test_batch *batch = (test_batch *)base;

    for (size_t at = 0; at < count; at++)
        batch->rows[at] = batch->rows[positions[at]];
    base->count = count;
}

static pfw_status give_lines(pfw_batch *base, const pfw_bytes **given, pfw_error *error)
{
    pfw_bytes *lines = pfw_arena_room(base->scratch, base->count, sizeof *lines);

    (void)error;
    for (size_t at = 0; at < base->count; at++)
        lines[at] = format_text(base->scratch, "line ", 1, ((test_batch *)base)->rows[at]->address);
    *given = lines;
    return PFW_OK;
}

static pfw_status give_addresses(pfw_batch *base, const uint64_t **given, pfw_error *error)
{
    uint64_t *addresses = pfw_arena_room(base->scratch, base->count, sizeof *addresses);

    (void)error;
    for (size_t at = 0; at < base->count; at++)
        addresses[at] = ((test_batch *)base)->rows[at]->address;
    *given = addresses;
    return PFW_OK;
}

static pfw_status push_batch(void *context, const pfw_task *task, pfw_error *error)
{
    static const pfw_batch_methods methods = {give_vector, keep_rows, give_lines,
                                              .addresses = give_addresses};
    trial *self = context;
    const size_t *start = &self->starts.items[self->first_batch + task->item];
    pfw_arena scratch = {0};
    test_batch batch = {
        {&methods, start[1] - start[0], .pool = self->run.texts, .scratch = &scratch},
        .owner = self};

    for (size_t at = 0; at < batch.batch.count; at++)
        batch.rows[at] = &self->rows.items[start[0] + at];

    pfw_status status = self->fed->methods->push(self->fed, task, &batch.batch, error);
    pfw_arena_free(&scratch);
    return status;
}

static bool holds(pfw_batch *batch, size_t column, size_t at, const value *expected)
{
    pfw_vector vector;
    pfw_error error;
    value found = {.kind = IS_TEXT};

    if (pfw_batch_vector(batch, column, &vector, &error) != PFW_OK)
        return false;

    pfw_cell cell = pfw_vector_cell(&vector, at);
    if (cell == PFW_MISSING)
        return expected->kind == IS_MISSING && (vector.kinds & PFW_CELLS_MISSING);
    if (column == REAL)
        found = number_of((int64_t)(pfw_cell_real(cell) * 8), 0);
    else if (pfw_cell_is_integer(cell) && cell >= vector.numbers.least &&
             cell <= vector.numbers.most)
        found = number_of(cell, vector.scale);
    else if (!(vector.kinds & PFW_CELLS_TEXTS) ||
             vector.texts->fetch(vector.texts, &cell, 1, &found.text, batch->scratch, &error))
        return false;
    else if (column == ARGUMENT && pfw_decimal_parse(found.text, &found.number))
        found.kind = IS_NUMBER;
    return !compare_values(&found, expected, false);
}

static pfw_status check_batch(pfw_operator *base, const pfw_task *task, pfw_batch *batch,
                              pfw_error *error)
{
    trial *self = ((checker *)base)->owner;
    const row *expected = self->expected + task->item * OUTPUT_ROWS;
    const pfw_bytes *lines = NULL;

    if (self->sorting.keeps_lines)
        PFW_TRY(pfw_batch_lines(batch, &lines, error));
    for (size_t at = 0; at < batch->count; at++) {
        for (size_t column = 0; column < COLUMNS; column++)
            self->wrong_count += !holds(batch, column, at, &expected[at].values[column]);
        if (lines)
            self->wrong_count += !pfw_bytes_equal(
                lines[at], format_text(batch->scratch, "line ", 1, expected[at].address));
    }

    PFW_TRY(pfw_gate_enter(task, 0));
    self->checked_count += batch->count;
    pfw_gate_leave(task, 0);
    return PFW_OK;
}

static pfw_status load_piece(void *context, pfw_bytes piece, pfw_error *error)
{
    pfw_operator *root = context;

    return root->methods->load(root, piece, error);
}

static void choose_sorting(trial *self)
{
    static const uint64_t limits[] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, 1, 10, 5000, 1 << 30};

    self->sorting = (pfw_sorting){.keys = self->keys, .key_count = 1 + below(self, 3)};
    self->sorting.limit = limits[below(self, PFW_COUNT_OF(limits))];
    self->sorting.is_of_events = below(self, 3);
    self->sorting.keeps_lines = self->sorting.is_of_events && below(self, 2);
    for (size_t at = 0; at < PFW_COUNT_OF(self->keys); at++) {
        self->keys[at].column = below(self, COLUMNS);
        self->keys[at].is_descending = below(self, 2);
    }
}

/* Deals a range of batches to each peer, in waves as a scan does, and has the first load what the
 * others save. */
static pfw_status run_peers(trial *self, pfw_operator **peers, size_t count, pfw_error *error)
{
    size_t batch_count = self->starts.count - 1;
    size_t first_peer = below(self, count);
    size_t peers_done = 0;

    for (self->first_batch = 0; self->first_batch < batch_count;) {
        size_t left = batch_count - self->first_batch;
        size_t dealt = 1 + below(self, left);

        self->fed = peers[(first_peer + peers_done) % count];
        peers_done += peers_done + 1 < count && below(self, 3);
        PFW_TRY(pfw_parallel(self->fed->execution->threads, dealt, push_batch, self, error));
        self->first_batch += dealt;
    }
    while (--count)
        PFW_TRY(peers[count]->methods->save(peers[count], load_piece, peers[0], error));
    return peers[0]->methods->finish(peers[0], error);
}

static pfw_status sort_rows(trial *self, uint64_t memory_bytes, pfw_error *error)
{
    static const pfw_operator_methods checking = {.push = check_batch};
    pfw_execution execution = {&self->run, 1 + (unsigned)below(self, MOST_THREADS), memory_bytes,
                               .stats = &(pfw_query_stats){0}};
    pfw_plan_column columns[COLUMNS];
    checker last = {{.methods = &checking, .execution = &execution}, self};
    pfw_operator *peers[MOST_PEERS];
    size_t peer_count = below(self, 2) ? 1 : MOST_PEERS;

    for (size_t at = 0; at < COLUMNS; at++)
        columns[at] = (pfw_plan_column){.type = TYPES[at]};
    for (size_t at = 0; at < peer_count; at++)
        PFW_TRY(pfw_sort_open(&execution, (pfw_schema){columns, COLUMNS}, &self->sorting,
                              &peers[at], error));
    peers[0]->next = &last.base;

    pfw_status status = run_peers(self, peers, peer_count, error);
    for (size_t at = 0; at < peer_count; at++)
        peers[at]->methods->close(peers[at]);
    return status;
}

static pfw_status try_seed(uint64_t seed, size_t row_count, uint64_t memory_bytes, pfw_error *error)
{
    trial self = {.seed = seed << 32, .has_bounds = seed % 2, .run.texts = pfw_texts_open()};

    self.names = pfw_text_list_of_pool(self.run.texts, true);
    choose_sorting(&self);
    make_rows(&self, row_count);
    self.expected = calloc(self.rows.count + 1, sizeof(row));
    for (size_t at = 0; at < self.rows.count; at++)
        self.expected[at] = self.rows.items[at];
    qsort_r(self.expected, self.rows.count, sizeof(row), compare_rows, &self.sorting);

    pfw_status status = sort_rows(&self, memory_bytes, error);
    if (status == PFW_OK &&
        (self.wrong_count || self.checked_count != PFW_MIN(self.rows.count, self.sorting.limit)))
        status = pfw_fail(error, PFW_USAGE, "seed %" PRIu64 ": %zu wrong cells in %zu rows", seed,
                          (size_t)self.wrong_count, self.checked_count);
    free(self.expected);
    free(self.rows.items);
    free(self.starts.items);
    pfw_arena_free(&self.storage);
    pfw_texts_close(self.run.texts);
    return status;
}

static void try_seeds(uint64_t first, uint64_t count, size_t row_count, uint64_t memory_bytes)
{
    pfw_error error;

    for (uint64_t seed = first; seed < first + count; seed++) {
        if (try_seed(seed, row_count, memory_bytes, &error) != PFW_OK)
            fail_msg("%s", error.message);
    }
}

static void test_few_rows(void **state)
{
    (void)state;
    for (size_t row_count = 0; row_count < 2000; row_count = 3 * row_count + 1)
        try_seeds(1000 * row_count, 60, row_count, UINT64_MAX);
}

static void test_runs_in_memory(void **state)
{
    (void)state;
    try_seeds(100, 8, 70000, UINT64_MAX);
}

static void test_runs_on_disk(void **state)
{
    (void)state;
    try_seeds(200, 40, 8000, 200 << 10);
}

static void test_merges_of_merges(void **state)
{
    (void)state;
    try_seeds(300, 8, 40000, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_few_rows),
        cmocka_unit_test(test_runs_in_memory),
        cmocka_unit_test(test_runs_on_disk),
        cmocka_unit_test(test_merges_of_merges),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
