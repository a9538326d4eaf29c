/* Chrome's Trace Event Format, as Perfetto reads it: one document, a record on each line. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/number.h"
#include "exec/plan.h"
#include "trace/export_check.h"
#include "trace/input_problems.h"
#include "trace/time_units.h"
#include "trace/writer.h"
#include "write/cell.h"
#include "write/chrome_members.h"
#include "write/dialect.h"

#define TAIL "\n]}\n"

enum {
    TID = PFW_EXPORT_OWN_FIELDS,
    TS,
    DUR
};

/* A viewer knows a process by its pid alone, and keeps it in 32 bits. */
static int64_t shown_pid(const pfw_export *export, const pfw_export_process *process)
{
    size_t number = (size_t)(process - export->processes.list.items);

    if (process->first_with_pid == number && process->pid >= 0 &&
        process->pid <= export->highest_pid)
        return process->pid;
    return export->highest_pid + 1 + (int64_t)number;
}

static void write_thread(pfw_buffer *out, int64_t pid, pfw_cell tid)
{
    pfw_buffer_add_text(out, ",\"pid\":");
    pfw_integer_write(out, pid);
    pfw_buffer_add_text(out, ",\"tid\":");
    pfw_integer_write(out, pfw_cell_is_integer(tid) ? tid : pid);
}

/* A viewer reads a time as a double, which keeps a date's microseconds but not its nanoseconds. The
 * base lies before the origin, since 0 is how Kineto marks a time that it does not know. */
static int64_t base_of(const pfw_export *export)
{
    int64_t origin_ns = pfw_run_describe(export->run)->origin_ns;

    /* Cuts of one job share their base, but a run may hold profiles from months apart. */
    if (export->processes.has_nanoseconds && export->processes.first_ns - PFW_DAY_NS > origin_ns)
        origin_ns = export->processes.first_ns;
    if (!export->processes.has_nanoseconds || origin_ns < PFW_DAY_NS)
        return 0;
    return (origin_ns - 1) / PFW_SECOND_NS * PFW_SECOND_NS;
}

static void write_head(const pfw_export *export, pfw_buffer *out)
{
    if (export->processes.has_nanoseconds)
        pfw_buffer_format(out, PFW_REBASED_CHROME_HEAD "%" PRId64 ",\"traceEvents\":[",
                          base_of(export));
    else
        pfw_buffer_add_text(out, "{\"traceEvents\":[");
}

static void write_tail(const pfw_export *export, uint64_t text_bytes, pfw_buffer *out)
{
    (void)export;
    (void)text_bytes;
    pfw_buffer_add_text(out, TAIL);
}

/* Leaves its args open. */
static void open_metadata(pfw_buffer *out, pfw_bytes record, int64_t pid, pfw_cell tid)
{
    pfw_buffer_add_text(out, "\n{\"name\":");
    pfw_json_write_string(out, record);
    pfw_buffer_add_text(out, ",\"ph\":\"M\"");
    write_thread(out, pid, tid);
    pfw_buffer_add_text(out, ",\"args\":{");
}

static void write_label(pfw_buffer *out, const char *record, int64_t pid, pfw_cell tid,
                        pfw_bytes label)
{
    open_metadata(out, pfw_bytes_of(record), pid, tid);
    pfw_buffer_add_text(out, "\"name\":");
    pfw_json_write_string(out, label);
    pfw_buffer_add_text(out, "}}");
}

/* "Rank 3 (node01:3818)", with whichever parts are known. One profile keeps its own names. */
static void describe_process(pfw_buffer *label, const pfw_export *export,
                             const pfw_export_process *process)
{
    bool has_title;

    for (const pfw_fact_row *fact = process->facts; fact; fact = fact->next) {
        if (pfw_bytes_is(fact->record, "process_name")) {
            label->length = 0;
            pfw_buffer_add(label, fact->name);
        }
    }
    if (label->length && process->is_imported && export->processes.hosts.keys.count == 1)
        return;
    if (!label->length && process->rank != PFW_MISSING) {
        pfw_buffer_add_text(label, "Rank ");
        pfw_integer_write(label, process->rank);
    }

    has_title = label->length > 0;
    pfw_buffer_add_text(label, has_title ? " (" : "");
    pfw_buffer_add_text(label, process->host_name.length ? "" : "pid ");
    pfw_buffer_add(label, process->name.length ? process->name
                                               : pfw_host_without_rank(process->host_name));
    if (!process->name.length)
        pfw_buffer_add_text(label, process->host_name.length ? ":unknown" : "unknown");
    pfw_buffer_add_text(label, has_title ? ")" : "");
}

/* A record of one argument that says how a viewer shows a process or a thread, or what was wrong
 * with the input. */
