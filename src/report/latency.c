/* Pairs the events that send with those that receive: equal keys, first in, first out. */
#include "report/makers.h"

#include "exec/run_table.h"
#include "expr/field.h"
#include "report/bins.h"
#include "sketch/percentile.h"

enum {
    MOST_KEYS = 16,
    SLOWEST_SHOWN = 10
};

enum {
    FROM,
    TO,
    SIDES
};

typedef struct {
    size_t count;
    pfw_column columns[MOST_KEYS + 2]; /* named as typed, with room for two more */
    const char *fields[MOST_KEYS];
} key_list;

typedef struct {
    pfw_reporter *reporter;
    key_list keys;
    pfw_dictionary key_ids;
    size_t side;                       /* being read */
    PFW_ARRAY(pfw_pair) events[SIDES]; /* key number and start */
    uint64_t keyless[SIDES];
    PFW_ARRAY(pfw_pair) pairs; /* negated latency, and the place in events[FROM] */
    uint64_t unmatched[SIDES];
} matching;

pfw_status pfw_check_latency(const pfw_report_options *options, pfw_error *error)
{
    const char *wheres[] = {options->from_where, options->to_where};
    pfw_selection *selection;

    if (!options->from || !options->to || !options->key)
        return pfw_fail(error, PFW_USAGE,
                        "latency needs --from, --to and --key, as in: pfw-report latency --from "
                        "send --to receive --key sender,number run/");
    if (strcmp(options->from, options->to) == 0 && !options->from_where && !options->to_where)
        return pfw_fail(error, PFW_USAGE,
                        "--from and --to are the same events; tell them apart, as in --from-where "
                        "'args.ph == s' --to-where 'args.ph == f'");

    pfw_status status = pfw_selection_open(&selection, error);

    if (status != PFW_OK)
        return status;
    for (size_t side = 0; side < SIDES && status == PFW_OK; side++)
        if (wheres[side])
            status = pfw_selection_add(selection, "where", wheres[side], error);
    pfw_selection_close(selection);
    return status;
}

/* A bare word is an argument's name; only if the run has no such argument may it be a field. */
static const char *field_of_key(pfw_reporter *reporter, const pfw_table *arguments,
                                const char *word)
{
    pfw_field field;
    pfw_error unknown;
    bool is_argument = false;

    for (size_t row = 0; row < arguments->row_count; row++)
        is_argument |= pfw_cell_is(arguments->texts, pfw_cell_at(arguments, 0, row), word);
    if (!is_argument &&
        pfw_field_parse(pfw_bytes_of(word), &reporter->scratch, &field, &unknown) == PFW_OK)
        return word;
    return pfw_reporter_format(reporter, "args.%s", word);
}

static pfw_status parse_keys(pfw_reporter *reporter, const pfw_table *arguments, key_list *keys,
                             pfw_error *error)
{

    for (const char *rest = reporter->options->key; rest; keys->count++) {
        const char *comma = strchr(rest, ',');
        const char *word = pfw_reporter_format(
            reporter, "%.*s", (int)(comma ? (size_t)(comma - rest) : strlen(rest)), rest);
        const char *name = field_of_key(reporter, arguments, word);
        pfw_field field;

        if (!*word || keys->count == MOST_KEYS)
            return pfw_fail(error, PFW_USAGE, "--key takes 1 to %d names, as in sender,number",
                            MOST_KEYS);
        PFW_TRY(pfw_field_parse(pfw_bytes_of(name), &reporter->scratch, &field, error));
        keys->columns[keys->count] = (pfw_column){.name = word, .type = field.type};
        keys->fields[keys->count] = name;
        rest = comma ? comma + 1 : NULL;
    }

    keys->columns[keys->count] = (pfw_column){.name = "start", .type = PFW_TYPE_OFFSET};
    return PFW_OK;
}

static bool take(void *context, const pfw_table *batch)
{
    matching *state = context;
    size_t count = state->keys.count;

    for (size_t row = 0; row < batch->row_count; row++) {
        pfw_cell key[MOST_KEYS];
        bool is_whole = true;

        for (size_t at = 0; at < count; at++) {
            key[at] = pfw_cell_at(batch, at, row);
            is_whole &= key[at] != PFW_MISSING;
        }
        state->keyless[state->side] += !is_whole;
        if (!is_whole)
            continue;

        uint32_t id = pfw_number_cells(&state->key_ids, key, count);

        if (id == PFW_NO_ID ||
            !PFW_PUSH(state->events[state->side],
                      (pfw_pair){.key = pfw_cell_at(batch, count, row), .value = id}))
            return false;
    }
    return true;
}

