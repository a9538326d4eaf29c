/* /api/findings, /api/budget and /api/flame: what pfw-report knows, in the form that the page
 * draws. */
#include "report/budget_tables.h"
#include "report/call_tree.h"
#include "view/grid.h"
#include "write/cell.h"

enum {
    MOST_FINDINGS = 50,
    MOST_HEAT_CELLS = 1 << 20,
    PARTS = PFW_BUDGET_TIMES - 1, /* all but the span */
    SHARE_STEPS = 40,             /* as in heat.js */
    MOST_FRAMES = 20000
};

typedef struct {
    pfw_reporter base;
    pfw_call *call;
} call_reporter;

static void add_notes(pfw_buffer *out, const pfw_note *notes, size_t count, const char *key,
                      pfw_note_kind kind)
{
    pfw_json_begin_array(out, key);
    for (size_t at = 0; at < count; at++) {
        if (notes[at].kind == kind)
            pfw_json_add_string(out, NULL, pfw_bytes_of(notes[at].text));
    }
    pfw_json_end_array(out);
}

pfw_status pfw_answer_findings(pfw_call *call, pfw_error *error)
{
    pfw_buffer *out = &call->reply;
    pfw_report *report;

    PFW_TRY(pfw_call_select(call, error));
    PFW_TRY(
        pfw_report_run(call->viewer->run, NULL,
                       &(pfw_report_options){"diagnose", call->selection, .limit = MOST_FINDINGS},
                       &report, error));

    pfw_json_begin_object(out, NULL);
    add_notes(out, report->notes, report->note_count, "sentences", PFW_NOTE_FINDING);
    add_notes(out, report->notes, report->note_count, "warnings", PFW_NOTE_WARNING);

    pfw_status status = pfw_call_add_table(call, "rows", report->tables[0].table, error);

    pfw_json_end_object(out);
    pfw_report_close(report);
    return status;
}

/* The maker adds members to the reply, which then gets its warnings. */
static pfw_status answer_with(pfw_call *call, pfw_report_maker *maker, pfw_error *error)
{
    PFW_TRY(pfw_call_select(call, error));

    const pfw_report_options options = {.selection = call->selection};
    pfw_result *result = calloc(1, sizeof *result);
    call_reporter reporter = {{call->viewer->run, .options = &options, .result = result}, call};

    if (!result)
        return pfw_fail_memory(error);

    pfw_status status = pfw_reporter_open(&reporter.base, error);

    pfw_json_begin_object(&call->reply, NULL);
    if (status == PFW_OK)
        status = pfw_reporter_make(&reporter.base, "view", maker, error);
    add_notes(&call->reply, result->notes.items, result->notes.count, "warnings", PFW_NOTE_WARNING);
    pfw_json_end_object(&call->reply);

    pfw_reporter_close(&reporter.base);
    pfw_report_close(&result->report);
    return status;
}

typedef struct {
    int64_t bucket_ns; /* 0 if no heat map is wanted */
    int64_t begin_ns;  /* of the first bucket */
    int64_t origin_ns;
    size_t columns;
    PFW_ARRAY(float) shares; /* by rank, column and part */
    bool is_too_large;
} heat_map;

static pfw_status read_heat_map(heat_map *map, const pfw_call *call, pfw_error *error)
{
    pfw_grid grid;

    if (!pfw_call_text(call, "columns"))
        return PFW_OK;
    PFW_TRY(pfw_grid_read(&grid, call, error));

    map->origin_ns = grid.origin_ns;
    map->bucket_ns = (grid.end_ns - grid.begin_ns - 1) / grid.columns + 1;
    map->begin_ns = grid.begin_ns - (grid.begin_ns - grid.origin_ns) % map->bucket_ns;
    map->columns = (size_t)((grid.end_ns - map->begin_ns - 1) / map->bucket_ns + 1);
    return PFW_OK;
}

static bool add_piece(void *context, const pfw_budget_piece *piece)
{
    heat_map *map = context;
    uint64_t column =
        ((uint64_t)piece->time.begin_ns - (uint64_t)map->begin_ns) / (uint64_t)map->bucket_ns;
    size_t cells = (piece->row + 1) * map->columns;

    map->is_too_large = cells > MOST_HEAT_CELLS;
    if (map->is_too_large || !PFW_EXTEND(map->shares, cells * PARTS))
        return false;
    for (size_t part = 0; part < PARTS && column < map->columns; part++)
        map->shares.items[(piece->row * map->columns + column) * PARTS + part] +=
            (float)piece->times_ns[1 + part] / (float)map->bucket_ns;
    return true;
}

/* A text for each rank, with a letter from '0' on for each column and part. A share is rounded up
 * to the first step, so that nothing vanishes. */
static void write_heat_map(const heat_map *map, pfw_buffer *out)
{
    size_t letters = map->columns * PARTS;

    pfw_json_add_integer(out, "from", map->begin_ns - map->origin_ns);
    pfw_json_add_integer(out, "bucket", map->bucket_ns);
    pfw_json_begin_array(out, "heat");
    for (size_t first = 0; first < map->shares.count; first += letters) {
        pfw_json_begin_value(out, NULL);
        pfw_buffer_add_byte(out, '"');
        for (const float *share = &map->shares.items[first];
             share < &map->shares.items[first + letters]; share++)
            pfw_buffer_add_byte(
                out, (char)('0' + PFW_MAX((int)(*share * SHARE_STEPS + 0.5F), *share > 0)));
        pfw_buffer_add_byte(out, '"');
    }
    pfw_json_end_array(out);
}

