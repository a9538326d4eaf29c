#include "exec/aggregate/layout.h"

#include "exec/aggregate/measures.h"

enum {
    LEAST_SHARE_BYTES = 32 << 10, /* with less, a table would spill its first few values */
};

/* A numeric column that another operator made may hold numbers that are too large for a cell. */
static bool holds_only_integers(const pfw_plan_column *column)
{
    return column->field && column->type != PFW_TYPE_TEXT && column->type != PFW_TYPE_ANY;
}

/* Busy and peak read the same intervals. */
static bool measure_alike(const pfw_state *a, const pfw_state *b)
{
    return a->measure == b->measure ||
           (a->measure && b->measure && a->type == &PFW_STATE_INTERVALS &&
            a->measure->subject == b->measure->subject);
}

/* Returns an equal state, which it adds if there is none. */
static pfw_state *share_state(pfw_group_layout *layout, pfw_state state)
{
    pfw_state *known = layout->states;

    for (; known < layout->states + layout->state_count; known++) {
        if (known->type == state.type && known->column == state.column &&
            known->second_column == state.second_column &&
            known->needs_each_call == state.needs_each_call && measure_alike(known, &state))
            return known;
    }

    state.first_word = layout->word_count;
    for (size_t word = 0; word < state.type->word_count; word++)
        layout->cell_columns[layout->word_count++] =
            state.type->holds_cell && !word ? state.column : PFW_NO_COLUMN;
    layout->states[layout->state_count++] = state;
    return known;
}

static const pfw_state *add_state(pfw_group_layout *layout, const pfw_aggregate_call *call,
                                  const pfw_state_type *type)
{
    const pfw_aggregate_definition *definition = pfw_aggregate_definition_of(call->function);
    bool is_any = !call->measure && call->column != PFW_NO_COLUMN &&
                  !holds_only_integers(&layout->input.items[call->column]);
    pfw_state wanted = {.type = is_any && type->of_any ? type->of_any : type,
                        .column = call->column,
                        .second_column = call->second_column,
                        .needs_each_call = is_any && !definition->recorded_suffix,
                        .measure = call->measure};

    if (call->is_approximate)
        wanted.type = &PFW_STATE_BINS;

    pfw_state *state = share_state(layout, wanted);

    state->needs_count |= call->function != PFW_AGGREGATE_SUM;
    state->needs_numbers |= definition->reads == PFW_READS_NUMBERS;
    state->needs_texts |=
        definition->reads == PFW_READS_VALUES && call->function != PFW_AGGREGATE_DISTINCT;
    state->needs_sort |= definition->fold && !definition->select;
    return state;
}

static pfw_call_states add_call(pfw_group_layout *layout, const pfw_aggregate_call *call)
{
    const pfw_state_type *const *types = pfw_aggregate_definition_of(call->function)->states;
    pfw_call_states added = {0};

    if (call->measure && !layout->first_measure)
        layout->first_measure = call;
    for (size_t at = 0; at < PFW_MOST_STATES_A_CALL && types[at]; at++)
        added.states[at] = add_state(layout, call, types[at]);
    return added;
}

static void fill(pfw_group_layout *layout)
{
    const pfw_grouping *grouping = layout->grouping;

    for (size_t key = 0; key < grouping->key_count; key++)
        layout->cell_columns[layout->word_count++] = grouping->keys[key].column;
    for (size_t call = 0; call < grouping->call_count; call++)
        layout->calls[call] = add_call(layout, &grouping->calls[call]);

    /* Summaries give these fields as cells of the run's pool, with no list. */
    for (size_t at = 0; layout->keeps_lasting && at < layout->input.count; at++) {
        const pfw_field *field = layout->input.items[at].field;

        if (field && (int)field->id < PFW_SERIES_FIELD_COUNT && field->type == PFW_TYPE_TEXT)
            layout->lasting[at] = &layout->run_texts;
    }
}

pfw_group_layout *pfw_group_layout_open(const pfw_execution *execution, pfw_schema input,
                                        const pfw_grouping *grouping, bool keeps_lasting)
{
    size_t most_states = PFW_MOST_STATES_A_CALL * grouping->call_count + 1;
    pfw_group_layout *layout = malloc(sizeof *layout);

    if (!layout)
        return NULL;
    *layout = (pfw_group_layout){
        .execution = execution,
        .input = input,
        .grouping = grouping,
        .key_count = grouping->key_count,
        .states = calloc(most_states, sizeof *layout->states),
        .calls = calloc(grouping->call_count + 1, sizeof *layout->calls),
        .cell_columns = calloc(grouping->key_count + most_states * PFW_MOST_STATE_WORDS,
                               sizeof *layout->cell_columns),
        .origin_ns = pfw_origin_or_zero(execution),
        .lasting = calloc(input.count + 1, sizeof *layout->lasting),
        .keeps_lasting = keeps_lasting,
        .run_texts = pfw_text_list_of_pool(execution->run->texts, true)};
    if (!layout->states || !layout->calls || !layout->cell_columns || !layout->lasting) {
        pfw_group_layout_close(layout);
        return NULL;
    }
    fill(layout);
    return layout;
}

void pfw_group_layout_close(pfw_group_layout *layout)
{
    if (!layout)
        return;
    free(layout->states);
    free(layout->calls);
    free(layout->cell_columns);
    free((void *)layout->lasting);
    free(layout);
}

size_t pfw_group_layout_share(const pfw_group_layout *layout)
{
    uint64_t share = layout->execution->memory_bytes / 2 / layout->execution->threads;

    return (size_t)PFW_MAX(share, (uint64_t)LEAST_SHARE_BYTES);
}
