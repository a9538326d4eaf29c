/* Chrome's Trace Event Format, as Perfetto reads it: one document, a record on each line. */
#include "base/number.h"
#include "trace/members.h"
#include "write/cell.h"
#include "write/dialect.h"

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

static void write_head(const pfw_export *export, pfw_buffer *out)
{
    (void)export;
    pfw_buffer_add_text(out, "{\"traceEvents\":[");
}

static void write_label(pfw_buffer *out, const char *record, int64_t pid, pfw_cell tid,
                        pfw_bytes label)
{
    pfw_buffer_format(out, "\n{\"name\":\"%s\",\"ph\":\"M\"", record);
    write_thread(out, pid, tid);
    pfw_buffer_add_text(out, ",\"args\":{\"name\":");
    pfw_json_write_string(out, label);
    pfw_buffer_add_text(out, "}}");
}

/* "Rank 3 (node01:3818)", with whichever parts are known. */
static void describe_process(pfw_buffer *label, const pfw_export_process *process)
{
    bool has_title;

    for (const pfw_fact_row *fact = process->facts; fact; fact = fact->next) {
        if (pfw_bytes_is(fact->record, "process_name")) {
            label->length = 0;
            pfw_buffer_add(label, fact->name);
        }
    }
    if (!label->length && process->rank != PFW_MISSING) {
        pfw_buffer_add_text(label, "Rank ");
        pfw_integer_write(label, process->rank);
    }

    has_title = label->length > 0;
    pfw_buffer_add_text(label, has_title ? " (" : "");
    pfw_buffer_add_text(label, process->host_name.length ? "" : "pid ");
    pfw_buffer_add(label, process->name.length ? process->name : process->host_name);
    if (!process->name.length)
        pfw_buffer_add_text(label, process->host_name.length ? ":unknown" : "unknown");
    pfw_buffer_add_text(label, has_title ? ")" : "");
}

static void write_process(const pfw_export *export, const pfw_export_need *need,
                          pfw_declared *declared, pfw_buffer *out)
{
    int64_t pid = shown_pid(export, need->process);
    pfw_buffer label = {0};

    /* A file's first record is always a process's name; all others start with a comma. */
    if (declared->process_count)
        pfw_buffer_add_byte(out, ',');
    describe_process(&label, need->process);
    write_label(out, "process_name", pid, PFW_MISSING, pfw_buffer_bytes(&label));
    out->failed |= label.failed;
    pfw_buffer_free(&label);

    for (const pfw_fact_row *fact = need->process->facts; fact; fact = fact->next) {
        if (pfw_bytes_is(fact->record, "thread_name")) {
            pfw_buffer_add_byte(out, ',');
            write_label(out, "thread_name", pid, fact->tid, fact->name);
        }
    }
}

/* A node as JSON again. */
static pfw_bytes source_of(const pfw_json_node *node)
{
    if (node->type == PFW_JSON_STRING)
        return (pfw_bytes){node->value.data - 1, node->value.length + 2};
    return node->value;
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
        pfw_buffer_add(writer->out, source_of(node));
    return PFW_OK;
}

/* A viewer draws each argument of a counter sample as a series. */
static bool is_series(const pfw_json_node *node)
{
    return node->type == PFW_JSON_NUMBER && !pfw_bytes_is(node->key, "hhash");
}

static pfw_status write_arguments(pfw_event_writer *writer, const pfw_export_event *event,
                                  const pfw_members *members, pfw_error *error)
{
    const pfw_json_node *nodes = writer->json.nodes.items;
    const pfw_json_node *arguments = members->nodes[PFW_MEMBER_ARGS];
    bool is_first = true;

    if (!arguments)
        return PFW_OK;
    pfw_buffer_add_text(writer->out, ",\"args\":{");
    for (const pfw_json_node *node = arguments + 1; node < &nodes[arguments->next];
         node = &nodes[node->next]) {
        if (members->kind == PFW_RECORD_COUNTER && !is_series(node))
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

/* An aggregated row has no interval, so it is an instant whose arguments tell of its calls. */
static void write_times(pfw_buffer *out, const pfw_export_event *event, pfw_record_kind kind)
{
    pfw_cell dur = pfw_export_cell(event, DUR);

    pfw_buffer_add_text(out, ",\"ts\":");
    pfw_render_microseconds(out, pfw_export_cell(event, TS));
    if (kind == PFW_RECORD_COUNTER) {
        pfw_buffer_add_text(out, ",\"ph\":\"C\"");
    } else if (kind == PFW_RECORD_AGGREGATED || dur == PFW_MISSING) {
        pfw_buffer_add_text(out, ",\"ph\":\"i\",\"s\":\"t\"");
    } else {
        pfw_buffer_add_text(out, ",\"dur\":");
        pfw_render_microseconds(out, dur);
        pfw_buffer_add_text(out, ",\"ph\":\"X\"");
    }
}

static pfw_status write_event(pfw_event_writer *writer, const pfw_export_event *event,
                              pfw_error *error)
{
    pfw_buffer *out = writer->out;
    pfw_members members;

    PFW_TRY(pfw_event_writer_scan(writer, event->batch->lines[event->row], error));
    pfw_members_find(&members, &writer->json, &writer->scratch);

    write_as_string(out, ",\n{\"name\":\"", members.nodes[PFW_MEMBER_NAME]);
    write_as_string(out, ",\"cat\":\"", members.nodes[PFW_MEMBER_CAT]);
    write_thread(out, shown_pid(writer->export, event->process), pfw_export_cell(event, TID));
    write_times(out, event, members.kind);
    PFW_TRY(write_arguments(writer, event, &members, error));
    pfw_buffer_add_byte(out, '}');
    return pfw_buffer_status(&writer->scratch, error);
}

const pfw_dialect PFW_CHROME_DIALECT = {
    .fields = (const char *const[]){PFW_EXPORT_FIELDS, "tid", "ts", "dur", NULL},
    .write_head = write_head,
    .write_process = write_process,
    .write_event = write_event,
    .tail = "\n]}\n",
};
