#include "exec/keys.h"

#include <stdatomic.h>

#include "base/table.h"
#include "context/scan.h"
#include "model/metadata.h"
#include "scan/part_arguments.h"

enum {
    INTEGERS = 1 << 0,
    REALS = 1 << 1,
    TEXTS = 1 << 2,
};

static const pfw_column COLUMNS[] = {{.name = "key", .type = PFW_TYPE_TEXT},
                                     {.name = "type", .type = PFW_TYPE_TEXT},
                                     {.name = "count", .type = PFW_TYPE_COUNT}};

const pfw_table PFW_KEY_COLUMNS = {.columns = (pfw_column *)COLUMNS,
                                   .column_count = PFW_COUNT_OF(COLUMNS)};

typedef struct {
    atomic_uint_least64_t events;
    atomic_uint kinds;
} key_count;

/* All by the place of a key. */
typedef struct {
    pfw_dictionary keys;
    pfw_field *fields;
    key_count *counts;
    pfw_arena storage;
    bool reads_no_rows;
} key_counts;

static bool names_file(pfw_bytes key)
{
    return pfw_bytes_is(key, "fhash") || pfw_bytes_is(key, "fname") ||
           pfw_bytes_is(key, "filename");
}

/* A hash or a path is a text, even where it is all digits. */
static bool is_always_text(pfw_bytes key)
{
    return names_file(key) || pfw_bytes_is(key, "hhash") || pfw_is_hash_key(key.data);
}

/* The index leaves the argument that names the file in the trace. Where a series has files, and
 * only one such argument is there, every event has that one. */
static bool is_only_name_of_file(const pfw_part *part, pfw_bytes key)
{
    pfw_part_argument other;
    size_t count = 0;

    if (!(part->series->flags & PFW_SERIES_HAS_FILE) || !names_file(key))
        return false;
    for (size_t place = 0; pfw_part_next_argument(part, &place, &other);)
        count += names_file(other.key) && other.flags & PFW_COLUMN_IS_IN_TRACE;
    return count == 1;
}

static unsigned flagged_kinds(pfw_part_argument argument)
{
    return (argument.flags & PFW_COLUMN_HAS_NUMBERS ? INTEGERS : 0) |
           (argument.flags & PFW_COLUMN_HAS_FRACTIONS ? REALS : 0) |
           (argument.flags & (PFW_COLUMN_HAS_WORDS | PFW_COLUMN_IS_IN_TRACE) ? TEXTS : 0);
}

/* The kinds of an argument that every event of the part has; else 0. */
static unsigned summarised_kinds(const pfw_part *part, pfw_part_argument argument)
{
    if (argument.flags & PFW_COLUMN_IS_IN_TRACE)
        return is_only_name_of_file(part, argument.key) ? TEXTS : 0;
    return argument.flags & PFW_COLUMN_HAS_MISSING ? 0 : flagged_kinds(argument);
}

static pfw_need need(void *context, const pfw_part *part)
{
    const key_counts *self = context;
    pfw_part_argument argument;

    for (size_t place = 0;
         !self->reads_no_rows && pfw_part_next_argument(part, &place, &argument);) {
        if (!summarised_kinds(part, argument))
            return PFW_NEEDS_ROWS;
    }
    return PFW_NEEDS_SUMMARY;
}

static void add_events(key_counts *self, uint32_t id, uint64_t events, unsigned kinds)
{
    self->counts[id].events += events;
    self->counts[id].kinds |= kinds;
}

static pfw_status take_summary(void *context, unsigned worker, const pfw_part *part,
                               pfw_error *error)
{
    key_counts *self = context;
    pfw_part_argument argument;

    (void)worker;
    (void)error;
    for (size_t place = 0; pfw_part_next_argument(part, &place, &argument);) {
        uint32_t id = pfw_dictionary_find(&self->keys, argument.key);

        if (id != PFW_NO_ID)
            add_events(self, id, part->entry->rows,
                       self->reads_no_rows ? flagged_kinds(argument)
                                           : summarised_kinds(part, argument));
    }
    return PFW_OK;
}

static unsigned kind_of(pfw_cell cell, int scale, pfw_bytes text)
{
    pfw_decimal number;
    int64_t unused;

    if (pfw_cell_is_integer(cell))
        return scale && cell % pfw_power_of_ten(scale) ? REALS : INTEGERS;
    if (!pfw_decimal_parse(text, &number))
        return TEXTS;
    return pfw_decimal_integer(number, &unused) ? INTEGERS : REALS;
}