/* An array for each column: the names would be most of a table of objects. */
static void write_columns(pfw_buffer *out, const char *key, const pfw_table *table, size_t first,
                          size_t end)
{
    pfw_json_begin_object(out, key);
    for (const pfw_column *column = table->columns + first; column < table->columns + end;
         column++) {
        pfw_json_begin_array(out, column->name);
        for (size_t row = 0; row < table->row_count; row++) {
            pfw_json_begin_value(out, NULL);
            pfw_render_json_value(out, table->texts, column->type, column->cells[row]);
        }
        pfw_json_end_array(out);
    }
    pfw_json_end_object(out);
}

static pfw_status measure_budget(pfw_reporter *reporter, pfw_call *call, heat_map *map,
                                 pfw_error *error)
{
    const pfw_table *ranks;

    PFW_TRY(read_heat_map(map, call, error));

    const pfw_budget_cuts cuts = {
        .bucket_ns = map->bucket_ns, .take = map->bucket_ns ? add_piece : NULL, .context = map};
    pfw_status status = pfw_budget_measure(reporter, &cuts, error);

    if (map->is_too_large)
        return pfw_fail(error, PFW_BAD_INPUT,
                        "a heat map has at most %d cells; ask for fewer ranks or columns",
                        MOST_HEAT_CELLS);
    PFW_TRY(status);
    PFW_TRY(pfw_budget_ranks(reporter, &ranks, error));

    write_columns(&call->reply, "times", ranks, PFW_BUDGET_SPAN, PFW_BUDGET_TIMES);
    write_columns(&call->reply, "threads", ranks, PFW_BUDGET_RANK, PFW_BUDGET_JOB + 1);
    if (map->bucket_ns)
        write_heat_map(map, &call->reply);
    return PFW_OK;
}

static pfw_status make_budget(pfw_reporter *reporter, pfw_error *error)
{
    heat_map map = {0};
    pfw_status status = measure_budget(reporter, ((call_reporter *)reporter)->call, &map, error);

    free(map.shares.items);
    return status;
}

pfw_status pfw_answer_budget(pfw_call *call, pfw_error *error)
{
    return answer_with(call, make_budget, error);
}

typedef struct {
    double width_ns; /* children can overlap, so this may pass the total */
    double below_ns;
    uint32_t number; /* in the reply */
} frame;

/* Gives the width that a frame needs to be sent. */
static double measure_frames(const pfw_tree *tree, frame *frames)
{
    double least_ns = 0;

    for (size_t at = tree->nodes.count; at-- > 0;) {
        const pfw_tree_node *node = &tree->nodes.items[at];

        frames[at].width_ns =
            PFW_MAX((double)node->total_ns, (double)node->self_ns + frames[at].below_ns);
        frames[node->parent].below_ns += frames[at].width_ns;
    }
    for (size_t sent = tree->nodes.count; sent > MOST_FRAMES;) {
        least_ns = 2 * least_ns + 1;
        sent = 0;
        for (size_t at = 0; at < tree->nodes.count; at++)
            sent += frames[at].width_ns >= least_ns;
    }
    return least_ns;
}

/* Each is [parent, name, count, total, self, width, bytes], after its parent. The first is the
 * root. */
static void write_frames(pfw_call *call, const pfw_tree *tree, frame *frames)
{
    pfw_buffer *out = &call->reply;
    double least_ns = measure_frames(tree, frames);
    uint32_t sent = 0;

    pfw_json_begin_array(out, "frames");
    for (size_t at = 0; at < tree->nodes.count; at++) {
        const pfw_tree_node *node = &tree->nodes.items[at];

        if (frames[at].width_ns < least_ns)
            continue;
        frames[at].number = sent++;
        pfw_json_begin_array(out, NULL);
        pfw_json_add_integer(out, NULL, frames[node->parent].number);
        pfw_json_add_string(out, NULL,
                            at ? pfw_texts_get(pfw_run_texts(call->viewer->run), node->name)
                               : PFW_LITERAL(""));
        pfw_json_add_integer(out, NULL, node->count);
        pfw_json_add_integer(out, NULL, node->total_ns);
        pfw_json_add_integer(out, NULL, node->self_ns);
        pfw_json_add_integer(out, NULL, (pfw_wide)frames[at].width_ns);
        pfw_json_add_integer(out, NULL, node->bytes);
        pfw_json_end_array(out);
    }
    pfw_json_end_array(out);
    pfw_json_add_boolean(out, "leavesOutGpu", tree->leaves_out_gpu_work);
    pfw_json_add_integer(out, "omitted", tree->nodes.count - sent);
}

static pfw_status make_flame(pfw_reporter *reporter, pfw_error *error)
{
    pfw_call *call = ((call_reporter *)reporter)->call;
    pfw_tree_kind kind = pfw_call_text(call, "callers") ? PFW_TREE_OF_CALLERS
                         : pfw_call_text(call, "gpu")   ? PFW_TREE_OF_GPU_WORK
                                                        : PFW_TREE_OF_CALLEES;
    pfw_tree tree = {0};
    pfw_status status = pfw_tree_build(reporter, call->selection, kind, &tree, error);
    frame *frames = pfw_arena_array(&reporter->scratch, tree.nodes.count + 1, sizeof *frames);

    reporter->failed |= !frames;
    if (status == PFW_OK && frames)
        write_frames(call, &tree, frames);
    free(tree.nodes.items);
    return status;
}

pfw_status pfw_answer_flame(pfw_call *call, pfw_error *error)
{
    return answer_with(call, make_flame, error);
}
