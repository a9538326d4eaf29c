#include "write/cut_line.h"

#include "base/wire.h"
#include "model/metadata.h"
#include "trace/members.h"
#include "trace/writer.h"

/* A member whose key says that it is a hash. */
typedef struct {
    pfw_hash_kind kind;
    pfw_bytes json;
    pfw_bytes text; /* without quotes */
} hash_member;

static void read_value(hash_member *member, const char *start, const char *end)
{
    const char *stop;

    while (start < end && pfw_json_is_space(*start))
        start++;
    if (start < end && *start == '"' && (stop = memchr(start + 1, '"', end - start - 1))) {
        member->json = (pfw_bytes){start, (size_t)(stop + 1 - start)};
        member->text = (pfw_bytes){start + 1, member->json.length - 2};
        return;
    }

    for (stop = start; stop < end && *stop != ',' && *stop != '}' && !pfw_json_is_space(*stop);)
        stop++;
    member->json = member->text = (pfw_bytes){start, (size_t)(stop - start)};
}

/* Finds the first hash after a place in a line. In valid JSON, a letter, a quote and a colon can
 * only end a key, so this needs no parse. */
static bool find_hash(pfw_bytes line, const char *from, hash_member *member)
{
    const char *end = line.data + line.length;

    for (const char *colon; (colon = memchr(from, ':', (size_t)(end - from))); from = colon + 1) {
        const char *quote = colon - 1;

        while (pfw_json_is_space(*quote))
            quote--;
        if (*quote != '"')
            continue;
        member->kind = pfw_hash_kind_of((pfw_bytes){line.data, (size_t)(quote - line.data)});
        if (member->kind != PFW_HASH_NONE) {
            read_value(member, colon + 1, end);
            return true;
        }
    }
    return false;
}

pfw_status pfw_cut_list_hashes(pfw_run *run, pfw_cell trace, pfw_bytes record, pfw_buffer *out,
                               pfw_error *error)
{
    hash_member member = {.json = {record.data, 0}};

    while (record.length && find_hash(record, member.json.data + member.json.length, &member)) {
        pfw_bytes name;

        PFW_TRY(pfw_run_hash_name(run, trace, member.text, &name, error));
        if (!name.length)
            continue;
        pfw_put_unsigned(out, member.kind);
        pfw_put_string(out, member.json);
        pfw_put_string(out, name);
    }
    return pfw_buffer_status(out, error);
}

/* Without this the process would be declared under a second hash for the same host. */
static void note_host(pfw_export_need *process, const hash_member *member,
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
                            const hash_member *member, pfw_named_hash **named, pfw_error *error)
{
    pfw_export_need *process = &writer->needs.items[event->process_need];
    pfw_export_need need = {.process = event->process, .kind = member->kind};

    PFW_TRY(pfw_hash_names_find(&writer->names, pfw_export_cell(event, PFW_EXPORT_TRACE),
                                member->text, named, error));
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
    hash_member member = {.json = {line.data, 0}};

    while (find_hash(line, member.json.data + member.json.length, &member)) {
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

/* Adds an hhash to the record that ends the draft, as the last of its arguments. */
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
