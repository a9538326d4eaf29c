#include "import/ctf_event.h"

#include <math.h>

#include "base/c_locale.h"
#include "base/json.h"
#include "base/number.h"
#include "pfw/table.h"

/* In order of precedence, where two have a field of one name. */
typedef enum {
    PAYLOAD,
    SPECIFIC_CONTEXT,
    COMMON_CONTEXT,
    PACKET_CONTEXT,
    SCOPE_COUNT,
} scope;

typedef struct {
    scope scope;
    uint64_t index;
    pfw_bytes key; /* JSON, with its colon */
    bool is_pid;
    bool is_tid;
} planned_field;

typedef struct pfw_ctf_class {
    pfw_bytes name;
    pfw_bytes cat;
    int64_t pid; /* if no field gives it */
    bool has_clock;
    planned_field *fields;
    size_t field_count;
} planned_class;

static void write_value(pfw_buffer *out, const bt_field *field);

static void write_structure(pfw_buffer *out, const bt_field *field)
{
    const bt_field_class *class = bt_field_borrow_class_const(field);

    pfw_buffer_add_byte(out, '{');
    for (uint64_t at = 0; at < bt_field_class_structure_get_member_count(class); at++) {
        const char *name = bt_field_class_structure_member_get_name(
            bt_field_class_structure_borrow_member_by_index_const(class, at));

        pfw_buffer_add_text(out, at ? "," : "");
        pfw_json_write_string(out, pfw_bytes_of(name));
        pfw_buffer_add_byte(out, ':');
        write_value(out, bt_field_structure_borrow_member_field_by_index_const(field, at));
    }
    pfw_buffer_add_byte(out, '}');
}

static void write_array(pfw_buffer *out, const bt_field *field)
{
    uint64_t length = bt_field_array_get_length(field);

    pfw_buffer_add_byte(out, '[');
    for (uint64_t at = 0; at < length; at++) {
        pfw_buffer_add_text(out, at ? "," : "");
        write_value(out, bt_field_array_borrow_element_field_by_index_const(field, at));
    }
    pfw_buffer_add_byte(out, ']');
}

/* With the fewer of two counts of digits if that reads back the same, so that 0.1 stays 0.1. */
static void write_real(pfw_buffer *out, double value, bool is_single)
{
    size_t start = out->length;

    if (!isfinite(value)) {
        pfw_buffer_format(out, "\"%g\"", value);
        return;
    }
    pfw_buffer_format(out, "%.*g", is_single ? 6 : 15, value);
    if (out->failed || (is_single ? pfw_float_parse(out->data + start)
                                  : pfw_double_parse(out->data + start)) == value)
        return;
    out->length = start;
    pfw_buffer_format(out, "%.*g", is_single ? 9 : 17, value);
}

/* The types that CTF 2 adds. */
static void write_version_2_value(pfw_buffer *out, const bt_field *field, bt_field_class_type type)
{
    if (type == BT_FIELD_CLASS_TYPE_BOOL) {
        pfw_buffer_add_text(out, bt_field_bool_get_value(field) ? "true" : "false");
    } else if (type == BT_FIELD_CLASS_TYPE_BIT_ARRAY) {
        pfw_wide_write(out, bt_field_bit_array_get_value_as_integer(field));
    } else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_OPTION) &&
               bt_field_option_borrow_field_const(field)) {
        write_value(out, bt_field_option_borrow_field_const(field));
#ifdef PFW_WITH_BABELTRACE_BLOBS
    } else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_BLOB)) {
        pfw_buffer_add_byte(out, '"');
        for (uint64_t at = 0; at < bt_field_blob_get_length(field); at++)
            pfw_buffer_format(out, "%02x", bt_field_blob_get_data_const(field)[at]);
        pfw_buffer_add_byte(out, '"');
#endif
    } else {
        pfw_buffer_add_text(out, "null");
    }
}

static void write_value(pfw_buffer *out, const bt_field *field)
{
    bt_field_class_type type = bt_field_get_class_type(field);

    if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
        pfw_integer_write(out, bt_field_integer_signed_get_value(field));
    else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
        pfw_wide_write(out, bt_field_integer_unsigned_get_value(field));
    else if (type == BT_FIELD_CLASS_TYPE_STRING)
        pfw_json_write_string(out, pfw_bytes_of(bt_field_string_get_value(field)));
    else if (type == BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL)
        write_real(out, bt_field_real_single_precision_get_value(field), true);
    else if (type == BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL)
        write_real(out, bt_field_real_double_precision_get_value(field), false);
    else if (type == BT_FIELD_CLASS_TYPE_STRUCTURE)
        write_structure(out, field);
    else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_ARRAY))
        write_array(out, field);
    else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_VARIANT))
        write_value(out, bt_field_variant_borrow_selected_option_field_const(field));
    else
        write_version_2_value(out, field, type);
}

