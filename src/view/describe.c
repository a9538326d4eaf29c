/* /api/run and /api/live: what the page needs before it can draw. */
#include <limits.h>

#include "context/launches.h"
#include "exec/run_table.h"
#include "expr/known_values.h"
#include "expr/parse.h"
#include "expr/selection.h"
#include "trace/listing.h"
#include "trace/roles.h"
#include "trace/torch.h"
#include "trace/writer.h"
#include "view/call.h"
#include "write/render.h"

enum {
    MAX_LISTED_PROBLEMS = 20
};

static void add_text(pfw_buffer *out, const char *text)
{
    pfw_json_add_string(out, NULL, pfw_bytes_of(text));
}

/* A command that is copied from the page may be pasted in any folder. */
static void add_path(pfw_buffer *out, const char *path)
{
    char absolute[PATH_MAX];

    add_text(out, realpath(path, absolute) ? absolute : path);
}

static pfw_status add_paths(pfw_buffer *out, const pfw_viewer *viewer, pfw_error *error)
{
    pfw_listing listing = {0};
    pfw_status status = viewer->path_count ? PFW_OK : pfw_listing_open(&listing, NULL, 0, error);

    pfw_json_begin_array(out, "paths");
    for (size_t i = 0; i < viewer->path_count; i++)
        add_path(out, viewer->paths[i]);
    if (status == PFW_OK && listing.folders.count)
        add_path(out, listing.folders.items[0].is_whole ? listing.folders.items[0].path
                                                        : secure_getenv("PFW_RUN"));
    pfw_json_end_array(out);
    pfw_listing_close(&listing);
    return status;
}

/* A list of its name and, if it has one, its value. */
static void add_flag(pfw_buffer *out, const char *name, const char *value, bool is_path)
{
    pfw_json_begin_array(out, NULL);
    add_text(out, name);
    if (value)
        (is_path ? add_path : add_text)(out, value);
    pfw_json_end_array(out);
}

static void add_flags(pfw_buffer *out, const pfw_viewer *viewer)
{
    size_t count;
    const pfw_setting *settings = pfw_selection_settings(viewer->selection, &count);

    pfw_json_begin_array(out, "flags");
    for (size_t i = 0; i < count; i++)
        add_flag(out, PFW_FLAG_NAMES[settings[i].flag], settings[i].value,
                 settings[i].document != NULL);
    if (viewer->options->index_dir)
        add_flag(out, "index-dir", viewer->options->index_dir, true);
    if (viewer->options->phases)
        add_flag(out, "phase", viewer->options->phases, false);
    if (*pfw_run_shifts(viewer->run))
        add_flag(out, "shift", pfw_run_shifts(viewer->run), false);
    pfw_json_end_array(out);
}

typedef struct {
    pfw_buffer *out;
    size_t count;
    size_t transient; /* those that a running job has as a matter of course */
} problem_list;

static void add_problem(void *context, const pfw_problem *problem)
{
    problem_list *list = context;

    list->transient += problem->kind == PFW_PROBLEM_CUT || problem->kind == PFW_PROBLEM_EMPTY ||
                       problem->kind == PFW_PROBLEM_MISSING_RANKS;
    if (list->count++ >= MAX_LISTED_PROBLEMS)
        return;
    pfw_json_begin_array(list->out, NULL);
    add_text(list->out, problem->path);
    add_text(list->out, problem->cause);
    pfw_json_end_array(list->out);
}

static void add_facts(pfw_buffer *out, const pfw_viewer *viewer)
{
    const pfw_run_facts *facts = pfw_run_describe(viewer->run);
    bool has_times = facts->origin_ns != PFW_MISSING;
    problem_list problems = {.out = out};

    pfw_json_add_integer(out, "end", has_times ? facts->last_ns - facts->origin_ns : 0);
    pfw_json_add_integer(out, "interval", facts->interval_ns);
    pfw_json_add_boolean(out, "startsEarly", facts->first_ns < facts->origin_ns);
    pfw_json_add_integer(out, "files", facts->files);
    pfw_json_add_integer(out, "events", facts->events);
    pfw_json_add_integer(out, "counters", facts->counters);
    pfw_json_add_integer(out, "threads", viewer->thread_count);
    pfw_json_add_integer(out, "version", viewer->tracks_hash);
    pfw_json_add_integer(out, "fingerprint", pfw_viewer_fingerprint(viewer));
    pfw_json_add_integer(out, "firstInventedId", PFW_FIRST_INVENTED_ID);
    pfw_json_add_integer(out, "inventedIds", PFW_INVENTED_IDS);

    pfw_json_begin_array(out, "problems");
    pfw_run_problems(viewer->run, add_problem, &problems);
    pfw_json_end_array(out);
    pfw_json_add_integer(out, "problemCount", problems.count);
    pfw_json_add_integer(out, "transientProblems", problems.transient);

    pfw_json_begin_array(out, "fields");
    for (size_t at = 0; pfw_field_name(at); at++)
        add_text(out, pfw_field_name(at));
    pfw_json_end_array(out);
}

static void add_cell(pfw_buffer *out, const pfw_table *table, size_t column, size_t row)
{
    pfw_json_begin_value(out, NULL);
    pfw_render_json_value(out, table->texts, table->columns[column].type,
                          table->columns[column].cells[row]);
}