static void write_display(pfw_buffer *out, int64_t pid, const pfw_fact_row *fact)
{
    bool is_index = pfw_bytes_is(fact->record, "process_sort_index") ||
                    pfw_bytes_is(fact->record, "thread_sort_index");

    if (!is_index && !pfw_bytes_is(fact->record, "process_labels") &&
        !pfw_bytes_is(fact->name, PFW_INPUT_PROBLEM_KEY))
        return;
    pfw_buffer_add_byte(out, ',');
    open_metadata(out, fact->record, pid, fact->tid);
    pfw_json_write_string(out, fact->name);
    pfw_buffer_add_byte(out, ':');
    if (is_index && pfw_is_plain_number(fact->value))
        pfw_buffer_add(out, fact->value);
    else
        pfw_json_write_string(out, fact->value);
    pfw_buffer_add_text(out, "}}");
}

/* DFTracer's own records, which a viewer passes over and an import keeps. */
static void write_host_and_rank(pfw_buffer *out, int64_t pid, const pfw_export_process *process)
{
    pfw_name_hash hash = pfw_name_hash_of(process->host_name);

    if (process->host_name.length) {
        pfw_buffer_add_byte(out, ',');
        open_metadata(out, PFW_LITERAL("HH"), pid, PFW_MISSING);
        pfw_buffer_add_text(out, "\"name\":");
        pfw_json_write_string(out, process->host_name);
        pfw_buffer_format(out, ",\"value\":%.*s}}", (int)sizeof hash.json, hash.json);
    }
    if (process->rank != PFW_MISSING) {
        pfw_buffer_add_byte(out, ',');
        open_metadata(out, PFW_LITERAL("PR"), pid, PFW_MISSING);
        pfw_buffer_format(out, "\"name\":\"rank\",\"value\":%" PRId64 "}}", process->rank);
    }
}

static void write_process(const pfw_export *export, const pfw_export_need *need,
                          pfw_declared *declared, pfw_buffer *out)
{
    int64_t pid = shown_pid(export, need->process);
    pfw_buffer label = {0};

    /* A file's first record is always a process's name; all others start with a comma. */
    if (declared->process_count)
        pfw_buffer_add_byte(out, ',');
    describe_process(&label, export, need->process);
    write_label(out, "process_name", pid, PFW_MISSING, pfw_buffer_bytes(&label));
    out->failed |= label.failed;
    pfw_buffer_free(&label);

    for (const pfw_fact_row *fact = need->process->facts; fact; fact = fact->next) {
        if (pfw_bytes_is(fact->record, "thread_name")) {
            pfw_buffer_add_byte(out, ',');
            write_label(out, "thread_name", pid, fact->tid, fact->name);
        }
        write_display(out, pid, fact);
    }
    if (need->process->is_imported)
        write_host_and_rank(out, pid, need->process);
}

/* The key for a hash's name: those that old releases used for plain paths and hosts. */
static pfw_bytes plain_key(pfw_bytes key, pfw_hash_kind kind)
{
    if (kind == PFW_HASH_STRING)
        return (pfw_bytes){key.data, key.length - strlen("_hash")};
    if (kind == PFW_HASH_HOST)
        return PFW_LITERAL("hostname");
    return pfw_bytes_is(key, "fhash") ? PFW_LITERAL("fname") : key;
}

static pfw_status write_argument(pfw_event_writer *writer, const pfw_export_event *event,
                                 const pfw_json_node *arguments, const pfw_json_node *node,
                                 pfw_error *error)
{
    pfw_hash_kind kind = pfw_hash_kind_of((pfw_bytes){node->key.data - 1, node->key.length + 1});
    pfw_bytes key = node->key;
    pfw_named_hash *named = NULL;

    if (kind != PFW_HASH_NONE)
        PFW_TRY(pfw_hash_names_find(&writer->names, &event->source, node->value, &named, error));
    if (named && !named->name.length)
        named = NULL;
    if (named && !pfw_json_member(&writer->json, arguments, plain_key(key, kind)))
        key = plain_key(key, kind);

    pfw_buffer_add_byte(writer->out, '"');
    pfw_buffer_add(writer->out, key);
    pfw_buffer_add_text(writer->out, "\":");
    if (named)
        pfw_json_write_string(writer->out, named->name);
    else
        pfw_buffer_add(writer->out, pfw_node_source(node));
    return PFW_OK;
}

/* A viewer draws each argument of a counter sample as a series, also a number in quotes. */
static bool is_series(const pfw_json_node *node)
{
    return (node->type == PFW_JSON_NUMBER ||
            (node->type == PFW_JSON_STRING && pfw_is_plain_number(node->value))) &&
           !pfw_bytes_is(node->key, "hhash");
}

static pfw_status write_arguments(pfw_event_writer *writer, const pfw_export_event *event,
                                  const pfw_members *members, const pfw_moved_members *moved,
                                  pfw_error *error)
{
    const pfw_json_node *nodes = writer->json.nodes.items;
    const pfw_json_node *arguments = members->nodes[PFW_MEMBER_ARGS];
    bool is_first = true;

    if (!arguments)
        return PFW_OK;
    pfw_buffer_add_text(writer->out, ",\"args\":{");
    for (const pfw_json_node *node = arguments + 1; node < &nodes[arguments->next];
         node = &nodes[node->next]) {
        if ((members->kind == PFW_RECORD_COUNTER && !is_series(node)) ||
            pfw_moved_members_hold(moved, node))
            continue;
        if (!is_first)
            pfw_buffer_add_byte(writer->out, ',');
        is_first = false;
        PFW_TRY(write_argument(writer, event, arguments, node, error));
    }
    pfw_buffer_add_byte(writer->out, '}');
    return PFW_OK;
}

