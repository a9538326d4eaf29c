#include "exec/aggregate/merge.h"

#include "exec/aggregate/piece.h"
#include "exec/aggregate/states.h"

enum {
    GROUPS_AT_ONCE = 1024,
    MOST_DEPTH = 8, /* by then each key has a partition of its own, unless hashes collide */
};

/* Gives cells of another table the text numbers of this one, in place. */
static pfw_status renumber(pfw_group_table *into, const pfw_group_table *from, size_t column,
                           pfw_cell *cells, size_t count, pfw_error *error)
{
    pfw_vector vector = pfw_vector_of(cells, &from->texts.own);

    if (column == PFW_NO_COLUMN || !from->texts.own.count || from->layout->lasting[column] ||
        pfw_type_is_real(from->layout->input.items[column].type))
        return PFW_OK;
    return pfw_group_texts_adopt(&into->texts, column, &vector, count, cells, error);
}

static pfw_status merge_log(pfw_group_table *into, pfw_group_table *from, const pfw_state *state,
                            uint32_t first, const uint32_t *groups, size_t count, pfw_error *error)
{
    pfw_value_log *log = pfw_state_log(into, state);
    pfw_type type = from->layout->input.items[state->column].type;
    bool may_have_own_texts =
        from->texts.own.count && !from->layout->lasting[state->column] && !pfw_type_is_real(type);
    pfw_text_log *texts = &from->distinct[state - from->layout->states].log;
    pfw_value_reader reader;

    for (size_t at = 0; texts->bytes && at < count; at++) {
        if (!PFW_PUSH(texts->new_groups, groups[at]))
            return pfw_fail_memory(error);
    }
    for (uint32_t at = 0; at < count; at++) {
        if (!may_have_own_texts && pfw_value_log_move(log, into->groups.count, groups[at],
                                                      pfw_state_log(from, state), first + at))
            continue;
        pfw_value_reader_start(&reader, pfw_state_log(from, state), first + at);
        while (pfw_value_reader_next(&reader)) {
            pfw_values values = reader.values;

            values.cells = memmove(reader.cells, values.cells, values.count * sizeof(pfw_cell));
            PFW_TRY(renumber(into, from, state->column, reader.cells, values.count, error));
            values.group = groups[at];
            pfw_value_log_add(log, into->groups.count, &values);
        }
    }
    return log->failed ? pfw_fail_memory(error) : PFW_OK;
}

/* words has room for a pointer to each column. */
static pfw_status merge_groups(pfw_group_table *into, pfw_group_table *from, uint32_t first,
                               size_t count, int64_t **words, pfw_error *error)
{
    const pfw_group_layout *layout = into->layout;
    pfw_partial_states partial = {(const int64_t *const *)words, count, from->rests.items};
    uint32_t groups[GROUPS_AT_ONCE];

    for (size_t word = 0; word < layout->word_count; word++) {
        words[word] = from->groups.columns[word] + first;
        PFW_TRY(renumber(into, from, layout->cell_columns[word], words[word], count, error));
    }
    if (!pfw_key_table_add_many(&into->groups, partial.words, count, groups))
        return pfw_fail_memory(error);
    pfw_group_table_start_states(into);

    for (size_t at = 0; at < layout->state_count; at++) {
        if (pfw_state_has_log(&layout->states[at]))
            PFW_TRY(merge_log(into, from, &layout->states[at], first, groups, count, error));
    }
    return pfw_states_merge(into, groups, partial, error);
}

pfw_status pfw_group_table_merge(pfw_group_table *into, pfw_group_table *from, pfw_arena *scratch,
                                 pfw_error *error)
{
    const pfw_dense_map *direct = &from->groups.direct;

    pfw_arena_clear(scratch);

    int64_t **words = (int64_t **)pfw_arena_room(scratch, into->layout->word_count, sizeof *words);
    if (!words)
        return pfw_fail_memory(error);
    PFW_TRY(pfw_group_table_flush(from, error));
    if (direct->count)
        pfw_key_table_cover(
            &into->groups, (pfw_bounds){direct->first, direct->first + (int64_t)direct->count - 1});
    for (uint32_t first = 0; first < from->groups.count; first += GROUPS_AT_ONCE)
        PFW_TRY(merge_groups(into, from, first,
                             PFW_MIN(from->groups.count - first, (size_t)GROUPS_AT_ONCE), words,
                             error));
    return PFW_OK;
}