/* The names and the test are the user's own words. */
static pfw_status read_events(matching *state, pfw_selection *selection, const char *name,
                              const char *where, pfw_error *error)
{
    const pfw_expression *test = NULL;

    PFW_TRY(pfw_selection_add(selection, "name", name, error));
    if (where)
        PFW_TRY(pfw_selection_add(selection, "where", where, error));
    PFW_TRY(pfw_reporter_keep_single(state->reporter, selection, &test, error));

    pfw_plan *plan = pfw_plan_open(selection);

    if (test)
        pfw_plan_filter(plan, test);
    for (size_t at = 0; at < state->keys.count; at++)
        pfw_plan_project(plan, state->keys.fields[at]);
    pfw_plan_project(plan, "start");
    return pfw_reporter_stream(state->reporter, plan, take, state, error);
}

/* Leaves the side's events by key, and in time order within a key. */
static pfw_status read_side(matching *state, const char *name, const char *where, pfw_error *error)
{
    pfw_reporter *reporter = state->reporter;
    pfw_selection *selection;

    PFW_TRY(pfw_selection_narrow(reporter->options->selection, &selection, error));

    pfw_status status = read_events(state, selection, name, where, error);

    pfw_selection_close(selection);
    PFW_TRY(status);

    pfw_pair *events = state->events[state->side].items;
    size_t count = state->events[state->side].count;

    if (!pfw_sort_pairs(events, count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < count; at++)
        events[at] = (pfw_pair){.key = events[at].value, .value = events[at].key};
    if (!pfw_sort_pairs(events, count))
        return pfw_fail_memory(error);

    if (state->keyless[state->side] > 0)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "%s events named %s lack a field of the key %s",
                          pfw_human_count((int64_t)state->keyless[state->side]).text, name,
                          reporter->options->key);
    else if (count == 0)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING, "no selected event is named %s%s", name,
                          pfw_reporter_suggest(reporter, name));
    return PFW_OK;
}

static pfw_table *open_listing(matching *state, pfw_section_spec spec, pfw_column last)
{
    state->keys.columns[state->keys.count + 1] = last;
    spec.columns = state->keys.columns;
    spec.column_count = state->keys.count + 2;
    return pfw_reporter_section(state->reporter, spec);
}

static void list_event(matching *state, pfw_table *table, const pfw_pair *event, pfw_cell last)
{
    pfw_bytes key = state->key_ids.keys.items[event->key];
    pfw_cell cells[MOST_KEYS + 2];

    memcpy(cells, key.data, key.length);
    cells[state->keys.count] = event->value;
    cells[state->keys.count + 1] = last;
    pfw_reporter_row(state->reporter, table, cells);
}

static bool pair_up(matching *state, pfw_table *unmatched)
{
    const pfw_pair *from = state->events[FROM].items;
    const pfw_pair *to = state->events[TO].items;
    const pfw_cell labels[] = {pfw_reporter_text(state->reporter, "from"),
                               pfw_reporter_text(state->reporter, "to")};
    size_t next[SIDES] = {0};

    while (next[FROM] < state->events[FROM].count || next[TO] < state->events[TO].count) {
        int64_t from_key =
            next[FROM] < state->events[FROM].count ? from[next[FROM]].key : INT64_MAX;
        int64_t to_key = next[TO] < state->events[TO].count ? to[next[TO]].key : INT64_MAX;
        size_t side = from_key < to_key ? FROM : TO;

        if (from_key != to_key) {
            list_event(state, unmatched, &state->events[side].items[next[side]++], labels[side]);
            state->unmatched[side]++;
            continue;
        }
        if (!PFW_PUSH(state->pairs, (pfw_pair){.key = from[next[FROM]].value - to[next[TO]].value,
                                               .value = (int64_t)next[FROM]}))
            return false;
        next[FROM]++;
        next[TO]++;
    }
    return pfw_sort_pairs(state->pairs.items, state->pairs.count);
}