/* The tracer labels a thread with its own number. */
static bool says_something(const pfw_texts *texts, pfw_cell label)
{
    const char *text = pfw_cell_is_text(label) ? pfw_texts_get(texts, label).data : "";

    return text[strspn(text, "0123456789")] != '\0';
}

/* Each is [process, tid, kind, label]. */
static pfw_status add_labels(pfw_call *call, pfw_error *error)
{
    pfw_buffer *out = &call->reply;
    pfw_table *records;
    size_t count = 0;

    PFW_TRY(pfw_run_table(call->viewer->run, pfw_run_metadata, &records, error));
    pfw_json_begin_array(out, "labels");
    for (size_t row = 0; row < records->row_count && count < PFW_VIEW_MAX_ROWS; row++) {
        pfw_cell kind = records->columns[PFW_METADATA_RECORD].cells[row];
        bool is_name = pfw_cell_is(records->texts, kind, "thread_name") ||
                       pfw_cell_is(records->texts, kind, "process_name");
        pfw_cell label =
            records->columns[is_name ? PFW_METADATA_NAME : PFW_METADATA_VALUE].cells[row];

        if ((!is_name && !pfw_cell_is(records->texts, kind, "process_labels")) ||
            !says_something(records->texts, label))
            continue;
        pfw_json_begin_array(out, NULL);
        add_cell(out, records, PFW_METADATA_PROCESS, row);
        add_cell(out, records, PFW_METADATA_TID, row);
        add_cell(out, records, PFW_METADATA_RECORD, row);
        pfw_call_add_label(call, NULL, label);
        pfw_json_end_array(out);
        count++;
    }
    pfw_json_end_array(out);
    pfw_table_close(records);
    return PFW_OK;
}

/* [process, cat, part, the field that ties work to its launch]. A part is "work", "launch" or
 * "annotation". In a run without launches, a category such as kernel is just a name. */
static void add_gpu_category(pfw_buffer *out, const pfw_table *groups, size_t row,
                             bool has_launches)
{
    pfw_cell cat = groups->columns[1].cells[row];
    pfw_gpu_part part = has_launches ? pfw_gpu_part_of_cell(groups->texts, cat) : PFW_GPU_NONE;

    if (part == PFW_GPU_NONE && !pfw_cell_is(groups->texts, cat, PFW_GPU_ANNOTATION))
        return;
    pfw_json_begin_array(out, NULL);
    add_cell(out, groups, 0, row);
    add_cell(out, groups, 1, row);
    add_text(out, part == PFW_GPU_WORK ? "work" : part == PFW_GPU_LAUNCH ? "launch" : "annotation");
    add_text(out, pfw_gpu_fields_of(pfw_texts_get(groups->texts, cat))->correlation);
    pfw_json_end_array(out);
}

static pfw_status add_gpu_categories(pfw_call *call, pfw_error *error)
{
    const pfw_query query = {
        .selection = call->viewer->selection, .group_by = "process,cat", .aggregates = "count"};
    pfw_run *run = call->viewer->run;
    pfw_table *groups = NULL;
    bool has_launches = pfw_run_gpu_content(run).has_launches;

    if (has_launches || pfw_run_knows_value(run, PFW_FIELD_CAT, PFW_LITERAL(PFW_GPU_ANNOTATION)))
        PFW_TRY(pfw_query_collect(run, &query, &groups, NULL, error));

    pfw_json_begin_array(&call->reply, "gpuCategories");
    for (size_t row = 0; groups && row < groups->row_count; row++)
        add_gpu_category(&call->reply, groups, row, has_launches);
    pfw_json_end_array(&call->reply);
    pfw_table_close(groups);
    return PFW_OK;
}

static pfw_status describe(pfw_call *call, pfw_error *error)
{
    const pfw_viewer *viewer = call->viewer;
    pfw_table keys = *viewer->argument_keys;

    keys.row_count = PFW_MIN(keys.row_count, (size_t)PFW_VIEW_MAX_ROWS);

    pfw_json_begin_object(&call->reply, NULL);
    add_facts(&call->reply, viewer);
    add_flags(&call->reply, viewer);
    PFW_TRY(add_paths(&call->reply, viewer, error));
    PFW_TRY(add_labels(call, error));
    PFW_TRY(add_gpu_categories(call, error));
    PFW_TRY(pfw_call_add_table(call, "tracks", viewer->tracks, error));
    PFW_TRY(pfw_call_add_table(call, "keys", &keys, error));
    pfw_json_end_object(&call->reply);
    return PFW_OK;
}

pfw_status pfw_answer_run(pfw_call *call, pfw_error *error)
{
    PFW_TRY(pfw_viewer_refresh(call->viewer, error));
    return describe(call, error);
}

/* For a job that is running. The reply is null while the run has the fingerprint that is known. */
pfw_status pfw_answer_live(pfw_call *call, pfw_error *error)
{
    int64_t known;

    PFW_TRY(pfw_call_integer(call, "known", 0, UINT32_MAX, &known, error));
    PFW_TRY(pfw_viewer_grow(call->viewer, error));
    if (pfw_viewer_fingerprint(call->viewer) != known)
        return describe(call, error);
    pfw_json_add_null(&call->reply, NULL);
    return PFW_OK;
}
