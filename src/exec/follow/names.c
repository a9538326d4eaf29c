#include "exec/follow/names.h"

#include "base/clock.h"
#include "base/human.h"
#include "base/notice.h"
#include "exec/sensitivity.h"
#include "index/refresh/growth.h"
#include "model/run.h"

#define FIELD(name) PFW_FIELD_BIT(PFW_FIELD_##name)
#define IS_HASH " ~ '^#[0-9a-f]+$'"

static const struct {
    pfw_field_set fields;
    const char *test;
    const char *lack;
} KINDS[] = {
    {FIELD(RANK), "not has(rank)", "a rank"},
    {FIELD(HOST) | FIELD(PROCESS), "host" IS_HASH, "the name of their host"},
    {FIELD(FILE), "file" IS_HASH, "the name of their file"},
};

pfw_field_set pfw_fields_to_await(const pfw_plan *plan)
{
    pfw_plan *without_defaults = pfw_plan_extend(plan);

    pfw_plan_keep_lines(without_defaults);

    pfw_field_set named = pfw_plan_fields(without_defaults ? without_defaults : plan);

    pfw_plan_close(without_defaults);
    return named | (pfw_plan_fields(plan) & ~FIELD(RANK));
}

/* Sets the kind's bit for each trace that lacks such a name. */
static pfw_status find_lacks(const pfw_awaited_names *names, const pfw_address_ranges *rows,
                             size_t kind, unsigned char *lacks, pfw_error *error)
{
    const pfw_stage stage = {.where = KINDS[kind].test, .group_by = "trace", .aggregates = "count"};
    pfw_table *traces;

    PFW_TRY(pfw_ask_rows(names->run, names->kind, rows, stage, &traces, error));
    for (size_t row = 0; row < traces->row_count; row++)
        lacks[pfw_run_trace_of(names->run, traces->columns[0].cells[row])] |= 1U << kind;
    pfw_table_close(traces);
    return PFW_OK;
}

static void give_up(pfw_awaited_names *names, size_t trace, unsigned lacks)
{
    pfw_buffer path = {0};

    names->run->index.tails[trace].unawaited |= lacks;
    for (size_t kind = 0; kind < PFW_COUNT_OF(KINDS); kind++) {
        if ((lacks & ~names->told) >> kind & 1 && pfw_run_trace_path(names->run, trace, &path))
            pfw_notice(&names->run->options,
                       "%s: some events still lack %s after %s; they are taken without it, as are "
                       "any such of other traces",
                       path.data, KINDS[kind].lack, pfw_human_time((double)names->wait_ns).text);
    }
    names->told |= lacks;
    pfw_buffer_free(&path);
}

static void decide(pfw_awaited_names *names, const unsigned char *lacks)
{
    int64_t now_ns = pfw_clock_ns();

    names->is_holding = false;
    names->oldest_ns = now_ns;
    for (size_t trace = 0; trace < names->run->index.traces.count; trace++) {
        pfw_tail *tail = &names->run->index.tails[trace];
        unsigned awaited = lacks[trace] & ~tail->unawaited;

        tail->held_ns = !awaited ? 0 : tail->held_ns ? tail->held_ns : now_ns;
        if (tail->held_ns && now_ns - tail->held_ns >= names->wait_ns) {
            give_up(names, trace, awaited);
            tail->held_ns = 0;
        }
        names->is_holding |= tail->held_ns != 0;
        names->oldest_ns = PFW_MIN(names->oldest_ns, tail->held_ns ? tail->held_ns : now_ns);
    }
}

pfw_status pfw_awaited_names_hold(pfw_awaited_names *names, const pfw_address_ranges *rows,
                                  pfw_error *error)
{
    unsigned char *lacks = calloc(names->run->index.traces.count + 1, 1);
    pfw_status status = lacks ? PFW_OK : pfw_fail_memory(error);

    for (size_t kind = 0; status == PFW_OK && rows->count && kind < PFW_COUNT_OF(KINDS); kind++) {
        if (names->fields & KINDS[kind].fields)
            status = find_lacks(names, rows, kind, lacks, error);
    }
    if (status == PFW_OK)
        decide(names, lacks);
    free(lacks);
    return status;
}

int64_t pfw_awaited_names_first_ns(const pfw_awaited_names *names)
{
    const pfw_run *run = names->run;
    int64_t first_ns = INT64_MAX;

    for (size_t trace = 0; names->is_holding && trace < run->index.traces.count; trace++) {
        const pfw_trace_record *record = pfw_run_record(run, trace);
        const pfw_tail *tail = &run->index.tails[trace];
        uint64_t chunks = 0;

        for (size_t at = 0; tail->held_ns && at < record->extent_count; at++) {
            pfw_extent shifted;

            chunks += record->extents[at].chunks;
            if (chunks > tail->given_chunks)
                first_ns = PFW_MIN(
                    first_ns,
                    pfw_run_outline(run, trace, &record->extents[at], &shifted)->time_ns.least);
        }
    }
    return first_ns;
}
