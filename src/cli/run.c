#include "cli/run.h"

#include "base/human.h"
#include "base/parallel.h"
#include "base/units.h"
#include "model/claims.h"
#include "trace/own_names.h"

/* Repeats are ORed, and or binds loosest. */
static pfw_status add_later_test(pfw_buffer *where, const pfw_option *option, const char *value,
                                 pfw_error *error)
{
    if (strcmp(option->name, "where") != 0)
        return pfw_fail(error, PFW_USAGE,
                        "it selects events, so put it before --then; after that, test the result's "
                        "columns with --where");
    pfw_buffer_format(where, "%s%s", where->length ? " or " : "", *value ? value : " ");
    return pfw_buffer_status(where, error);
}

static pfw_status select_by(void *target, const pfw_option *option, const char *value,
                            pfw_error *error)
{
    pfw_tool *tool = target;

    if (tool->later_where)
        return add_later_test(tool->later_where, option, value, error);
    if (!tool->selection)
        PFW_TRY(pfw_selection_open(&tool->selection, error));
    return pfw_selection_add(tool->selection, option->name, value, error);
}

static pfw_status add_phases(void *target, const pfw_option *option, const char *value,
                             pfw_error *error)
{
    pfw_tool *tool = target;

    (void)option;
    PFW_TRY(pfw_own_names_check(value, error));
    pfw_buffer_format(&tool->phases, "%s%s", tool->phases.length ? "," : "", value);
    tool->run_options.phases = pfw_buffer_string(&tool->phases);
    return pfw_buffer_status(&tool->phases, error);
}

static pfw_status add_shifts(void *target, const pfw_option *option, const char *value,
                             pfw_error *error)
{
    pfw_tool *tool = target;

    (void)option;
    if (!strchr(value, '='))
        return pfw_fail(error, PFW_USAGE, "give a host and a time, as in node02=-0.8s");
    pfw_buffer_format(&tool->shifts, "%s%s", tool->shifts.length ? "," : "", value);
    tool->run_options.shifts = pfw_buffer_string(&tool->shifts);
    return pfw_buffer_status(&tool->shifts, error);
}

static pfw_status set_threads(void *target, const pfw_option *option, const char *value,
                              pfw_error *error)
{
    int64_t threads;

    (void)option;
    PFW_TRY(pfw_whole_parse(pfw_bytes_of(value), PFW_QUANTITY_COUNT, 1, &threads, error));
    if (threads > PFW_MAX_THREADS)
        return pfw_fail(error, PFW_USAGE, "'%s' is too many: give 1 to %d", value, PFW_MAX_THREADS);
    *(unsigned *)target = (unsigned)threads;
    return PFW_OK;
}

const pfw_option PFW_SELECTION_OPTIONS[] = {
    {"name", 0, "LIST", select_by, 0, "event names or globs: read,write or 'fetch.*'"},
    {"cat", 0, "LIST", select_by, 0, "categories"},
    {"op", 0, "LIST", select_by, 0, "read, write, copy, sync or metadata"},
    {"host", 0, "LIST", select_by, 0, "host names"},
    {"file", 0, "LIST", select_by, 0, "the paths that calls used, or globs: '/data/*'"},
    {"exclude-file", 0, "LIST", select_by, 0, "leave out the calls on these paths"},
    {"trace", 0, "LIST", select_by, 0, "trace files of the run"},
    {"pid", 0, "LIST", select_by, 0, "process ids: 3,7 or 0-15"},
    {"tid", 0, "LIST", select_by, 0, "thread ids"},
    {"rank", 0, "LIST", select_by, 0, "ranks: 3,7 or 0-15"},
    {"epoch", 0, "LIST", select_by, 0, "epochs of training"},
    {"step", 0, "LIST", select_by, 0, "steps of training"},
    {"inside", 0, "LIST", select_by, 0, "events that have an ancestor of one of these names"},
    {"ts", 0, "A..B", select_by, 0, "events that start then: 10s..20s from the run's origin"},
    {"during", 0, "A..B", select_by, 0, "events that start then, or are still running at A"},
    {"at", 0, "TIME", select_by, 0, "the innermost event of each thread at that moment"},
    {"dur", 0, "A..B", select_by, 0, "durations: 5ms.. (ns us ms s m h)"},
    {"size", 0, "A..B", select_by, 0, "bytes moved: 4KiB..1MiB"},
    {"where", 0, "EXPR", select_by, 0, "'cat == POSIX and (dur > 5ms or args.ret < 0)'"},
    {"view", 0, "VIEW", select_by, 0, "io, compute, dlio or a view file"},
    {"save-view", 0, "FILE", pfw_option_text, offsetof(pfw_tool, save_view),
     "save this selection as a view file"},
    {"phase", 0, "ROLE=NAMES", add_phases, 0,
     "the job's own span names for compute, communication, "
     "waiting, checkpoint, loading, epoch or step"},
    {"counters", 0, NULL, select_by, 0, "counter samples instead of events"},
    {0},
};

