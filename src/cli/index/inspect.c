/* status and verify: the commands that write nothing. */
#include "base/human.h"
#include "base/terminal.h"
#include "cli/index/commands.h"
#include "cli/remarks.h"
#include "write/render.h"

#define LABEL "%-10s"

/* verify lists every place; status, the first few of each kind. */
enum {
    MAX_LISTED_OF_A_KIND = 10,
    KIND_COUNT = PFW_PROBLEM_KIND_COUNT
};

static const char *const KIND_LABELS[KIND_COUNT] = {
    [PFW_PROBLEM_CUT] = "cut",
    [PFW_PROBLEM_SKIPPED] = "skipped",
    [PFW_PROBLEM_FAILED] = "failed",
    [PFW_PROBLEM_STALE] = "stale",
    [PFW_PROBLEM_EMPTY] = "empty",
    [PFW_PROBLEM_MISSING_RANKS] = "missing",
    [PFW_PROBLEM_STRAY] = "stray",
    [PFW_PROBLEM_SEVERAL_JOBS] = "jobs",
    [PFW_PROBLEM_CLOCKS] = "clocks",
    [PFW_PROBLEM_CUT_INPUT] = "cut input",
    [PFW_PROBLEM_SKIPPED_RECORDS] = "unread",
    [PFW_PROBLEM_LOST_EVENTS] = "lost",
    [PFW_PROBLEM_NO_CLOCK] = "no clock",
    [PFW_PROBLEM_UNKNOWN_UNIT] = "unit",
};

typedef struct {
    uint64_t counts[KIND_COUNT];
    uint64_t losses;
    pfw_buffer places[KIND_COUNT];
    pfw_status status; /* of printing */
    pfw_error error;
} findings;

static void add_place(pfw_buffer *out, const pfw_problem *problem)
{
    pfw_buffer place = {0};

    pfw_problem_describe(&place, problem);
    pfw_terminal_text(out, pfw_buffer_bytes(&place));
    pfw_buffer_add_byte(out, '\n');
    out->failed |= place.failed;
    pfw_buffer_free(&place);
}

static bool is_of_run(pfw_problem_kind kind)
{
    return kind >= PFW_PROBLEM_MISSING_RANKS;
}

static void note_problem(void *context, const pfw_problem *problem)
{
    findings *found = ((pfw_tool *)context)->context;
    bool heads_its_kind = is_of_run(problem->kind) && !found->counts[problem->kind];

    found->losses += pfw_problem_is_loss(problem->kind);
    if (++found->counts[problem->kind] <= MAX_LISTED_OF_A_KIND) {
        pfw_buffer_format(&found->places[problem->kind], LABEL,
                          heads_its_kind ? KIND_LABELS[problem->kind] : "");
        add_place(&found->places[problem->kind], problem);
    }
}

static void describe_run(pfw_buffer *out, const pfw_run_facts *facts)
{
    pfw_buffer_format(out, LABEL "%s (%s stored, %s of text)\n", "files",
                      pfw_human_count((int64_t)facts->files).text,
                      pfw_human_bytes((double)facts->stored_bytes).text,
                      pfw_human_bytes((double)facts->text_bytes).text);

    pfw_buffer_format(out, LABEL "%s", "events", pfw_human_count((int64_t)facts->events).text);
    if (facts->aggregated_calls)
        pfw_buffer_format(out, " (%s in aggregated rows)",
                          pfw_human_count((int64_t)facts->aggregated_calls).text);
    pfw_buffer_add_byte(out, '\n');
    if (facts->counters)
        pfw_buffer_format(out, LABEL "%s\n", "counters",
                          pfw_human_count((int64_t)facts->counters).text);

    if (facts->repeated_lines)
        pfw_buffer_format(out, LABEL "%s lines that the tracer wrote again; each counts once\n",
                          "repeats", pfw_human_count((int64_t)facts->repeated_lines).text);

    if (facts->origin_ns != PFW_MISSING) {
        pfw_buffer_format(out, LABEL "%s from ts ", "span",
                          pfw_human_time((double)facts->last_ns - (double)facts->origin_ns).text);
        pfw_render_microseconds(out, facts->origin_ns);
        pfw_buffer_add_byte(out, '\n');
    }
}

static void describe_index(pfw_buffer *out, const pfw_index_state *state)
{
    const pfw_run_facts *facts = &state->facts;
    const struct {
        const char *name;
        uint64_t bytes;
    } parts[] = {
        {"columns", state->column_bytes},    {"windows", state->window_bytes},
        {"summaries", state->summary_bytes}, {"blooms", state->bloom_bytes},
        {"sketches", state->sketch_bytes},   {"names", state->name_bytes},
        {"derived", state->derived_bytes},
    };

    pfw_buffer_format(out, LABEL "%s", "index", pfw_human_bytes((double)facts->index_bytes).text);
    if (facts->stored_bytes)
        pfw_buffer_format(out, " (%.0f%% of the traces)",
                          100.0 * (double)facts->index_bytes / (double)facts->stored_bytes);
    pfw_buffer_add_text(out, ", ");
    pfw_count_describe(out, facts->chunks, "chunk");
    pfw_buffer_add_text(out, " in ");
    pfw_count_describe(out, state->segments, "segment");
    pfw_buffer_add_byte(out, '\n');

    for (size_t i = 0; i < PFW_COUNT_OF(parts); i++)
        pfw_buffer_format(out, LABEL LABEL "%9s\n", "", parts[i].name,
                          pfw_human_bytes((double)parts[i].bytes).text);
}