static bool read_id(const bt_field *field, int64_t *id)
{
    bt_field_class_type type = bt_field_get_class_type(field);

    if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
        *id = bt_field_integer_signed_get_value(field);
    else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
        *id = (int64_t)bt_field_integer_unsigned_get_value(field);
    return bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_INTEGER);
}

int64_t pfw_ctf_cpu_of(const bt_packet *packet)
{
    const bt_field *context = bt_packet_borrow_context_field_const(packet);
    const bt_field *field =
        context ? bt_field_structure_borrow_member_field_by_name_const(context, "cpu_id") : NULL;
    int64_t cpu = PFW_MISSING;

    return field && read_id(field, &cpu) ? cpu : PFW_MISSING;
}

static void find_scopes(const bt_event *event, const bt_field *scopes[SCOPE_COUNT])
{
    const bt_packet *packet = bt_event_borrow_packet_const(event);

    scopes[PAYLOAD] = bt_event_borrow_payload_field_const(event);
    scopes[SPECIFIC_CONTEXT] = bt_event_borrow_specific_context_field_const(event);
    scopes[COMMON_CONTEXT] = bt_event_borrow_common_context_field_const(event);
    scopes[PACKET_CONTEXT] = packet ? bt_packet_borrow_context_field_const(packet) : NULL;
}

static uint64_t member_count(const bt_field *structure)
{
    return structure
               ? bt_field_class_structure_get_member_count(bt_field_borrow_class_const(structure))
               : 0;
}

/* Whether one of the scopes from first to before end has a field of this name. */
static bool any_has(const bt_field *const *scopes, scope first, scope end, const char *name)
{
    for (scope at = first; at < end; at++) {
        if (scopes[at] && bt_field_structure_borrow_member_field_by_name_const(scopes[at], name))
            return true;
    }
    return false;
}

/* vpid is the pid as the process itself knows it, so it wins over a context called pid. */
static bool gives_id(const bt_field *const *scopes, scope where, const char *name,
                     const char *virtual_name)
{
    return where != PAYLOAD && (strcmp(name, virtual_name) == 0 ||
                                (strcmp(name, virtual_name + 1) == 0 &&
                                 !any_has(scopes, SPECIFIC_CONTEXT, SCOPE_COUNT, virtual_name)));
}

static bool plan_field(pfw_ctf_events *events, const bt_field *const *scopes, planned_field *field)
{
    const bt_field_class *class = bt_field_borrow_class_const(scopes[field->scope]);
    const char *name = bt_field_class_structure_member_get_name(
        bt_field_class_structure_borrow_member_by_index_const(class, field->index));
    pfw_buffer *key = &events->arguments;
    const char *prefix = "";

    field->is_pid = gives_id(scopes, field->scope, name, "vpid");
    field->is_tid = gives_id(scopes, field->scope, name, "vtid");
    if (field->scope == PACKET_CONTEXT && strcmp(name, "cpu_id") == 0)
        name = "cpu";
    else if (any_has(scopes, PAYLOAD, field->scope, name))
        prefix = "context_";
    else if (strcmp(name, "cpu") == 0 && any_has(scopes, PACKET_CONTEXT, SCOPE_COUNT, "cpu_id"))
        prefix = "field_";

    key->length = 0;
    pfw_argument_open_named(key, prefix, name);
    field->key = (pfw_bytes){pfw_arena_copy(&events->storage, pfw_buffer_bytes(key)), key->length};
    return field->key.data != NULL;
}

static pfw_bytes environment_text(const bt_trace *trace, const char *name)
{
    const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace, name);

    return pfw_bytes_of(value && bt_value_is_string(value) ? bt_value_string_get(value) : "");
}

