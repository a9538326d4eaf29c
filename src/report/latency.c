/* Pairs the events that send with those that receive: equal keys, first in, first out. */
#include "report/kinds.h"

#include <inttypes.h>

#include "exec/run_table.h"
#include "expr/field.h"
#include "report/bins.h"
#include "report/join.h"

#define IS_PAIR "has(sent) and has(received)"
#define LATENCY "received - sent"

enum {
    MOST_KEYS = 16,
    SLOWEST_SHOWN = 10
};

enum {
    FROM,
    TO,
    SIDES
};

/* The id of a flow holds only within its profile. */
static const char *const FLOW_SCOPE[] = {"run_dir", "host", "rank"};

typedef struct {
    size_t count;
    const char *names[MOST_KEYS]; /* as typed */
    const char *fields[MOST_KEYS];
} key_list;

typedef struct {
    pfw_reporter *reporter;
    key_list keys;
    const char *key_columns; /* their names in the plans here, each followed by a comma */
    bool has_flows;          /* so FLOW_SCOPE follows the keys, and is not shown */
    pfw_cell keyless[SIDES];
    pfw_table *
        pairs; /* the keys, scope, turn, sent and received; an unmatched event lacks one of those */
} matching;

static size_t turn_column(const matching *state)
{
    return state->keys.count + (state->has_flows ? PFW_COUNT_OF(FLOW_SCOPE) : 0);
}

static pfw_status check_options(const pfw_report_options *options, pfw_error *error)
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
        keys->names[keys->count] = word;
        keys->fields[keys->count] = name;
        rest = comma ? comma + 1 : NULL;
    }
    return PFW_OK;
}

/* The events that have every key, in order of time. A turn of 0 stands after their keys. */
static pfw_status list_events(matching *state, const pfw_selection *selection, size_t side,
                              pfw_table **events, pfw_error *error)
{
    pfw_reporter *reporter = state->reporter;
    pfw_builder *tests = &reporter->tests;
    const pfw_expression *single = NULL;
    const pfw_expression *has_keys[MOST_KEYS];
    pfw_table *keyless;

    PFW_TRY(pfw_reporter_keep_single(reporter, selection, &single, error));
    for (size_t at = 0; at < state->keys.count; at++)
        has_keys[at] = pfw_expr_has(tests, state->keys.fields[at]);

    const pfw_expression *is_whole = pfw_expr_join(tests, PFW_OP_AND, has_keys, state->keys.count);
    const pfw_expression *lacks_key = pfw_expr_not(tests, is_whole);
    pfw_plan *plan = pfw_plan_open(selection);

    pfw_plan_filter(plan, single ? pfw_expr_and(tests, single, lacks_key) : lacks_key);
    PFW_TRY(pfw_reporter_ask(reporter, PFW_STAGES(plan, {.aggregates = "count"}), &keyless, error));
    state->keyless[side] = pfw_cell_at(keyless, 0, 0);

    plan = pfw_plan_open(selection);
    pfw_plan_filter(plan, single ? pfw_expr_and(tests, single, is_whole) : is_whole);
    pfw_plan_sort(plan, "start", PFW_ASCENDING);
    for (size_t at = 0; at < state->keys.count; at++)
        pfw_plan_project_as(plan, pfw_reporter_format(reporter, "key%zu", at),
                            pfw_expr_field(tests, state->keys.fields[at]));
    for (size_t at = 0; state->has_flows && at < PFW_COUNT_OF(FLOW_SCOPE); at++)
        pfw_plan_project(plan, FLOW_SCOPE[at]);
    pfw_plan_project_as(plan, "turn", pfw_expr_integer(tests, PFW_TYPE_COUNT, 0));
    pfw_plan_project_as(plan, side == FROM ? "sent" : "received", pfw_expr_column(tests, "start"));
    return pfw_reporter_ask(reporter, plan, events, error);
}