static pfw_cell latency_at(const matching *state, uint64_t percent)
{
    size_t count = state->pairs.count;

    if (count == 0)
        return PFW_MISSING;
    return -state->pairs
                .items[count - pfw_percentile_rank(PFW_HUNDRED_PERCENT / 100 * percent, count)]
                .key;
}

static void write_statistics(matching *state, pfw_table *statistics, pfw_table *slowest)
{
    pfw_reporter *reporter = state->reporter;
    uint64_t limit = reporter->options->limit ? reporter->options->limit : SLOWEST_SHOWN;
    pfw_histogram bins = {0};

    for (size_t at = 0; at < state->pairs.count; at++) {
        const pfw_pair *pair = &state->pairs.items[at];

        pfw_histogram_add(&bins, -pair->key, 1);
        if (at < limit)
            list_event(state, slowest, &state->events[FROM].items[pair->value], -pair->key);
    }
    pfw_reporter_row(reporter, statistics,
                     (pfw_cell[]){(pfw_cell)state->pairs.count,
                                  (pfw_cell)(state->unmatched[FROM] + state->keyless[FROM]),
                                  (pfw_cell)(state->unmatched[TO] + state->keyless[TO]),
                                  (pfw_cell)bins.counts[0], latency_at(state, 0),
                                  latency_at(state, 50), latency_at(state, 99),
                                  latency_at(state, 100)});
    pfw_bins_section(reporter, "Pairs by latency", PFW_TYPE_DURATION, &bins);
    if (bins.counts[0] > 0)
        pfw_reporter_note(
            reporter, PFW_NOTE_WARNING,
            "%s pairs were received before they were sent: clocks disagree, or the key "
            "repeats and events were lost",
            pfw_human_count((int64_t)bins.counts[0]).text);
}

static pfw_status match(matching *state, pfw_error *error)
{
    static const pfw_column columns[] = {
        {.name = "pairs", .type = PFW_TYPE_COUNT},
        {.name = "unmatched_from", .type = PFW_TYPE_COUNT},
        {.name = "unmatched_to", .type = PFW_TYPE_COUNT},
        {.name = "negative", .type = PFW_TYPE_COUNT},
        {.name = "min", .type = PFW_TYPE_DURATION},
        {.name = "p50", .type = PFW_TYPE_DURATION},
        {.name = "p99", .type = PFW_TYPE_DURATION},
        {.name = "max", .type = PFW_TYPE_DURATION},
    };
    pfw_reporter *reporter = state->reporter;

    PFW_TRY(read_side(state, reporter->options->from, reporter->options->from_where, error));
    state->side = TO;
    PFW_TRY(read_side(state, reporter->options->to, reporter->options->to_where, error));

    pfw_table *statistics = pfw_reporter_section(
        reporter, (pfw_section_spec){"latency", "Latency", PFW_COLUMNS(columns)});
    pfw_table *slowest =
        open_listing(state, (pfw_section_spec){"slowest", "Slowest pairs", .shown = 0},
                     (pfw_column){.name = "latency", .type = PFW_TYPE_DURATION});
    pfw_table *unmatched = open_listing(
        state, (pfw_section_spec){"unmatched", "Unmatched events", .shown = SLOWEST_SHOWN},
        (pfw_column){.name = "side", .type = PFW_TYPE_TEXT});

    if (!unmatched || !pair_up(state, unmatched))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_reporter_sort(reporter, unmatched, state->keys.count, PFW_ASCENDING, error));
    write_statistics(state, statistics, slowest);
    return PFW_OK;
}

pfw_status pfw_make_latency(pfw_reporter *reporter, pfw_error *error)
{
    matching state = {.reporter = reporter};
    pfw_table *arguments;

    PFW_TRY(pfw_run_table(reporter->run, pfw_run_argument_keys, &arguments, error));

    pfw_status status = parse_keys(reporter, arguments, &state.keys, error);

    pfw_table_close(arguments);
    if (status == PFW_OK)
        status = match(&state, error);
    for (size_t side = 0; side < SIDES; side++)
        free(state.events[side].items);
    free(state.pairs.items);
    pfw_dictionary_free(&state.key_ids);
    return status;
}