static pfw_status count_cells(key_counts *self, uint32_t id, pfw_batch *batch, pfw_error *error)
{
    pfw_vector vector;
    pfw_bytes *texts = pfw_arena_array(batch->scratch, batch->count, sizeof *texts);
    uint64_t events = 0;
    unsigned kinds = 0;

    if (!texts)
        return pfw_fail_memory(error);
    PFW_TRY(pfw_batch_flat_vector(batch, id, &vector, error));
    if (vector.kinds & PFW_CELLS_TEXTS)
        PFW_TRY(vector.texts->fetch(vector.texts, vector.cells, batch->count, texts, batch->scratch,
                                    error));
    for (size_t row = 0; row < batch->count; row++) {
        if (vector.cells[row] != PFW_MISSING) {
            events++;
            kinds |= kind_of(vector.cells[row], vector.scale, texts[row]);
        }
    }
    add_events(self, id, events, kinds);
    return PFW_OK;
}

/* A batch may hold only some of its part's events, so the summary tells only of a single kind. */
static pfw_status take_batch(void *context, const pfw_task *task, pfw_batch *batch,
                             pfw_error *error)
{
    key_counts *self = context;
    pfw_part_argument argument;

    (void)task;
    for (size_t place = 0; pfw_part_next_argument(batch->parts, &place, &argument);) {
        uint32_t id = pfw_dictionary_find(&self->keys, argument.key);
        unsigned kinds = self->reads_no_rows ? flagged_kinds(argument)
                                             : summarised_kinds(batch->parts, argument);

        if (id != PFW_NO_ID && (self->reads_no_rows || kinds == INTEGERS || kinds == TEXTS))
            add_events(self, id, batch->count, kinds);
        else if (id != PFW_NO_ID)
            PFW_TRY(count_cells(self, id, batch, error));
    }
    return PFW_OK;
}

static pfw_status start(key_counts *self, const pfw_table *all, pfw_error *error)
{
    self->fields = pfw_arena_array(&self->storage, all->row_count + 1, sizeof *self->fields);
    self->counts = pfw_arena_array(&self->storage, all->row_count + 1, sizeof *self->counts);
    if (!self->fields || !self->counts)
        return pfw_fail_memory(error);

    for (size_t row = 0; row < all->row_count; row++) {
        pfw_bytes key = pfw_texts_get(all->texts, all->columns[0].cells[row]);

        if (!key.length || strlen(key.data) < key.length)
            continue; /* no field can name it */
        PFW_TRY(
            pfw_field_argument(key, &self->storage, &self->fields[self->keys.keys.count], error));
        if (pfw_dictionary_add(&self->keys, key) == PFW_NO_ID)
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

static pfw_bytes type_of(pfw_bytes key, unsigned kinds)
{
    if (kinds == TEXTS || is_always_text(key))
        return PFW_LITERAL("text");
    if (kinds & TEXTS)
        return PFW_LITERAL("mixed");
    return kinds & REALS ? PFW_LITERAL("real") : PFW_LITERAL("integer");
}

static pfw_status fill(const key_counts *self, pfw_table *table, pfw_error *error)
{
    for (size_t at = 0; at < self->keys.keys.count; at++) {
        pfw_bytes key = self->keys.keys.items[at];
        pfw_bytes texts[] = {key, type_of(key, self->counts[at].kinds)};
        pfw_cell cells[] = {0, 0, (pfw_cell)self->counts[at].events};

        if (self->counts[at].events &&
            !(pfw_texts_add_many(table->texts, texts, PFW_COUNT_OF(texts), cells) &&
              pfw_table_add_row(table, cells)))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

static pfw_status collect(pfw_run *run, const pfw_selection *selection, bool reads_no_rows,
                          pfw_table **table, pfw_query_stats *stats, pfw_error *error)
{
    key_counts self = {.reads_no_rows = reads_no_rows};
    pfw_table *all = NULL;

    *table = pfw_table_open(pfw_run_texts(run), COLUMNS, PFW_COUNT_OF(COLUMNS));

    pfw_status status = *table ? pfw_run_argument_keys(run, &all, error) : pfw_fail_memory(error);

    if (status == PFW_OK)
        status = start(&self, all, error);

    const pfw_consumer consumer = {.fields = self.fields,
                                   .field_count = self.keys.keys.count,
                                   .need = need,
                                   .take_summary = take_summary,
                                   .take_batch = take_batch,
                                   .context = &self};

    if (status == PFW_OK)
        status = pfw_context_scan(run, selection, &consumer, stats, error);
    if (status == PFW_OK)
        status = fill(&self, *table, error);
    pfw_table_close(all);
    pfw_dictionary_free(&self.keys);
    pfw_arena_free(&self.storage);
    return status;
}

pfw_status pfw_keys_collect(pfw_run *run, const pfw_selection *selection, pfw_table **table,
                            pfw_query_stats *stats, pfw_error *error)
{
    return collect(run, selection, false, table, stats, error);
}

pfw_status pfw_keys_outline(pfw_run *run, const pfw_selection *selection, pfw_table **table,
                            pfw_error *error)
{
    pfw_query_stats uncounted = {0};

    return collect(run, selection, true, table, &uncounted, error);
}