/* The names and the test are the user's own words. */
static pfw_status read_side(matching *state, size_t side, const char *name, const char *where,
                            pfw_table **events, pfw_error *error)
{
    pfw_reporter *reporter = state->reporter;
    pfw_selection *selection;

    PFW_TRY(pfw_selection_narrow(reporter->options->selection, &selection, error));

    pfw_status status = pfw_selection_add(selection, "name", name, error);

    if (status == PFW_OK && where)
        status = pfw_selection_add(selection, "where", where, error);
    if (status == PFW_OK)
        status = list_events(state, selection, side, events, error);
    pfw_selection_close(selection);
    PFW_TRY(status);

    if (state->keyless[side] > 0)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "%s events named %s lack a field of the key %s",
                          pfw_human_count(state->keyless[side]).text, name, reporter->options->key);
    else if ((*events)->row_count == 0)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING, "no selected event is named %s%s%s", name,
                          !where         ? ""
                          : side == FROM ? " and passes --from-where"
                                         : " and passes --to-where",
                          pfw_reporter_suggest(reporter, name));
    return pfw_number_repeats(*events, turn_column(state)) ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status ask_pairs(const matching *state, pfw_stage stage, pfw_table **answer,
                            pfw_error *error)
{
    return pfw_reporter_ask(state->reporter, PFW_STAGES(pfw_plan_open_table(state->pairs), stage),
                            answer, error);
}

/* The stage's fields follow the keys, which get their names back: those may be any words. */
static pfw_status write_listing(const matching *state, pfw_section_spec spec, pfw_stage stage,
                                pfw_error *error)
{
    pfw_column columns[MOST_KEYS + 2];
    pfw_table *rows;

    stage.fields = pfw_reporter_format(state->reporter, "%s%s", state->key_columns, stage.fields);
    PFW_TRY(ask_pairs(state, stage, &rows, error));

    pfw_table named = *rows;

    named.columns = memcpy(columns, rows->columns, rows->column_count * sizeof *columns);
    for (size_t at = 0; at < state->keys.count; at++)
        columns[at].name = state->keys.names[at];
    pfw_reporter_section_of(state->reporter, spec, &named);
    return PFW_OK;
}

static pfw_status write_statistics(const matching *state, pfw_error *error)
{
    const char *aggregates = pfw_reporter_format(
        state->reporter,
        "pairs=coalesce(sum(" IS_PAIR "), 0),"
        "unmatched_from=coalesce(sum(not has(received)), 0) + %" PRId64 ","
        "unmatched_to=coalesce(sum(not has(sent)), 0) + %" PRId64 ","
        "negative=coalesce(sum(received < sent), 0),"
        "min=min(" LATENCY "),p50=p50(" LATENCY "),p99=p99(" LATENCY "),max=max(" LATENCY ")",
        state->keyless[FROM], state->keyless[TO]);
    pfw_table *statistics;

    PFW_TRY(ask_pairs(state, (pfw_stage){.aggregates = aggregates}, &statistics, error));
    pfw_reporter_section_of(state->reporter, (pfw_section_spec){"latency", "Latency", .shown = 0},
                            statistics);
    return PFW_OK;
}

static pfw_status write_histogram(const matching *state, pfw_error *error)
{
    pfw_histogram bins = {0};
    pfw_table *latencies;

    PFW_TRY(ask_pairs(state, (pfw_stage){.where = IS_PAIR, .fields = LATENCY}, &latencies, error));
    for (size_t row = 0; row < latencies->row_count; row++)
        pfw_histogram_add(
            &bins, (int64_t)pfw_reporter_wide(state->reporter, pfw_cell_at(latencies, 0, row)), 1);
    pfw_bins_section(state->reporter, "Pairs by latency", PFW_TYPE_DURATION, &bins);
    if (bins.counts[0] > 0)
        pfw_reporter_note(
            state->reporter, PFW_NOTE_WARNING,
            "%s pairs were received before they were sent: clocks disagree, or the key "
            "repeats and events were lost",
            pfw_human_count((int64_t)bins.counts[0]).text);
    return PFW_OK;
}

