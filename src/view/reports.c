/* /api/findings and /api/flame: what pfw-report knows, in the form that the page draws. */
#include "view/reports.h"

#include "report/call_tree.h"

enum {
    MOST_FINDINGS = 50,
    MOST_FRAMES = 20000
};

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

pfw_status pfw_call_report(pfw_call_reporter *reporter, pfw_call *call, pfw_report_maker *maker,
                           pfw_error *error)
{
    pfw_result result = {0};

    reporter->call = call;
    reporter->options.selection = call->selection;
    reporter->base.run = call->viewer->run;
    reporter->base.texts = pfw_run_texts(call->viewer->run);
    reporter->base.options = &reporter->options;
    reporter->base.result = &result;
    pfw_json_begin_object(&call->reply, NULL);

    pfw_status status = pfw_reporter_make(&reporter->base, "view", maker, error);

    add_notes(&call->reply, result.notes.items, result.notes.count, "warnings", PFW_NOTE_WARNING);
    pfw_json_end_object(&call->reply);
    reporter->base.result = NULL;
    free(result.notes.items);
    pfw_arena_free(&result.storage);
    return status;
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

        frames[at].width_ns = PFW_MAX((double)node->total_ns, frames[at].below_ns);
        if (at)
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
        pfw_json_add_integer(out, NULL, (pfw_wide)(frames[at].width_ns - frames[at].below_ns));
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
    pfw_call *call = ((pfw_call_reporter *)reporter)->call;
    pfw_tree_kind kind = pfw_call_text(call, "callers") ? PFW_TREE_OF_CALLERS
                         : pfw_call_text(call, "gpu")   ? PFW_TREE_OF_GPU_WORK
                                                        : PFW_TREE_OF_CALLEES;
    pfw_tree tree = {.skips_self = true};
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
    pfw_call_reporter reporter = {0};

    PFW_TRY(pfw_call_select(call, error));

    pfw_status status = pfw_call_report(&reporter, call, make_flame, error);

    pfw_reporter_close(&reporter.base);
    return status;
}