const pfw_option PFW_THREAD_OPTIONS[] = {
    {"threads", 'j', "N", set_threads, offsetof(pfw_tool, run_options.threads),
     "the default is the usable CPUs, at most 32"},
    {0},
};

const pfw_option PFW_INDEX_OPTIONS[] = {
    {"index-dir", 0, "DIR", pfw_option_text, offsetof(pfw_tool, run_options.index_dir),
     "keep the index here, not beside the traces"},
    {"strict", 0, NULL, pfw_option_flag, offsetof(pfw_tool, is_strict),
     "exit with 1 if a file is cut or empty, a line is skipped, events were lost or a rank is "
     "missing"},
    {0},
};

const pfw_option PFW_READER_OPTIONS[] = {
    {"shift", 0, "HOST=TIME", add_shifts, 0, "add this to a host's times: node02=-0.8s"},
    {"align", 0, NULL, pfw_option_flag, offsetof(pfw_tool, aligns),
     "find the shifts from the ends of collectives"},
    {"no-index", 0, NULL, pfw_option_flag, offsetof(pfw_tool, run_options.no_index),
     "read every line, and write no index"},
    {"no-refresh", 0, NULL, pfw_option_flag, offsetof(pfw_tool, run_options.no_refresh),
     "trust the index without looking at the traces"},
    {"memory", 0, "SIZE", pfw_option_size, offsetof(pfw_tool, run_options.memory_bytes),
     "spill sorts, groups and percentiles past this; the default is half of what the process may "
     "use"},
    {0},
};

static pfw_status save_view(pfw_tool *tool, const pfw_run *run, pfw_error *error)
{
    if (!tool->save_view || tool->is_silent)
        return PFW_OK;
    PFW_TRY(pfw_run_check_output(run, tool->save_view, tool->force, error));
    return pfw_selection_write(tool->selection, tool->save_view, error);
}

static pfw_status align(pfw_tool *tool, pfw_run *run, pfw_error *error)
{
    pfw_alignment found;

    PFW_TRY(pfw_run_align(run, &found, error));

    pfw_human closeness = pfw_human_time((double)found.uncertainty_ns);
    if (found.reference && *pfw_run_shifts(run))
        pfw_tool_say(tool, "aligned with %s to about %s: --shift %s", found.reference,
                     closeness.text, pfw_run_shifts(run));
    else if (found.reference)
        pfw_tool_say(tool, "no shift: the recorded clocks agree with %s's to about %s",
                     found.reference, closeness.text);
    if (found.doubt)
        pfw_tool_warn(tool, "%s", found.doubt);
    return PFW_OK;
}

pfw_status pfw_tool_open_run(pfw_tool *tool, const char *const *paths, size_t path_count,
                             pfw_run **run, pfw_error *error)
{
    *run = NULL;

    pfw_status status = pfw_run_open(paths, path_count, &tool->run_options, run, error);

    pfw_progress_erase(&tool->progress);
    if (status == PFW_USAGE && !path_count && tool->save_view && !tool->run_options.shifts) {
        /* A view belongs to no run, so it can be saved where there is none. */
        PFW_TRY(save_view(tool, NULL, error));
        pfw_tool_say(tool, "saved %s; name a run to query it too", tool->save_view);
        return PFW_END;
    }
    if (status == PFW_OK && tool->aligns)
        status = align(tool, *run, error);
    if (status == PFW_OK)
        status = save_view(tool, *run, error);
    if (status != PFW_OK) {
        pfw_run_close(*run);
        *run = NULL;
    }
    return status;
}
