/* /api/run: what the page needs before it can draw. */
#include <limits.h>

#include "context/launches.h"
#include "exec/run_table.h"
#include "expr/selection.h"
#include "trace/listing.h"
#include "trace/roles.h"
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
} problem_list;

static void add_problem(void *context, const pfw_problem *problem)
{
    problem_list *list = context;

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

    pfw_json_begin_array(out, "problems");
    pfw_run_problems(viewer->run, add_problem, &problems);
    pfw_json_end_array(out);
    pfw_json_add_integer(out, "problemCount", problems.count);
    pfw_json_add_integer(out, "cutFiles", facts->cut_files);

    pfw_json_begin_array(out, "fields");
    for (size_t id = 0; id < PFW_FIELD_ARGUMENT; id++)
        add_text(out, PFW_FIELD_NAMES[id]);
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

/* Each is [process, cat, whether that is GPU work or else launches it]. */
static pfw_status add_gpu_categories(pfw_call *call, pfw_error *error)
{
    const pfw_stage stage = {.group_by = "process,cat", .aggregates = "count"};
    pfw_table *groups = NULL;
    bool has_launches;

    PFW_TRY(pfw_run_has_launches(call->viewer->run, &has_launches, error));
    if (has_launches) {
        pfw_plan *plan = pfw_plan_open_stages(call->viewer->selection, &stage, 1);
        pfw_status status = pfw_plan_collect(call->viewer->run, plan, &groups, NULL, error);

        pfw_plan_close(plan);
        PFW_TRY(status);
    }

    pfw_json_begin_array(&call->reply, "gpuCategories");
    for (size_t row = 0; groups && row < groups->row_count; row++) {
        pfw_gpu_part part = pfw_gpu_part_of_cell(groups->texts, groups->columns[1].cells[row]);

        if (part != PFW_GPU_WORK && part != PFW_GPU_LAUNCH)
            continue;
        pfw_json_begin_array(&call->reply, NULL);
        add_cell(&call->reply, groups, 0, row);
        add_cell(&call->reply, groups, 1, row);
        pfw_json_add_boolean(&call->reply, NULL, part == PFW_GPU_WORK);
        pfw_json_end_array(&call->reply);
    }
    pfw_json_end_array(&call->reply);
    pfw_table_close(groups);
    return PFW_OK;
}

pfw_status pfw_answer_run(pfw_call *call, pfw_error *error)
{
    pfw_viewer *viewer = call->viewer;

    PFW_TRY(pfw_viewer_refresh(viewer, error));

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
