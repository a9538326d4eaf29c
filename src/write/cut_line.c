#include "write/cut_line.h"

#include "trace/members.h"
#include "trace/writer.h"
#include "write/line_hashes.h"

/* Without this the process would be declared under a second hash for the same host. */
static void note_host(pfw_export_need *process, const pfw_line_hash *member,
                      const pfw_named_hash *named)
{
    bool is_unnamed_host = !named->name.length && process->name.length &&
                           pfw_bytes_equal(pfw_bytes_after(process->name, 1), member->text);

    if (is_unnamed_host || (named->name.length && pfw_bytes_equal(named->name, process->name))) {
        process->hash = member->json;
        process->name = named->name;
    }
}

static pfw_status note_hash(pfw_event_writer *writer, const pfw_export_event *event,
                            const pfw_line_hash *member, pfw_named_hash **named, pfw_error *error)
{
    pfw_export_need *process = &writer->needs.items[event->process_need];
    pfw_export_need need = {.process = event->process, .kind = member->kind};

    PFW_TRY(pfw_hash_names_find(&writer->names, &event->source, member->text, named, error));
    if (member->kind == PFW_HASH_HOST && !process->hash.length && !(*named)->clashes)
        note_host(process, member, *named);
    if (!(*named)->name.length || (*named)->marks[member->kind] == writer->piece)
        return PFW_OK;

    (*named)->marks[member->kind] = writer->piece;
    need.name = (*named)->name;
    if (!(*named)->clashes)
        need.hash = member->json;
    return PFW_PUSH(writer->needs, need) ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status copy_line(pfw_event_writer *writer, const pfw_export_event *event,
                            pfw_error *error)
{
    pfw_bytes line = event->batch->lines[event->row];
    const char *copied = line.data;
    pfw_line_hash member = {.json = {line.data, 0}};

    while (pfw_line_hash_find(line, member.json.data + member.json.length, &member)) {
        pfw_named_hash *named;

        PFW_TRY(note_hash(writer, event, &member, &named, error));
        if (named->clashes) {
            pfw_name_hash made = pfw_name_hash_of(named->name);

            pfw_buffer_add(writer->out, (pfw_bytes){copied, (size_t)(member.json.data - copied)});
            pfw_buffer_add(writer->out, pfw_name_hash_json(&made));
            copied = member.json.data + member.json.length;
        }
    }
    pfw_buffer_add(writer->out, pfw_bytes_after(line, (size_t)(copied - line.data)));
    return pfw_buffer_status(writer->out, error);
}

/* Adds an hhash to the record that ends the buffer, as the last of its arguments. */
static void add_host(pfw_event_writer *writer, const pfw_json_node *arguments, pfw_bytes host)
{
    pfw_buffer *out = writer->out;
    pfw_name_hash made = pfw_name_hash_of(host);
    size_t brace = out->length - 1;
    const char *lead = ",\"args\":{\"hhash\":";

    if (arguments) {
        bool is_empty = &writer->json.nodes.items[arguments->next] == arguments + 1;

        brace = (size_t)(arguments->value.data - out->data) + arguments->value.length - 1;
        lead = is_empty ? "\"hhash\":" : ",\"hhash\":";
    }
    writer->scratch.length = 0;
    pfw_buffer_add(&writer->scratch, pfw_bytes_after(pfw_buffer_bytes(out), brace));

    out->length = brace;
    pfw_buffer_add_text(out, lead);
    pfw_buffer_add(out, pfw_name_hash_json(&made));
    if (!arguments)
        pfw_buffer_add_byte(out, '}');
    pfw_buffer_add(out, pfw_buffer_bytes(&writer->scratch));
}

static pfw_status make_host_explicit(pfw_event_writer *writer, const pfw_export_process *process,
                                     size_t start, pfw_error *error)
{
    const pfw_export_need *last = &writer->needs.items[writer->needs.count - 1];
    pfw_export_need need = {.process = process, .kind = PFW_HASH_HOST, .name = process->host_name};
    bool is_noted =
        last->kind == need.kind && last->name.data == need.name.data && !last->hash.data;
    pfw_members members;

    PFW_TRY(pfw_event_writer_scan(writer, pfw_bytes_after(pfw_buffer_bytes(writer->out), start),
                                  error));
    pfw_members_find(&members, &writer->json, &writer->scratch);
    if (members.host != PFW_MEMBER_COUNT)
        return PFW_OK;

    add_host(writer, members.nodes[PFW_MEMBER_ARGS], process->host_name);
    if (!is_noted && !PFW_PUSH(writer->needs, need))
        return pfw_fail_memory(error);
    return pfw_buffer_status(&writer->scratch, error);
}

pfw_status pfw_cut_write_line(pfw_event_writer *writer, const pfw_export_event *event,
                              pfw_error *error)
{
    size_t start = writer->out->length;

    PFW_TRY(copy_line(writer, event, error));
    if (event->process->shares_pid && event->process->host_name.length)
        PFW_TRY(make_host_explicit(writer, event->process, start, error));
    pfw_buffer_add_byte(writer->out, '\n');
    return PFW_OK;
}
