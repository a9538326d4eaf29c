#include "exec/aggregate/distinct_texts.h"

enum {
    AT_ONCE = PFW_LOGGED_TEXTS_AT_ONCE,
    SAMPLED_TEXTS = 8 << 10, /* tell whether texts repeat */
};

static inline bool can_be_logged(pfw_bytes text)
{
    pfw_decimal number;

    return text.length <= PFW_LONGEST_LOGGED_TEXT && !pfw_decimal_parse(text, &number);
}

/* Adds to *logged how many of the cells it has made missing. */
static pfw_status log_block(pfw_text_log *log, const pfw_bytes *texts, pfw_cell *cells,
                            const uint32_t *groups, size_t count, size_t *logged, pfw_error *error)
{
    pfw_bytes chosen[AT_ONCE];
    uint32_t their_groups[AT_ONCE];
    size_t found = 0;

    for (size_t row = 0; row < count; row++) {
        if (!pfw_cell_is_text(cells[row]) || !can_be_logged(texts[row]))
            continue;
        cells[row] = PFW_MISSING;
        their_groups[found] = groups[row];
        chosen[found++] = texts[row];
    }
    *logged += found;
    return !found || pfw_text_log_add(log, chosen, their_groups, found) ? PFW_OK
                                                                        : pfw_fail_memory(error);
}

static pfw_status log_texts(pfw_text_log *log, pfw_grouped_rows *rows, pfw_vector *vector,
                            pfw_cell *room, pfw_arena *storage, pfw_error *error)
{
    const uint32_t *groups = pfw_groups_by_row(rows);
    pfw_bytes texts[AT_ONCE];
    size_t logged = 0;

    vector->cells = memcpy(room, vector->cells, rows->count * sizeof *room);
    for (size_t first = 0; first < rows->count; first += AT_ONCE) {
        size_t count = PFW_MIN(rows->count - first, (size_t)AT_ONCE);

        pfw_arena_clear(storage);
        PFW_TRY(vector->texts->fetch(vector->texts, room + first, count, texts, storage, error));
        PFW_TRY(log_block(log, texts, room + first, groups + first, count, &logged, error));
    }
    vector->kinds = PFW_CELLS_MISSING | (logged < rows->count ? vector->kinds : 0);
    return PFW_OK;
}

pfw_status pfw_distinct_texts_adopt(pfw_group_table *table, const pfw_state *state,
                                    pfw_grouped_rows *rows, pfw_vector *vector, pfw_cell *room,
                                    pfw_error *error)
{
    pfw_distinct_texts *self = &table->distinct[state - table->layout->states];
    size_t known = table->texts.own.count;
    bool logs = table->may_log_texts && !state->needs_texts && self->new_texts >= SAMPLED_TEXTS &&
                self->rows < self->new_texts + self->new_texts / 8 &&
                table->layout->input.items[state->column].type == PFW_TYPE_ANY;

    if (logs)
        PFW_TRY(log_texts(&self->log, rows, vector, room, &table->texts.fetched, error));
    PFW_TRY(pfw_group_texts_adopt(&table->texts, state->column, vector, rows->count, room, error));
    if (!logs) {
        self->rows += rows->count;
        self->new_texts += table->texts.own.count - known;
    }
    return PFW_OK;
}

typedef struct {
    pfw_group_table *table;
    size_t state;
} destination;

static bool add_as_values(void *context, const pfw_bytes *texts, const uint32_t *groups,
                          size_t count)
{
    const destination *into = context;
    pfw_value_log *log = &into->table->logs[into->state];
    uint32_t numbers[AT_ONCE];
    pfw_cell cells[AT_ONCE];

    if (!pfw_group_texts_add_many(&into->table->texts, texts, count, numbers))
        return false;
    for (size_t at = 0; at < count; at++)
        cells[at] = PFW_FIRST_TEXT + numbers[at];
    pfw_value_log_add(
        log, into->table->groups.count,
        &(pfw_values){.cells = cells, .count = count, .scale = log->scale, .groups = groups});
    return !log->failed;
}

static pfw_status drain(pfw_text_log *log, destination into, pfw_error *error)
{
    return pfw_text_log_drain(log, add_as_values, &into) ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_distinct_texts_drain(pfw_group_table *table, pfw_error *error)
{
    for (size_t state = 0; state < table->layout->state_count; state++)
        PFW_TRY(drain(&table->distinct[state].log, (destination){table, state}, error));
    table->may_log_texts = false;
    return PFW_OK;
}

/* Copies the texts that a value log will count. False if they take too much memory. */
static bool copy_counted(const pfw_group_table *table, size_t state, pfw_text_log *into)
{
    const pfw_bytes *texts = table->texts.dictionary.keys.items;
    size_t share = pfw_group_layout_share(table->layout);
    pfw_value_reader reader;

    for (uint32_t group = 0; group < table->groups.count; group++) {
        pfw_value_reader_start(&reader, &table->logs[state], group);
        while (pfw_value_reader_next(&reader)) {
            for (size_t at = 0; at < reader.values.count; at++) {
                pfw_cell cell = reader.values.cells[at];

                if (pfw_cell_is_text(cell) && can_be_logged(texts[pfw_text_number(cell)]) &&
                    (into->bytes > share / 2 ||
                     !pfw_text_log_add(into, &texts[pfw_text_number(cell)], &group, 1)))
                    return false;
            }
        }
    }
    return true;
}

/* The first of the logs is empty. */
static pfw_status count_state(pfw_group_table *table, size_t state, pfw_text_log *const *logs,
                              size_t log_count, pfw_error *error)
{
    PFW_TRY(pfw_group_table_flush(table, error));
    if (!copy_counted(table, state, logs[0])) {
        for (size_t at = 1; at < log_count; at++)
            PFW_TRY(drain(logs[at], (destination){table, state}, error));
        return PFW_OK;
    }

    int64_t *counts = calloc(table->groups.count, sizeof *counts);

    table->distinct[state].counts = counts;
    return counts ? pfw_text_logs_count(logs, log_count, table->layout->execution->threads, counts,
                                        error)
                  : pfw_fail_memory(error);
}

pfw_status pfw_distinct_texts_count(pfw_group_table *const *tables, size_t count, pfw_error *error)
{
    pfw_text_log counted = {0};
    pfw_text_log **logs = (pfw_text_log **)calloc(count + 1, sizeof *logs);
    pfw_status status = logs ? PFW_OK : pfw_fail_memory(error);

    for (size_t state = 0; logs && status == PFW_OK && state < tables[0]->layout->state_count;
         state++) {
        size_t log_count = 0;

        logs[log_count++] = &counted;
        for (size_t at = 0; at < count; at++) {
            if (tables[at]->distinct[state].log.bytes)
                logs[log_count++] = &tables[at]->distinct[state].log;
        }
        if (log_count > 1)
            status = count_state(tables[0], state, logs, log_count, error);
        while (log_count)
            pfw_text_log_free(logs[--log_count]);
    }
    free((void *)logs);
    return status;
}
