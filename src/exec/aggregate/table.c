#include "exec/aggregate/table.h"

enum {
    STARTED_AHEAD = 64, /* so that groups which come one by one are started together */
    NANOSECONDS_A_MICROSECOND = 1000,
    /* Finalizing a log takes up to this many times its memory. */
    VALUE_COPIES = 2,
    INTERVAL_COPIES = 4,
    BYTES_A_SLOT = 8,
    LEAST_FOR_HUGE_PAGES = 16 << 20,
    LEAST_FOR_A_TEXT_LOG = 8 << 20,
};

pfw_group_table *pfw_group_table_open(const pfw_group_layout *layout)
{
    pfw_group_table *table = malloc(sizeof *table);
    pfw_value_log *logs = calloc(layout->state_count + 1, sizeof *logs);
    pfw_distinct_texts *distinct = calloc(layout->state_count + 1, sizeof *distinct);

    if (!table || !logs || !distinct) {
        free(table);
        free(logs);
        free(distinct);
        return NULL;
    }
    *table = (pfw_group_table){
        .layout = layout,
        .groups = {.width = layout->key_count, .column_count = layout->word_count},
        .logs = logs,
        .distinct = distinct,
        .may_log_texts =
            pfw_group_layout_share(layout) / (layout->state_count + 1) >= LEAST_FOR_A_TEXT_LOG};
    pfw_group_texts_start(&table->texts, layout);

    for (size_t at = 0; at < layout->state_count; at++) {
        const pfw_state *state = &layout->states[at];

        logs[at].takes_huge_pages =
            pfw_group_layout_share(layout) / layout->state_count >= LEAST_FOR_HUGE_PAGES;
        logs[at].holds_intervals = state->type == &PFW_STATE_INTERVALS;
        if (state->type == &PFW_STATE_BINS)
            logs[at].largest_unit = 1;
        else if (pfw_state_has_log(state) &&
                 pfw_type_is_time(layout->input.items[state->column].type))
            logs[at].largest_unit = NANOSECONDS_A_MICROSECOND;
    }
    return table;
}

static void free_contents(pfw_group_table *table)
{
    for (size_t at = 0; at < table->layout->state_count; at++) {
        pfw_value_log_free(&table->logs[at]);
        pfw_text_log_free(&table->distinct[at].log);
        free(table->distinct[at].counts);
        table->distinct[at] = (pfw_distinct_texts){0};
    }
    while (table->rests.count)
        pfw_big_free(&table->rests.items[--table->rests.count]);
}

void pfw_group_table_clear(pfw_group_table *table)
{
    free_contents(table);
    pfw_group_texts_clear(&table->texts);
    pfw_key_table_clear(&table->groups);
    table->started = 0;
    table->rest_limbs = 0;
}

void pfw_group_table_close(pfw_group_table *table)
{
    if (!table)
        return;
    free_contents(table);
    pfw_group_texts_free(&table->texts);
    pfw_key_table_free(&table->groups);
    free(table->rests.items);
    free(table->logs);
    free(table->distinct);
    free(table);
}

size_t pfw_group_table_bytes(const pfw_group_table *table)
{
    const pfw_group_layout *layout = table->layout;
    /* Up to four slots a key, and half as many again while they grow. */
    size_t bytes = table->groups.count * layout->word_count * sizeof(int64_t) +
                   table->groups.used_slots * 4 * BYTES_A_SLOT +
                   table->groups.direct.count * sizeof(uint32_t) +
                   table->rests.count * 2 * sizeof(pfw_big_decimal) +
                   table->rest_limbs * sizeof(int32_t) + pfw_group_texts_bytes(&table->texts);

    for (size_t at = 0; at < layout->state_count; at++) {
        if (pfw_state_has_log(&layout->states[at]))
            bytes += (table->logs[at].holds_intervals ? INTERVAL_COPIES : VALUE_COPIES) *
                         pfw_value_log_bytes(&table->logs[at]) +
                     table->distinct[at].log.bytes;
    }
    return bytes;
}

void pfw_group_table_start_states(pfw_group_table *table)
{
    const pfw_group_layout *layout = table->layout;

    if (table->started >= table->groups.count)
        return;

    size_t end = PFW_MIN(table->groups.count + STARTED_AHEAD, table->groups.capacity);
    for (size_t word = layout->key_count; word < layout->word_count; word++) {
        int64_t first_value = layout->cell_columns[word] == PFW_NO_COLUMN ? 0 : PFW_MISSING;
        int64_t *column = table->groups.columns[word];

        for (size_t group = table->started; group < end; group++)
            column[group] = first_value;
    }
    table->started = end;
}

pfw_status pfw_group_table_flush(pfw_group_table *table, pfw_error *error)
{
    for (size_t at = 0; at < table->layout->state_count; at++) {
        pfw_value_log_flush(&table->logs[at]);
        if (table->logs[at].failed)
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}
