#include "report/replay/calls.h"

#include "report/io/tables.h"

#define PROCESS_KEY "run_dir,rank,process"
#define IS_SINGLE PFW_IS_IO " and kind != aggregated"
#define IS_OPEN "name ~ '^_*(f?open|openat|creat)(64)?(_2)?$'"
#define IS_CLOSE "name in (close, fclose)"

#define IS_STORED IS_SINGLE " and not " PFW_IS_SYSTEM_FILE

const char *const PFW_REPLAY_CLASS_NAMES[] = {
    "read",         "write",       "sync",           "datasync",   "open",       "close",
    "metadata",     "system file", "failed",         "copy",       "other sync", "unknown file",
    "unknown size", "no bytes",    "unknown offset", "aggregated",
};

/* For calls on stored files. The first test that holds decides, and a call that passes none is a
 * write. */
static const struct {
    pfw_replay_class class;
    const char *test;
} RULES[] = {
    {PFW_REPLAY_FAILED, "args.ret < 0"},
    {PFW_REPLAY_OPEN, IS_OPEN " and has(file)"},
    {PFW_REPLAY_CLOSE, IS_CLOSE " and has(file)"},
    {PFW_REPLAY_METADATA, "op == metadata"},
    {PFW_REPLAY_COPY, "op == copy"},
    {PFW_REPLAY_OTHER_SYNC, "op == sync and not name in (fsync, fdatasync)"},
    {PFW_REPLAY_NO_FILE, "not has(file)"},
    {PFW_REPLAY_SYNC, "name == fsync"},
    {PFW_REPLAY_DATASYNC, "name == fdatasync"},
    {PFW_REPLAY_NO_BYTES, "size == 0"},
    /* Past these bounds a record is damaged: no call moves more, and no file is longer. */
    {PFW_REPLAY_NO_SIZE, "not has(size) or size > 1TiB"},
    {PFW_REPLAY_NO_OFFSET, "not has(offset) or offset < 0 or offset > 1048576TiB"},
    {PFW_REPLAY_READ, "op == read"},
};

static const char *spell_class(pfw_reporter *reporter)
{
    const char *text = pfw_reporter_format(reporter, "%d", PFW_REPLAY_WRITE);

    for (size_t at = PFW_COUNT_OF(RULES); at-- > 0;)
        text =
            pfw_reporter_format(reporter, "if(%s, %d, %s)", RULES[at].test, RULES[at].class, text);
    return text;
}

enum {
    GROUP_CLASS = PFW_REPLAY_PROCESS + 1,
    GROUP_CALLS,
    GROUP_BYTES,
    GROUP_TIME,
    GROUP_FIRST
};

static void add_group(pfw_reporter *reporter, pfw_replay_total *total, const pfw_table *groups,
                      size_t row)
{
    pfw_reporter_add(reporter, &total->calls, pfw_cell_at(groups, GROUP_CALLS, row));
    pfw_reporter_add(reporter, &total->bytes, pfw_cell_at(groups, GROUP_BYTES, row));
    pfw_reporter_add(reporter, &total->time, pfw_cell_at(groups, GROUP_TIME, row));
}

static pfw_status count_groups(pfw_reporter *reporter, const char *test, const char *class,
                               pfw_replay_calls *calls, pfw_error *error)
{
    const pfw_stage stage = {.where = test,
                             .group_by =
                                 pfw_reporter_format(reporter, PROCESS_KEY ",class=%s", class),
                             .aggregates = "count,sum(size),sum(dur),min(ts)",
                             .sort = PROCESS_KEY};
    pfw_table *groups;
    size_t kept = 0;

    PFW_TRY(pfw_reporter_ask(reporter, PFW_STAGES(pfw_reporter_plan(reporter, NULL), stage),
                             &groups, error));
    for (size_t row = 0; row < groups->row_count; row++) {
        pfw_cell found = pfw_cell_at(groups, GROUP_CLASS, row);
        bool is_handle = found == PFW_REPLAY_OPEN || found == PFW_REPLAY_CLOSE;

        add_group(reporter, &calls->totals[is_handle ? PFW_REPLAY_METADATA : found], groups, row);
        if (found >= PFW_REPLAY_OPEN)
            continue;
        calls->first_ns = PFW_MIN(calls->first_ns, pfw_cell_at(groups, GROUP_FIRST, row));
        for (size_t at = 0; at < GROUP_CLASS; at++)
            groups->columns[at].cells[kept] = pfw_cell_at(groups, at, row);
        kept++;
    }
    groups->row_count = kept;
    pfw_table_keep_first(groups, GROUP_CLASS);
    calls->process_count += groups->row_count;
    return PFW_OK;
}

pfw_status pfw_replay_count_calls(pfw_reporter *reporter, pfw_replay_calls *calls, pfw_error *error)
{
    *calls = (pfw_replay_calls){.first_ns = INT64_MAX};
    for (size_t at = 0; at < PFW_REPLAY_CLASSES; at++)
        calls->totals[at] = (pfw_replay_total){0, PFW_MISSING, PFW_MISSING};

    PFW_TRY(count_groups(reporter, IS_STORED, spell_class(reporter), calls, error));
    PFW_TRY(count_groups(reporter, IS_SINGLE " and " PFW_IS_SYSTEM_FILE,
                         pfw_reporter_format(reporter, "%d", PFW_REPLAY_SYSTEM_FILE), calls,
                         error));
    return count_groups(reporter, PFW_IS_IO " and kind == aggregated",
                        pfw_reporter_format(reporter, "%d", PFW_REPLAY_AGGREGATED), calls, error);
}

pfw_plan *pfw_replay_plan_actions(pfw_reporter *reporter)
{
    const pfw_stage classify = {
        .where = IS_STORED " and (op != metadata or " IS_OPEN " or " IS_CLOSE ")",
        .fields = pfw_reporter_format(reporter, PROCESS_KEY ",ts,dur,action=%s,file,offset,size",
                                      spell_class(reporter))};
    const pfw_stage order = {.where =
                                 pfw_reporter_format(reporter, "action < %d", PFW_REPLAY_ACTIONS),
                             .sort = PROCESS_KEY ",ts"};

    return PFW_STAGES(pfw_reporter_plan(reporter, NULL), classify, order);
}