static void plan_names(pfw_ctf_events *events, const bt_event *event, planned_class *class)
{
    const bt_stream *stream = bt_event_borrow_stream_const(event);
    const bt_trace *trace = bt_stream_borrow_trace_const(stream);
    const bt_value *pid = bt_trace_borrow_environment_entry_value_by_name_const(trace, "vpid");
    const char *name = bt_event_class_get_name(bt_event_borrow_class_const(event));
    pfw_bytes domain = environment_text(trace, "domain");

    /* The references keep the texts below, and the class's address, for as long as the process. */
    bt_event_class_get_ref(bt_event_borrow_class_const(event));
    bt_trace_get_ref(trace);

    class->name = pfw_bytes_of(name ? name : "");
    class->cat = (pfw_bytes){class->name.data, strcspn(class->name.data, ":")};
    if (class->cat.length == class->name.length)
        class->cat = domain.length ? domain : PFW_LITERAL("ctf");
    class->pid =
        pid && bt_value_is_signed_integer(pid) ? bt_value_integer_signed_get(pid) : PFW_MISSING;
    class->has_clock = bt_stream_class_borrow_default_clock_class_const(
                           bt_stream_borrow_class_const(stream)) != NULL;
    if (!events->host.length)
        pfw_buffer_add(&events->host, environment_text(trace, "hostname"));
}

static bool plan_class(pfw_ctf_events *events, const bt_event *event, const bt_field *const *scopes,
                       planned_class *class)
{
    size_t count = 0;

    plan_names(events, event, class);
    for (scope at = 0; at < SCOPE_COUNT; at++)
        count += member_count(scopes[at]);
    class->fields = pfw_arena_array(&events->storage, count + 1, sizeof *class->fields);
    if (!class->fields)
        return false;

    for (scope at = SCOPE_COUNT; at-- > 0;) {
        for (uint64_t index = 0; index < member_count(scopes[at]); index++) {
            planned_field *field = &class->fields[class->field_count++];

            *field = (planned_field){.scope = at, .index = index};
            if (!plan_field(events, scopes, field))
                return false;
        }
    }
    return true;
}

/* NULL if memory is short. */
static const planned_class *class_of(pfw_ctf_events *events, const bt_event *event,
                                     const bt_field *const *scopes)
{
    const bt_event_class *address = bt_event_borrow_class_const(event);
    uint32_t id =
        pfw_dictionary_add(&events->class_ids, (pfw_bytes){(const char *)&address, sizeof address});
    planned_class class = {0};

    if (id == events->classes.count &&
        (!plan_class(events, event, scopes, &class) || !PFW_PUSH(events->classes, class)))
        return NULL;
    return id < events->classes.count ? &events->classes.items[id] : NULL;
}

static void write_fields(pfw_buffer *arguments, const planned_class *class,
                         const bt_field *const *scopes, pfw_author *author)
{
    arguments->length = 0;
    for (const planned_field *field = class->fields; field < class->fields + class->field_count;
         field++) {
        const bt_field *value = bt_field_structure_borrow_member_field_by_index_const(
            scopes[field->scope], field->index);

        if ((field->is_pid && read_id(value, &author->pid)) ||
            (field->is_tid && read_id(value, &author->tid)))
            continue;
        pfw_argument_open(arguments, "");
        pfw_buffer_add(arguments, field->key);
        write_value(arguments, value);
    }
}

bool pfw_ctf_time_of(const bt_clock_snapshot *snapshot, int64_t *time_ns)
{
    if (bt_clock_snapshot_get_ns_from_origin(snapshot, time_ns) ==
        BT_CLOCK_SNAPSHOT_GET_NS_FROM_ORIGIN_STATUS_OK)
        return *time_ns >= PFW_IMPORT_LEAST && *time_ns <= PFW_IMPORT_MOST;
    bt_current_thread_clear_error();
    return false;
}

void pfw_ctf_event_convert(pfw_ctf_events *events, const bt_message *message, pfw_import_sink *sink,
                           pfw_buffer *lines)
{
    const bt_event *event = bt_message_event_borrow_event_const(message);
    const bt_field *scopes[SCOPE_COUNT];
    pfw_written_event written = {.dur = PFW_MISSING};

    find_scopes(event, scopes);
    const planned_class *class = class_of(events, event, scopes);
    if (!class) {
        lines->failed = true;
        return;
    }

    sink->stats->records++;
    sink->stats->lacks_clock |= !class->has_clock;
    if (class->has_clock &&
        !pfw_ctf_time_of(bt_message_event_borrow_default_clock_snapshot_const(message),
                         &written.ts)) {
        pfw_import_skip(sink->stats, "event", sink->stats->records, "its time is not possible");
        return;
    }
    events->last_ns = written.ts;

    pfw_author author = {.pid = class->pid, .tid = PFW_MISSING};
    write_fields(&events->arguments, class, scopes, &author);
    written.name = class->name;
    written.cat = class->cat;
    written.arguments = pfw_buffer_bytes(&events->arguments);
    pfw_sink_event(sink, lines, &author, &written);
    lines->failed |= events->arguments.failed || events->host.failed;
}
