#include "trace/writer.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/json.h"
#include "base/number.h"
#include "pfw/table.h"

pfw_name_hash pfw_name_hash_of(pfw_bytes name)
{
    /* The two highest bits make the first digit a letter. */
    uint64_t value = pfw_hash(name, 0) | UINT64_C(3) << 62;
    pfw_name_hash hash;
    char text[sizeof hash.json + 1];

    (void)snprintf(text, sizeof text, "\"%016" PRIx64 "\"", value);
    memcpy(hash.json, text, sizeof hash.json);
    return hash;
}

pfw_bytes pfw_host_without_rank(pfw_bytes declared)
{
    pfw_bytes rest = declared;

    while (rest.length && pfw_is_digit(rest.data[rest.length - 1]))
        rest.length--;
    if (rest.length == declared.length || rest.length <= strlen(PFW_RANK_MARK))
        return declared;
    rest.length -= strlen(PFW_RANK_MARK);
    return pfw_bytes_starts_with(pfw_bytes_after(declared, rest.length), PFW_RANK_MARK) ? rest
                                                                                        : declared;
}

static void write_integer_member(pfw_buffer *out, pfw_bytes key, int64_t value)
{
    if (value == PFW_MISSING)
        return;
    pfw_buffer_add(out, key);
    pfw_integer_write(out, value);
}

static void open_record(pfw_buffer *out, const pfw_author *author, pfw_bytes name, pfw_bytes cat)
{
    pfw_buffer_add_text(out, "{\"name\":");
    pfw_json_write_string(out, name);
    pfw_buffer_add_text(out, ",\"cat\":");
    pfw_json_write_string(out, cat);
    write_integer_member(out, PFW_LITERAL(",\"pid\":"), author->pid);
    write_integer_member(out, PFW_LITERAL(",\"tid\":"), author->tid);
}

static void open_arguments(pfw_buffer *out, const pfw_author *author, char phase, bool more_follow)
{
    pfw_buffer_add_text(out, ",\"ph\":\"");
    pfw_buffer_add_byte(out, phase);
    pfw_buffer_add_text(out, "\",\"args\":{");
    if (!author->host_hash.length)
        return;

    pfw_buffer_add_text(out, "\"hhash\":");
    pfw_buffer_add(out, author->host_hash);
    if (more_follow)
        pfw_buffer_add_byte(out, ',');
}

static void write_up_to_value(pfw_buffer *out, const pfw_author *author, pfw_bytes record,
                              pfw_bytes name)
{
    open_record(out, author, record, PFW_LITERAL("dftracer"));
    open_arguments(out, author, 'M', true);
    pfw_buffer_add_text(out, "\"name\":");
    pfw_json_write_string(out, name);
    pfw_buffer_add_text(out, ",\"value\":");
}

void pfw_write_metadata(pfw_buffer *out, const pfw_author *author, pfw_bytes record, pfw_bytes name,
                        pfw_bytes value)
{
    write_up_to_value(out, author, record, name);
    pfw_json_write_string(out, value);
    pfw_buffer_add_text(out, "}}\n");
}

void pfw_write_declaration(pfw_buffer *out, const pfw_author *author, const char *record,
                           pfw_bytes name, pfw_bytes hash)
{
    write_up_to_value(out, author, pfw_bytes_of(record), name);
    pfw_buffer_add(out, hash);
    pfw_buffer_add_text(out, "}}\n");
}

void pfw_write_time_unit(pfw_buffer *out, const pfw_author *author, int64_t unit_ns)
{
    static const char *const NAMES[] = {"NS", "US", "MS", "SEC"};
    size_t step = 0;

    for (; unit_ns >= 1000 && step + 1 < PFW_COUNT_OF(NAMES); unit_ns /= 1000)
        step++;
    pfw_write_metadata(out, author, PFW_LITERAL("CM"), PFW_LITERAL("time_metric"),
                       pfw_bytes_of(NAMES[step]));
}

static char phase_of(const pfw_written_event *event)
{
    if (event->is_counter)
        return 'C';
    return event->dur == PFW_MISSING ? 'i' : 'X';
}

void pfw_write_event(pfw_buffer *out, const pfw_author *author, const pfw_written_event *event)
{
    open_record(out, author, event->name, event->cat);
    write_integer_member(out, PFW_LITERAL(",\"ts\":"), event->ts);
    write_integer_member(out, PFW_LITERAL(",\"dur\":"), event->dur);
    if (event->size.length) {
        pfw_buffer_add_text(out, ",\"size\":");
        pfw_buffer_add(out, event->size);
    }
    open_arguments(out, author, phase_of(event), event->arguments.length > 0);
    pfw_buffer_add(out, event->arguments);
    pfw_buffer_add_text(out, "}}\n");
}
