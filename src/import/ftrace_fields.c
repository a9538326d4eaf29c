#include "import/ftrace_fields.h"

#include <inttypes.h>

#include "base/json.h"
#include "base/number.h"
#include "import/sink.h"

static bool is_number_size(size_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

/* False if the field's bytes are not all in the record. */
static bool locate(const struct tep_format_field *field, const struct tep_record *record,
                   pfw_bytes *bytes)
{
    size_t size = (size_t)record->size;
    size_t offset = (size_t)field->offset;
    size_t length = (size_t)field->size;

    if (offset > size || length > size - offset)
        return false;
    if (field->flags & TEP_FIELD_IS_DYNAMIC) {
        uint64_t place =
            tep_read_number(field->event->tep, (const char *)record->data + offset, field->size);

        offset = (place & 0xffff) + (field->flags & TEP_FIELD_IS_RELATIVE ? offset + length : 0);
        length = place >> 16 & 0xffff;
    } else if (length == 0) {
        length = size - offset; /* an array that takes the rest */
    }
    *bytes = (pfw_bytes){(const char *)record->data + offset, length};
    return offset <= size && length <= size - offset;
}

static void write_number(pfw_buffer *out, const struct tep_format_field *field, pfw_bytes bytes)
{
    uint64_t value = tep_read_number(field->event->tep, bytes.data, (int)bytes.length);
    unsigned unused_bits = 64 - 8 * (unsigned)bytes.length;

    if (field->flags & TEP_FIELD_IS_POINTER)
        pfw_buffer_format(out, "\"0x%" PRIx64 "\"", value);
    else if (field->flags & TEP_FIELD_IS_SIGNED)
        pfw_integer_write(out, (int64_t)(value << unused_bits) >> unused_bits);
    else
        pfw_wide_write(out, value);
}

static void write_text(pfw_buffer *out, pfw_bytes text)
{
    text.length = strnlen(text.data, text.length);
    if (text.length && text.data[text.length - 1] == '\n')
        text.length--;
    pfw_json_write_string(out, text);
}

/* libtraceevent calls every array of bytes a string, also a network address or a SCSI command. */
static bool is_text(const struct tep_format_field *field)
{
    return (field->flags & TEP_FIELD_IS_STRING || field->size == 0) &&
           strstr(field->type, "char") && !strstr(field->type, "unsigned") &&
           !strchr(field->type, '*');
}

/* libtraceevent gives no size for the longs of an array whose length varies. The kernel's long is
 * as wide as the length in a page's header. */
static size_t element_bytes(const struct tep_format_field *field)
{
    size_t size = field->elementsize;

    if (size == 0 && field->flags & TEP_FIELD_IS_LONG)
        size = strstr(field->type, "long long")
                   ? sizeof(uint64_t)
                   : (size_t)tep_get_header_page_size(field->event->tep);
    return is_number_size(size) ? size : 1;
}

static void write_array(pfw_buffer *out, const struct tep_format_field *field, pfw_bytes bytes)
{
    size_t step = element_bytes(field);

    pfw_buffer_add_byte(out, '[');
    for (size_t at = 0; at + step <= bytes.length; at += step) {
        if (at)
            pfw_buffer_add_byte(out, ',');
        write_number(out, field, (pfw_bytes){bytes.data + at, step});
    }
    pfw_buffer_add_byte(out, ']');
}

static bool holds_code_address(const char *name)
{
    return strcmp(name, "ip") == 0 || strcmp(name, "parent_ip") == 0 || strcmp(name, "func") == 0 ||
           strcmp(name, "function") == 0 || strcmp(name, "call_site") == 0;
}

static void write_value(pfw_buffer *out, const struct tep_format_field *field, pfw_bytes bytes)
{
    struct tep_handle *tep = field->event->tep;
    bool is_array = field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC) || field->size == 0;

    if (is_text(field)) {
        write_text(out, bytes);
    } else if (is_array || !is_number_size(bytes.length)) {
        write_array(out, field, bytes);
    } else {
        const char *symbol =
            holds_code_address(field->name)
                ? tep_find_function(tep, tep_read_number(tep, bytes.data, field->size))
                : NULL;

        if (symbol)
            pfw_json_write_string(out, pfw_bytes_of(symbol));
        else
            write_number(out, field, bytes);
    }
}

/* The format of kernel_stack declares eight callers or none, and a record has as many as its field
 * called size says. False if the record is too short for any. */
static bool locate_callers(const struct tep_format_field *field, struct tep_record *record,
                           pfw_bytes *bytes)
{
    unsigned long long count;

    if (field->offset < 0 || field->offset > record->size)
        return false;
    *bytes = (pfw_bytes){(const char *)record->data + field->offset,
                         (size_t)(record->size - field->offset)};
    if (tep_get_field_val(NULL, field->event, "size", record, &count, 0) == 0 &&
        count < bytes->length / element_bytes(field))
        bytes->length = count * element_bytes(field);
    return true;
}

/* trace_printk stores the address of its format and packed values, of use only once printed. */
static void write_message(pfw_buffer *arguments, struct tep_event *event, struct tep_record *record,
                          struct trace_seq *scratch)
{
    trace_seq_reset(scratch);
    tep_print_event(event->tep, scratch, record, "%s", TEP_PRINT_INFO);
    trace_seq_terminate(scratch);
    arguments->failed |= scratch->state != TRACE_SEQ__GOOD;
    pfw_argument_open(arguments, "\"message\":");
    write_text(arguments, pfw_bytes_of(arguments->failed ? "" : scratch->buffer));
}

void pfw_ftrace_write_fields(pfw_buffer *arguments, struct tep_event *event,
                             struct tep_record *record, struct trace_seq *scratch)
{
    bool is_printk = event->flags & TEP_EVENT_FL_ISFTRACE &&
                     (strcmp(event->name, "bprint") == 0 || strcmp(event->name, "bputs") == 0);
    bool is_stack =
        event->flags & TEP_EVENT_FL_ISFTRACE && strcmp(event->name, "kernel_stack") == 0;

    for (const struct tep_format_field *field = event->format.fields; field; field = field->next) {
        bool is_taken = strcmp(field->name, "cpu") == 0 || strcmp(field->name, "comm") == 0;
        pfw_bytes bytes = {0};

        if (is_printk && strcmp(field->name, "ip") != 0)
            continue;
        if (is_stack && strcmp(field->name, "caller") == 0 ? !locate_callers(field, record, &bytes)
                                                           : !locate(field, record, &bytes))
            continue;
        pfw_argument_open_named(arguments, is_taken ? "field_" : "", field->name);
        write_value(arguments, field, bytes);
    }
    if (is_printk)
        write_message(arguments, event, record, scratch);
}