typedef struct {
    const pfw_partition_merger *merger;
    pfw_group_table *table;
    unsigned depth;
    bool is_one_key;
    pfw_partitions *deeper;      /* at most one of these two is opened */
    pfw_sorted_values **spilled; /* by state */
} partition_merge;

static pfw_status load(const partition_merge *self, pfw_bytes piece, pfw_error *error)
{
    return pfw_piece_load(piece, self->table, &(pfw_estimates){0}, self->merger->scratch, error);
}

static pfw_status reload_alone(void *context, pfw_bytes piece, pfw_error *error)
{
    const partition_merge *self = context;

    pfw_group_table_clear(self->table);
    return load(self, piece, error);
}

/* Moves the only group's values to sorts. What is left makes one piece, and reloading that drops
 * the texts that only those values used. */
static pfw_status spill_values(partition_merge *self, pfw_error *error)
{
    const pfw_group_layout *layout = self->table->layout;
    pfw_piece_writer writer = {.table = self->table, .write = reload_alone, .context = self};

    if (!self->spilled)
        self->spilled = (pfw_sorted_values **)calloc(layout->state_count + 1, sizeof(void *));
    if (!self->spilled)
        return pfw_fail_memory(error);

    PFW_TRY(pfw_group_table_flush(self->table, error));
    for (size_t at = 0; at < layout->state_count; at++) {
        if (pfw_state_has_log(&layout->states[at]))
            PFW_TRY(pfw_sorted_values_add(&self->spilled[at], self->table, &layout->states[at], 0,
                                          error));
        pfw_value_log_free(&self->table->logs[at]);
    }

    pfw_status status = pfw_piece_write_groups(&writer, NULL, 1, error);
    pfw_buffer_free(&writer.out);
    return status;
}

static pfw_status merge_piece(void *context, pfw_bytes piece, pfw_error *error)
{
    partition_merge *self = context;
    size_t share = pfw_group_layout_share(self->table->layout);

    PFW_TRY(load(self, piece, error));
    /* Splitting costs another pass, so the table takes most of the memory that is left. */
    if (pfw_group_table_bytes(self->table) <= share + share * 3 / 8)
        return PFW_OK;

    PFW_TRY(pfw_run_check_cancelled(self->table->layout->execution->run, error));
    if (self->is_one_key || self->depth == MOST_DEPTH)
        return self->table->groups.count == 1 ? spill_values(self, error) : PFW_OK;
    if (!self->deeper)
        self->deeper = pfw_partitions_open(self->depth + 1, share / 8);
    return self->deeper ? pfw_partitions_take(self->deeper, self->table, error)
                        : pfw_fail_memory(error);
}

static pfw_status merge_at_depth(const pfw_partition_merger *merger,
                                 const pfw_partitions *partitions, size_t at, unsigned depth,
                                 pfw_error *error)
{
    pfw_group_table *table = merger->table;
    partition_merge self = {merger, table, depth, pfw_partition_is_one_key(partitions, at),
                            NULL,   NULL};
    pfw_status status = pfw_partition_read(partitions, at, merge_piece, &self, error);

    if (status == PFW_OK)
        status = self.deeper ? pfw_partitions_take(self.deeper, table, error)
                             : pfw_group_table_flush(table, error);
    if (status == PFW_OK && table->groups.count)
        status = merger->take(merger->context, self.spilled, error);
    pfw_group_table_clear(table);
    for (size_t next = 0; status == PFW_OK && self.deeper && next < PFW_PARTITION_COUNT; next++)
        status = merge_at_depth(merger, self.deeper, next, depth + 1, error);

    for (size_t state = 0; self.spilled && state < table->layout->state_count; state++)
        pfw_sorted_values_close(self.spilled[state]);
    free((void *)self.spilled);
    pfw_partitions_close(self.deeper);
    return status;
}

pfw_status pfw_partition_merge(const pfw_partition_merger *merger, const pfw_partitions *partitions,
                               size_t at, pfw_error *error)
{
    return merge_at_depth(merger, partitions, at, 0, error);
}
