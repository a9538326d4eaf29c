#include "exec/aggregate/layout.h"

#include "exec/aggregate/measures.h"

enum {
    LEAST_SHARE_BYTES = 32 << 10, /* with less, a table would spill its first few values */
    MOST_STATES_A_CALL = 3,
    MOST_WORDS_A_STATE = PFW_SUM_REST + 1,
};

static const size_t word_counts[PFW_STATE_INTERVALS + 1] = {
    [PFW_STATE_COUNT] = 1,
    [PFW_STATE_SUM] = PFW_SUM_COUNT + 1,
    [PFW_STATE_SQUARES] = PFW_SQUARES_WORDS,
    [PFW_STATE_MIN] = 1,
    [PFW_STATE_MAX] = 1,
    [PFW_STATE_ANY_SUM] = PFW_SUM_REST + 1,
    [PFW_STATE_ANY_SQUARES] = PFW_SUM_REST + 1,
    [PFW_STATE_ANY_MIN] = PFW_EXTREME_SCALE + 1,
    [PFW_STATE_ANY_MAX] = PFW_EXTREME_SCALE + 1,
};

/* A numeric column that another operator made may hold numbers that are too large for a cell. */
static bool holds_only_integers(const pfw_plan_column *column)
{
    return column->field && column->type != PFW_TYPE_TEXT && column->type != PFW_TYPE_ANY;
}

static pfw_state_kind kind_of(const pfw_aggregate_call *call, bool is_integer)
{
    switch (call->function) {
    case PFW_AGGREGATE_COUNT:
        return PFW_STATE_COUNT;
    case PFW_AGGREGATE_BUSY:
    case PFW_AGGREGATE_PEAK:
        return PFW_STATE_INTERVALS;
    case PFW_AGGREGATE_MIN:
        return is_integer ? PFW_STATE_MIN : PFW_STATE_ANY_MIN;
    case PFW_AGGREGATE_MAX:
        return is_integer ? PFW_STATE_MAX : PFW_STATE_ANY_MAX;
    case PFW_AGGREGATE_DISTINCT:
    case PFW_AGGREGATE_PERCENTILE:
        return call->is_approximate ? PFW_STATE_BINS : PFW_STATE_VALUES;
    default:
        return is_integer ? PFW_STATE_SUM : PFW_STATE_ANY_SUM;
    }
}

/* Busy and peak read the same intervals. */
static bool measure_alike(const pfw_state *a, const pfw_state *b)
{
    return a->measure == b->measure ||
           (a->measure && b->measure && a->kind == PFW_STATE_INTERVALS &&
            a->measure->subject == b->measure->subject);
}

/* Returns the place of the state, new or old. */
static size_t share_state(pfw_group_layout *layout, pfw_state state)
{
    for (size_t at = 0; at < layout->state_count; at++) {
        const pfw_state *known = &layout->states[at];

        if (known->kind == state.kind && known->column == state.column &&
            known->second_column == state.second_column &&
            known->needs_each_call == state.needs_each_call && measure_alike(known, &state))
            return at;
    }

    state.first_word = layout->word_count;
    for (size_t word = 0; word < word_counts[state.kind]; word++)
        layout->cell_columns[layout->word_count++] = PFW_NO_COLUMN;
    if (state.kind == PFW_STATE_MIN || state.kind == PFW_STATE_MAX ||
        state.kind == PFW_STATE_ANY_MIN || state.kind == PFW_STATE_ANY_MAX)
        layout->cell_columns[state.first_word + PFW_EXTREME_CELL] = state.column;
    layout->states[layout->state_count] = state;
    return layout->state_count++;
}

static pfw_call_states add_call(pfw_group_layout *layout, const pfw_aggregate_call *call)
{
    bool is_integer = call->measure || (call->column != PFW_NO_COLUMN &&
                                        holds_only_integers(&layout->input.items[call->column]));
    bool is_deviation = call->function == PFW_AGGREGATE_STDDEV;
    pfw_state state = {.kind = kind_of(call, is_integer),
                       .column = call->column,
                       .second_column = call->second_column,
                       .measure = call->measure};

    if (call->measure && !layout->first_measure)
        layout->first_measure = call;
    state.needs_each_call = pfw_state_has_log(state.kind) || (is_deviation && !is_integer);

    pfw_call_states places = {.state = share_state(layout, state)};
    layout->states[places.state].needs_count |=
        is_deviation || call->function == PFW_AGGREGATE_MEAN;
    if (is_deviation) {
        state.kind = is_integer ? PFW_STATE_SQUARES : PFW_STATE_ANY_SQUARES;
        places.squares = share_state(layout, state);
    }
    if (is_deviation && pfw_type_is_real(layout->input.items[call->column].type)) {
        state.kind = PFW_STATE_SQUARES; /* see reals.h */
        share_state(layout, state);
    }
    return places;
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
    size_t most_states = MOST_STATES_A_CALL * grouping->call_count + 1;
    pfw_group_layout *layout = malloc(sizeof *layout);

    if (!layout)
        return NULL;
    *layout = (pfw_group_layout){.execution = execution,
                                 .input = input,
                                 .grouping = grouping,
                                 .key_count = grouping->key_count,
                                 .states = calloc(most_states, sizeof *layout->states),
                                 .calls = calloc(grouping->call_count + 1, sizeof *layout->calls),
                                 .cell_columns =
                                     calloc(grouping->key_count + most_states * MOST_WORDS_A_STATE,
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
