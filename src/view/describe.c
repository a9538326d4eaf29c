/* /api/run: what the page needs before it can draw. */
#include <inttypes.h>
#include <limits.h>

#include "base/json.h"
#include "expr/selection.h"
#include "model/metadata.h"
#include "trace/listing.h"
#include "view/call.h"
#include "write/render.h"

enum {
    MAX_LISTED_PROBLEMS = 20
};

static void add_string(pfw_buffer *out, const char *before, const char *text)
{
    pfw_buffer_add_text(out, before);
    pfw_json_write_string(out, pfw_bytes_of(text));
}

/* A command that is copied from the page may be pasted in any folder. */
static void add_path(pfw_buffer *out, const char *before, const char *path)
{
    char absolute[PATH_MAX];

    add_string(out, before, realpath(path, absolute) ? absolute : path);
}

static pfw_status add_paths(pfw_buffer *out, const pfw_viewer *viewer, pfw_error *error)
{
    pfw_listing listing = {0};
    pfw_status status = viewer->path_count ? PFW_OK : pfw_listing_open(&listing, NULL, 0, error);

    pfw_buffer_add_text(out, ",\"paths\":[");
    for (size_t i = 0; i < viewer->path_count; i++)
        add_path(out, i ? "," : "", viewer->paths[i]);
    if (status == PFW_OK && listing.folders.count)
        add_path(out, "",
                 listing.folders.items[0].is_whole ? listing.folders.items[0].path
                                                   : secure_getenv("PFW_RUN"));
    pfw_buffer_add_byte(out, ']');
    pfw_listing_close(&listing);
    return status;
}

/* Each is a list of a flag's name and, if it has one, its value. */
static void add_flags(pfw_buffer *out, const pfw_viewer *viewer)
{
    size_t count;
    const pfw_setting *settings = pfw_selection_settings(viewer->selection, &count);

    pfw_buffer_add_text(out, ",\"flags\":[");
    for (size_t i = 0; i < count; i++) {
        add_string(out, i ? ",[" : "[", PFW_FLAG_NAMES[settings[i].flag]);
        if (settings[i].value)
            (settings[i].document ? add_path : add_string)(out, ",", settings[i].value);
        pfw_buffer_add_byte(out, ']');
    }
    if (viewer->options->index_dir) {
        add_path(out, count ? ",[\"index-dir\"," : "[\"index-dir\",", viewer->options->index_dir);
        pfw_buffer_add_byte(out, ']');
    }
    pfw_buffer_add_byte(out, ']');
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
    add_string(list->out, list->count > 1 ? ",[" : "[", problem->path);
    add_string(list->out, ",", problem->cause);
    pfw_buffer_add_byte(list->out, ']');
}

static void add_facts(pfw_buffer *out, const pfw_viewer *viewer)
{
    const pfw_run_facts *facts = pfw_run_describe(viewer->run);
    bool has_times = facts->origin_ns != PFW_MISSING;
    problem_list problems = {.out = out};

    pfw_buffer_format(out, "{\"end\":%" PRId64 ",\"interval\":%" PRId64,
                      has_times ? facts->last_ns - facts->origin_ns : 0, facts->interval_ns);
    pfw_buffer_format(out, ",\"startsEarly\":%s",
                      facts->first_ns < facts->origin_ns ? "true" : "false");
    pfw_buffer_format(out,
                      ",\"files\":%" PRIu64 ",\"events\":%" PRIu64 ",\"counters\":%" PRIu64
                      ",\"threads\":%" PRIu64 ",\"version\":%" PRIu32 ",\"problems\":[",
                      facts->files, facts->events, facts->counters, viewer->thread_count,
                      viewer->tracks_hash);
    pfw_run_problems(viewer->run, add_problem, &problems);
    pfw_buffer_format(out, "],\"problemCount\":%zu,\"fields\":[", problems.count);
    for (size_t id = 0; id < PFW_FIELD_ARGUMENT; id++)
        add_string(out, id ? "," : "", PFW_FIELD_NAMES[id]);
    pfw_buffer_add_byte(out, ']');
}

/* The columns of pfw_run_metadata. */
enum {
    RECORD_HOST = 1,
    RECORD_PID,
    RECORD_TID,
    RECORD_KIND,
    RECORD_NAME
};

static bool is_text(const pfw_table *table, size_t column, size_t row, const char *text)
{
    pfw_cell cell = table->columns[column].cells[row];

    return pfw_cell_is_text(cell) && pfw_bytes_is(pfw_texts_get(table->texts, cell), text);
}

/* Each is [kind, host, pid, tid, label]. The tracer labels a thread with its own number. */
static pfw_status add_labels(pfw_call *call, pfw_error *error)
{
    pfw_buffer *out = &call->reply;
    pfw_table *records;
    size_t count = 0;

    PFW_TRY(pfw_run_metadata(call->viewer->run, &records, error));
    pfw_buffer_add_text(out, ",\"labels\":[");
    for (size_t row = 0; row < records->row_count && count < PFW_VIEW_MAX_ROWS; row++) {
        const pfw_column *columns = records->columns;
        bool is_thread = is_text(records, RECORD_KIND, row, "thread_name");

        if (!is_thread && !is_text(records, RECORD_KIND, row, "process_name"))
            continue;
        pfw_buffer_format(out, "%s[\"%s\",", count++ ? "," : "", is_thread ? "thread" : "process");
        for (size_t column = RECORD_HOST; column <= RECORD_TID; column++) {
            pfw_render_json_value(out, records->texts, columns[column].type,
                                  columns[column].cells[row]);
            pfw_buffer_add_byte(out, ',');
        }
        pfw_call_add_label(call, columns[RECORD_NAME].cells[row]);
        pfw_buffer_add_byte(out, ']');
    }
    pfw_buffer_add_byte(out, ']');
    pfw_table_close(records);
    return PFW_OK;
}

pfw_status pfw_answer_run(pfw_call *call, pfw_error *error)
{
    const pfw_style style = {.format = PFW_FORMAT_JSON, .as_array = true};
    pfw_viewer *viewer = call->viewer;
    pfw_table *keys;

    PFW_TRY(pfw_viewer_refresh(viewer, error));
    add_facts(&call->reply, viewer);
    add_flags(&call->reply, viewer);
    PFW_TRY(add_paths(&call->reply, viewer, error));
    PFW_TRY(add_labels(call, error));

    pfw_buffer_add_text(&call->reply, ",\"tracks\":");
    PFW_TRY(pfw_render_table(&call->reply, viewer->tracks, &style, error));

    PFW_TRY(pfw_run_argument_keys(viewer->run, &keys, error));
    keys->row_count = PFW_MIN(keys->row_count, (size_t)PFW_VIEW_MAX_ROWS);
    PFW_TRY(pfw_call_add_table(call, ",\"keys\":", keys, error));
    pfw_buffer_add_byte(&call->reply, '}');
    return PFW_OK;
}