static pfw_status find_flows(matching *state, pfw_error *error)
{
    pfw_reporter *reporter = state->reporter;
    pfw_plan *plan = pfw_reporter_plan(reporter, NULL);
    pfw_stage flows = {.where = "args.ph == s", .limited = true, .limit = 1, .fields = "name"};
    pfw_table *found;

    PFW_TRY(pfw_reporter_ask(reporter, PFW_STAGES(plan, flows), &found, error));
    state->has_flows = found->row_count > 0;
    return PFW_OK;
}

static pfw_status match(matching *state, pfw_error *error)
{
    const pfw_report_options *options = state->reporter->options;
    const pfw_stage slowest = {.where = IS_PAIR,
                               .sort = "-latency,sent",
                               .limited = true,
                               .limit = options->limit ? options->limit : SLOWEST_SHOWN,
                               .fields = "start=sent,latency=" LATENCY};
    const pfw_stage unmatched = {
        .where = "not (" IS_PAIR ")",
        .sort = "start",
        .fields = "start=coalesce(sent, received),side=if(has(sent), 'from', 'to')"};
    pfw_table *sent = NULL;
    pfw_table *received = NULL;

    PFW_TRY(read_side(state, FROM, options->from, options->from_where, &sent, error));
    PFW_TRY(read_side(state, TO, options->to, options->to_where, &received, error));
    PFW_TRY(pfw_join(state->reporter, PFW_OUTER_JOIN, sent, received, turn_column(state) + 1,
                     &state->pairs, error));

    PFW_TRY(write_statistics(state, error));
    PFW_TRY(write_listing(state, (pfw_section_spec){"slowest", "Slowest pairs", .shown = 0},
                          slowest, error));
    PFW_TRY(write_listing(
        state, (pfw_section_spec){"unmatched", "Unmatched events", .shown = SLOWEST_SHOWN},
        unmatched, error));
    return write_histogram(state, error);
}

static pfw_status make_latency(pfw_reporter *reporter, pfw_error *error)
{
    matching state = {.reporter = reporter, .key_columns = ""};
    pfw_table *arguments;

    reporter->spills_early = true;
    PFW_TRY(pfw_run_table(reporter->run, pfw_run_argument_keys, &arguments, error));

    pfw_status status = parse_keys(reporter, arguments, &state.keys, error);

    pfw_table_close(arguments);
    PFW_TRY(status);
    for (size_t at = 0; at < state.keys.count; at++) {
        state.key_columns = pfw_reporter_format(reporter, "%skey%zu,", state.key_columns, at);
        if (strcmp(state.keys.fields[at], "args.id") == 0)
            PFW_TRY(find_flows(&state, error));
    }
    return match(&state, error);
}

static const pfw_report_option OPTIONS[] = {
    {"from", "NAME", PFW_REPORT_TEXT, PFW_REPORT_MEMBER(from), "the events that send"},
    {"to", "NAME", PFW_REPORT_TEXT, PFW_REPORT_MEMBER(to), "the events that receive"},
    {"key", "FIELDS", PFW_REPORT_TEXT, PFW_REPORT_MEMBER(key),
     "the arguments or fields that a pair shares"},
    {"from-where", "EXPR", PFW_REPORT_TEXT, PFW_REPORT_MEMBER(from_where),
     "a test of the senders alone"},
    {"to-where", "EXPR", PFW_REPORT_TEXT, PFW_REPORT_MEMBER(to_where),
     "a test of the receivers alone"},
    {0},
};

const pfw_report_kind PFW_LATENCY_REPORT = {
    .heading = "Message latency",
    .make = make_latency,
    .example = "run/ --from send --to receive --key sender,number",
    .options = OPTIONS,
    .check = check_options,
};