static void count_files(pfw_buffer *out, pfw_problem_kind kind, uint64_t count,
                        const pfw_index_state *state)
{
    pfw_buffer_format(out, LABEL, KIND_LABELS[kind]);
    if (kind == PFW_PROBLEM_SKIPPED) {
        pfw_count_describe(out, state->facts.skipped_lines, "line");
        pfw_buffer_add_text(out, " in ");
    }
    pfw_count_describe(out, count, "file");
    pfw_buffer_add_text(out, kind == PFW_PROBLEM_STALE ? "; `pfw-index build` catches up\n" : "\n");
}

static void describe_problems(pfw_buffer *out, const findings *found, const pfw_index_state *state)
{
    for (pfw_problem_kind kind = 0; kind < PFW_PROBLEM_KIND_COUNT; kind++) {
        uint64_t count = found->counts[kind];

        if (!count)
            continue;
        if (!is_of_run(kind))
            count_files(out, kind, count, state);
        pfw_buffer_add(out, pfw_buffer_bytes(&found->places[kind]));
        out->failed |= found->places[kind].failed;
        if (count > MAX_LISTED_OF_A_KIND)
            pfw_buffer_format(out, LABEL "and %s more\n", "",
                              pfw_human_count((int64_t)(count - MAX_LISTED_OF_A_KIND)).text);
    }
}

pfw_status pfw_command_status(pfw_tool *tool, pfw_error *error)
{
    findings found = {0};
    pfw_index_state state;
    pfw_buffer text = {0};

    tool->context = &found;

    pfw_status status = pfw_index_status(tool->words.items, tool->words.count, &tool->run_options,
                                         note_problem, &state, error);

    if (status == PFW_OK) {
        if (state.facts.files || state.segments) {
            describe_run(&text, &state.facts);
            describe_index(&text, &state);
        }
        pfw_buffer_format(&text, LABEL "%s\n", "state",
                          !state.segments     ? "no index"
                          : state.stale_files ? "stale"
                                              : "up to date");
        describe_problems(&text, &found, &state);
        status = pfw_tool_print(tool, &text, error);
    }
    tool->context = NULL;
    tool->lacks_data = found.counts[PFW_PROBLEM_FAILED] || (tool->is_strict && found.losses);
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        pfw_buffer_free(&found.places[kind]);
    return status;
}

static void print_problem(void *context, const pfw_problem *problem)
{
    pfw_tool *tool = context;
    findings *found = tool->context;
    pfw_buffer line = {0};

    found->counts[problem->kind]++;
    found->losses += pfw_problem_is_loss(problem->kind);
    if (found->status == PFW_OK) {
        add_place(&line, problem);
        found->status = pfw_tool_print(tool, &line, &found->error);
    }
}

static pfw_status print_result(pfw_tool *tool, const pfw_run_facts *facts, uint64_t damaged_places,
                               pfw_error *error)
{
    pfw_buffer line = {0};

    pfw_buffer_add_text(&line, "verified ");
    pfw_count_describe(&line, facts->files, "file");
    pfw_buffer_add_text(&line, ", ");
    pfw_count_describe(&line, facts->events, "event");
    pfw_buffer_add_text(&line, damaged_places ? ": " : ": no damage");
    if (damaged_places)
        pfw_count_describe(&line, damaged_places, "damaged place");
    pfw_buffer_add_byte(&line, '\n');
    return pfw_tool_print(tool, &line, error);
}

pfw_status pfw_command_verify(pfw_tool *tool, pfw_error *error)
{
    findings found = {0};
    pfw_run_facts facts;

    tool->context = &found;
    tool->progress.label = "verifying";

    pfw_status status = pfw_index_verify(tool->words.items, tool->words.count, &tool->run_options,
                                         print_problem, &facts, error);
    uint64_t damaged_places = found.counts[PFW_PROBLEM_CUT] + found.counts[PFW_PROBLEM_SKIPPED] +
                              found.counts[PFW_PROBLEM_FAILED];

    tool->context = NULL;
    tool->lacks_data = damaged_places > 0 || (tool->is_strict && found.losses);
    if (found.status != PFW_OK) {
        *error = found.error;
        return found.status;
    }
    return status == PFW_OK ? print_result(tool, &facts, damaged_places, error) : status;
}