static void write_as_string(pfw_buffer *out, const char *lead, const pfw_json_node *node)
{
    if (!node)
        return;
    pfw_buffer_add_text(out, lead);
    pfw_buffer_add(out, node->value);
    pfw_buffer_add_byte(out, '"');
}

/* Up to and with its phase. */
static void open_event(pfw_event_writer *writer, const pfw_export_event *event,
                       const pfw_members *members, const pfw_moved_members *moved, int64_t ts_ns)
{
    pfw_buffer *out = writer->out;
    const pfw_json_node *scope = moved->nodes[PFW_MOVED_INSTANT_SCOPE];

    write_as_string(out, ",\n{\"name\":\"", members->nodes[PFW_MEMBER_NAME]);
    write_as_string(out, ",\"cat\":\"", members->nodes[PFW_MEMBER_CAT]);
    if (event->process->pid != PFW_MISSING || !scope || !pfw_bytes_is(scope->value, "g"))
        write_thread(out, shown_pid(writer->export, event->process), pfw_export_cell(event, TID));
    pfw_buffer_add_text(out, ",\"ts\":");
    pfw_render_microseconds(out, ts_ns - base_of(writer->export));
    if (moved->phase == 'X') {
        pfw_buffer_add_text(out, ",\"dur\":");
        pfw_render_microseconds(out, pfw_export_cell(event, DUR));
    }
    pfw_buffer_add_text(out, ",\"ph\":\"");
    pfw_buffer_add_byte(out, moved->phase);
    pfw_buffer_add_text(out, moved->phase == 'i' && !scope ? "\",\"s\":\"t\"" : "\"");
    pfw_moved_members_write(moved, out);
}

/* An aggregated row has no interval, so it is an instant whose arguments tell of its calls. */
static char phase_of(pfw_record_kind kind, pfw_cell dur)
{
    if (kind == PFW_RECORD_COUNTER)
        return 'C';
    return kind == PFW_RECORD_AGGREGATED || dur == PFW_MISSING ? 'i' : 'X';
}

static pfw_status write_event(pfw_event_writer *writer, const pfw_export_event *event,
                              pfw_error *error)
{
    pfw_cell ts = pfw_export_cell(event, TS);
    pfw_cell dur = pfw_export_cell(event, DUR);
    pfw_members members;

    PFW_TRY(pfw_event_writer_scan(writer, event->batch->lines[event->row], error));
    pfw_members_find(&members, &writer->json, &writer->scratch);

    pfw_moved_members moved = {phase_of(members.kind, dur),
                               .id_space = event->process->host_number};
    if (pfw_export_cell(event, PFW_EXPORT_UNIT) == 1) /* as every import is */
        pfw_moved_members_find(&moved, &members);

    bool is_async = moved.phase == 'b' || moved.phase == 'S';
    writer->has_deferred |= is_async;
    if (is_async != writer->export->is_in_deferred_pass)
        return pfw_buffer_status(&writer->scratch, error);

    open_event(writer, event, &members, &moved, ts);
    PFW_TRY(write_arguments(writer, event, &members, &moved, error));
    pfw_buffer_add_byte(writer->out, '}');
    if (dur != PFW_MISSING && is_async) {
        pfw_moved_members_end(&moved);
        open_event(writer, event, &members, &moved, ts + dur);
        pfw_buffer_add_byte(writer->out, '}');
    }
    return pfw_buffer_status(&writer->scratch, error);
}

/* An import has async spans in the order of their ends. A viewer nests those that begin together in
 * the order of the file, so the outer must come first, and one that never ended is the outermost.
 */
static void plan_async_spans(pfw_plan *plan)
{
    pfw_builder *builder = pfw_plan_builder(plan);

    pfw_plan_filter(plan, pfw_expr_or(builder, pfw_expr_has(builder, "args.ph"),
                                      pfw_expr_has(builder, "args." PFW_CLASH_PREFIX "ph")));
    pfw_plan_sort(plan, "ts", PFW_ASCENDING);
    pfw_plan_sort(plan, "args.unclosed", PFW_ASCENDING); /* missing cells are last */
    pfw_plan_sort(plan, "dur", PFW_DESCENDING);
}

const pfw_dialect PFW_CHROME_DIALECT = {
    .fields = (const char *const[]){PFW_EXPORT_FIELDS, "tid", "ts", "dur", NULL},
    .write_head = write_head,
    .write_process = write_process,
    .write_event = write_event,
    .plan_deferred = plan_async_spans,
    .write_tail = write_tail,
    .most_tail_bytes = sizeof TAIL - 1,
};
