#include "import/chrome_event.h"

#include "base/wire.h"
#include "pfw/table.h"
#include "trace/arguments.h"
#include "trace/gpu.h"

void pfw_chrome_block_clear(pfw_chrome_block *block)
{
    block->stats = (pfw_import_stats){0};
    block->has_samples = false;
    block->clock = (pfw_chrome_clock){.is_zero_unset = block->outline->is_zero_unset};
    block->halves.length = 0;
    block->lines->length = 0;
    pfw_dictionary_clear(&block->threads);
}

void pfw_chrome_block_free(pfw_chrome_block *block)
{
    pfw_dictionary_free(&block->threads);
    pfw_buffer_free(&block->halves);
    pfw_chrome_shapes_free(&block->shapes);
    free(block->json.nodes.items);
    pfw_buffer_free(&block->with_points);
    pfw_buffer_free(&block->repaired);
    pfw_buffer_free(&block->name);
    pfw_buffer_free(&block->cat);
    pfw_buffer_free(&block->arguments);
    pfw_buffer_free(&block->scratch);
}

bool pfw_chrome_block_failed(const pfw_chrome_block *block)
{
    return block->halves.failed || block->repaired.failed || block->name.failed ||
           block->cat.failed || block->arguments.failed || block->scratch.failed;
}

/* A label is also kept as an argument under the key, where queries can reach it. */
static bool read_id(pfw_chrome_block *block, const pfw_json_node *node, const char *key,
                    int64_t *id)
{
    *id = PFW_MISSING;
    if (!node || node->value.length == 0 || pfw_chrome_number(node->value, 0, id))
        return true;

    pfw_bytes label = pfw_node_text(node, &block->scratch);
    uint32_t number = block->may_add_labels ? pfw_dictionary_add(block->labels, label)
                                            : pfw_dictionary_find(block->labels, label);

    block->scratch.failed |= number == PFW_NO_ID && block->may_add_labels;
    *id = (int64_t)PFW_FIRST_INVENTED_ID + number;
    pfw_argument_open(&block->arguments, key);
    pfw_json_write_string(&block->arguments, label);
    return number != PFW_NO_ID || block->may_add_labels;
}

static void note_thread(pfw_chrome_block *block, int64_t pid, int64_t tid)
{
    pfw_chrome_thread *last = &block->last_thread;

    if (block->threads.keys.count && last->pid == pid && last->tid == tid &&
        last->document == (int64_t)block->document)
        return;
    *last = (pfw_chrome_thread){(int64_t)block->document, pid, tid};
    block->scratch.failed |=
        pfw_dictionary_add(&block->threads, PFW_BYTES_OF_VALUE(*last)) == PFW_NO_ID;
}

static void convert_metadata(pfw_chrome_block *block, const pfw_chrome_members *members,
                             const pfw_author *author)
{
    const pfw_json_node *arguments = members->nodes[PFW_CHROME_ARGS];
    const pfw_json_node *name = pfw_json_member(&block->json, arguments, PFW_LITERAL("name"));
    const pfw_json_node *value = pfw_json_member(&block->json, arguments, PFW_LITERAL("value"));
    pfw_bytes record = pfw_node_text(members->nodes[PFW_CHROME_NAME], &block->name);

    if (name) {
        pfw_bytes subject = pfw_node_text(name, &block->cat);

        /* Chrome's times are microseconds whatever such a record says, and ours nanoseconds. */
        if (!pfw_bytes_is(subject, "time_metric"))
            pfw_write_metadata(block->lines, author, record, subject,
                               value ? pfw_node_text(value, &block->scratch) : record);
    } else if (arguments && arguments->type == PFW_JSON_OBJECT &&
               arguments + 1 < block->json.nodes.items + arguments->next &&
               !pfw_bytes_is(arguments[1].key, "time_metric")) {
        pfw_write_metadata(block->lines, author, record, pfw_node_key(arguments + 1, &block->cat),
                           pfw_node_text(arguments + 1, &block->scratch));
    }
}

static void put_value(pfw_buffer *out, const pfw_json_node *node)
{
    pfw_put_string(out, node ? node->value : PFW_LITERAL(""));
}

/* B and E pair within a thread; the others by cat, id and name, anywhere unless id2 is local. */
static void put_pairing_key(pfw_chrome_block *block, const pfw_chrome_members *members, char phase,
                            const pfw_chrome_half *half)
{
    const pfw_json_node *id2 = members->nodes[PFW_CHROME_ID2];
    const pfw_json_node *local = pfw_json_member(&block->json, id2, PFW_LITERAL("local"));
    const pfw_json_node *global = pfw_json_member(&block->json, id2, PFW_LITERAL("global"));
    bool is_in_thread = phase == 'B' || phase == 'E';
    pfw_buffer *key = &block->scratch;

    key->length = 0;
    pfw_buffer_add_byte(key, is_in_thread ? 'B' : phase >= 'a' ? 'b' : 'S');
    pfw_put_string(key, half->author.host_hash);
    pfw_put_signed(key, is_in_thread || local ? half->author.pid : -1);
    if (is_in_thread) {
        pfw_put_signed(key, half->author.tid);
    } else {
        put_value(key, local ? local : global ? global : members->nodes[PFW_CHROME_ID]);
        put_value(key, members->nodes[PFW_CHROME_SCOPE]);
        pfw_put_string(key, half->event.cat);
        pfw_buffer_add(key, half->event.name); /* last, so that pairing can take it off */
    }
    pfw_put_string(&block->halves, pfw_buffer_bytes(key));
}

static void put_half(pfw_chrome_block *block, const pfw_chrome_half *half)
{
    pfw_buffer *out = &block->scratch;

    out->length = 0;
    pfw_put_unsigned(out, half->is_begin);
    pfw_put_fixed(out, (uint64_t)half->event.ts);
    pfw_put_signed(out, half->author.pid);
    pfw_put_signed(out, half->author.tid);
    pfw_put_string(out, half->author.host_hash);
    pfw_put_string(out, half->event.name);
    pfw_put_string(out, half->event.cat);
    pfw_put_string(out, half->event.arguments);
    pfw_put_string(&block->halves, pfw_buffer_bytes(out));
}

pfw_chrome_half pfw_chrome_half_get(pfw_bytes stored)
{
    pfw_wire in = pfw_wire_over(stored);
    pfw_chrome_half half = {.is_begin = pfw_get_unsigned(&in), .event.dur = PFW_MISSING};

    half.event.ts = (int64_t)pfw_get_fixed(&in);
    half.author.pid = pfw_get_signed(&in);
    half.author.tid = pfw_get_signed(&in);
    half.author.host_hash = pfw_get_string(&in);
    half.event.name = pfw_get_string(&in);
    half.event.cat = pfw_get_string(&in);
    half.event.arguments = pfw_get_string(&in);
    return half;
}

bool pfw_chrome_end_suits(pfw_bytes name, pfw_bytes stored_begin)
{
    pfw_bytes own = name.length ? pfw_chrome_half_get(stored_begin).event.name : name;

    return !own.length || pfw_bytes_equal(own, name);
}

/* Gives the cause if the times cannot be read. A negative dur is how V8 marks what never ended. */
static const char *read_times(pfw_chrome_block *block, const pfw_chrome_members *members,
                              char phase, pfw_written_event *event)
{
    const pfw_json_node *ts = members->nodes[PFW_CHROME_TS];
    const pfw_json_node *dur = phase == 'X' ? members->nodes[PFW_CHROME_DUR] : NULL;

    if (!ts)
        return "an event has no ts";
    if (!pfw_chrome_number(ts->value, 3, &event->ts))
        return "ts is not a possible time in microseconds";
    if (!pfw_chrome_clock_place(&block->clock, &event->ts))
        return "ts is not a possible time, once the file's base time is added";
    if (dur && !pfw_chrome_number(dur->value, 3, &event->dur))
        return "dur is not a possible time in microseconds";
    if (!dur || event->dur < 0)
        event->dur = PFW_MISSING;
    return NULL;
}

/* The bytes of a GPU's copy or memset, or nothing. */
static pfw_bytes size_of(const pfw_chrome_block *block, const pfw_chrome_members *members,
                         pfw_bytes cat)
{
    const pfw_json_node *bytes =
        pfw_json_member(&block->json, members->nodes[PFW_CHROME_ARGS], PFW_LITERAL("bytes"));

    return bytes && bytes->type == PFW_JSON_NUMBER && pfw_gpu_part_of(cat) == PFW_GPU_WORK
               ? bytes->value
               : PFW_LITERAL("");
}

/* An entry of the top-level samples is named after its innermost frame. */
static void convert_sample(pfw_chrome_block *block, const pfw_chrome_members *members,
                           pfw_chrome_half *half)
{
    const pfw_json_node *nodes = block->json.nodes.items;
    const pfw_json_node *frame = pfw_json_member(&block->json, nodes, PFW_LITERAL("sf"));
    const pfw_json_node *name = members->nodes[PFW_CHROME_NAME];
    pfw_written_event *event = &half->event;

    event->cat = PFW_LITERAL("sample");
    event->name = pfw_chrome_stack_of(block->outline, block->document, frame->value, &block->cat);
    if (!event->name.length)
        event->name = pfw_node_text(name, &block->name);
    pfw_argument_open(&block->arguments, "\"stack\":");
    pfw_json_write_string(&block->arguments, pfw_buffer_bytes(&block->cat));

    for (const pfw_json_node *node = nodes + 1; node < nodes + nodes->next;
         node = nodes + node->next) {
        if (pfw_bytes_is(node->key, "weight") || pfw_bytes_is(node->key, "cpu") ||
            (node == name && name->value.length) || (node == frame && !block->cat.length))
            pfw_chrome_write_member(&block->arguments, node);
    }
    event->arguments = pfw_buffer_bytes(&block->arguments);
    pfw_write_event(block->lines, &half->author, event);
    block->stats.events++;
    block->has_samples = true;
}

static void convert_timed(pfw_chrome_block *block, const pfw_chrome_members *members, char phase,
                          pfw_chrome_half *half)
{
    pfw_written_event *event = &half->event;
    size_t start = block->lines->length;
    bool is_unclosed = phase == 'X' && event->dur == PFW_MISSING;

    if (is_unclosed) {
        pfw_argument_open(&block->arguments, PFW_UNCLOSED_ARGUMENT);
        block->stats.unclosed++;
    }
    pfw_chrome_write_arguments(&block->arguments, &block->json, members, phase);
    event->name = pfw_node_text(members->nodes[PFW_CHROME_NAME], &block->name);
    event->cat = pfw_node_text(members->nodes[PFW_CHROME_CAT], &block->cat);
    event->arguments = pfw_buffer_bytes(&block->arguments);
    event->is_counter = phase == 'C';
    half->is_begin = phase == 'B' || phase == 'b' || phase == 'S';

    if (half->is_begin || phase == 'E' || phase == 'e' || phase == 'F') {
        put_pairing_key(block, members, phase, half);
        put_half(block, half);
        return;
    }
    event->size = size_of(block, members, event->cat);
    pfw_write_event(block->lines, &half->author, event);
    /* A shape counts neither repairs nor unclosed events. */
    if (!block->was_repaired && !is_unclosed && !block->lines->failed)
        pfw_chrome_shapes_learn(&block->shapes, &block->json, members, &half->author,
                                pfw_bytes_after(pfw_buffer_bytes(block->lines), start));
    block->stats.counters += event->is_counter;
    block->stats.events += !event->is_counter;
}

static bool convert_strict(pfw_chrome_block *block, uint64_t offset)
{
    pfw_chrome_members members = pfw_chrome_members_find(&block->json);
    const pfw_json_node *nodes = block->json.nodes.items;
    const pfw_json_node *phase = members.nodes[PFW_CHROME_PH];
    pfw_chrome_half half = {.author.host_hash =
                                pfw_chrome_host_hash(block->outline, block->document)};
    const char *fault = NULL;

    block->arguments.length = 0;
    if (!read_id(block, members.nodes[PFW_CHROME_PID], "\"process_name\":", &half.author.pid) ||
        !read_id(block, members.nodes[PFW_CHROME_TID], "\"thread_name\":", &half.author.tid))
        return false;

    if (!phase && pfw_json_member(&block->json, nodes, PFW_LITERAL("sf"))) {
        fault = read_times(block, &members, 'P', &half.event);
        if (!fault)
            convert_sample(block, &members, &half);
    } else if (!phase && pfw_json_member(&block->json, nodes, PFW_LITERAL("traceEvents"))) {
        fault = "a whole document follows bare events; give it a file of its own";
    } else if (!phase || phase->type != PFW_JSON_STRING || phase->value.length != 1) {
        fault = "an event has no ph of one letter";
    } else if (phase->value.data[0] == 'M') {
        convert_metadata(block, &members, &half.author);
    } else {
        fault = read_times(block, &members, phase->value.data[0], &half.event);
        if (!fault)
            convert_timed(block, &members, phase->value.data[0], &half);
    }

    block->stats.records++;
    if (fault)
        pfw_import_skip(&block->stats, "byte", offset, fault);
    else
        note_thread(block, half.author.pid, half.author.tid);
    return true;
}

size_t pfw_chrome_event_match(pfw_chrome_block *block, pfw_bytes text, uint64_t offset)
{
    size_t document = pfw_chrome_document_at(block->outline, offset);

    if (document != block->document)
        pfw_chrome_shapes_clear(&block->shapes);
    block->document = document;
    block->clock.base_ns = block->outline->headers.items[document].base_ns;

    pfw_chrome_match found =
        pfw_chrome_shapes_convert(&block->shapes, text, &block->clock, block->lines);
    if (found.length) {
        block->stats.records++;
        block->stats.counters += found.is_counter;
        block->stats.events += !found.is_counter;
        note_thread(block, found.pid, found.tid);
    }
    return found.length;
}

bool pfw_chrome_event_convert(pfw_chrome_block *block, uint64_t offset)
{
    block->was_repaired = block->json.needs_repair;

    /* Many producers end the array with {}, to be rid of the last comma. */
    if (block->json.nodes.count == 1)
        return true;
    if (block->was_repaired) {
        block->repaired.length = 0;
        pfw_json_repair(&block->repaired, block->json.nodes.items[0].value);
        if (pfw_json_scan(&block->json, pfw_buffer_bytes(&block->repaired)) != PFW_JSON_SCANNED) {
            block->repaired.failed = true;
            return true;
        }
    }
    if (!convert_strict(block, offset))
        return false;
    block->stats.repaired += block->was_repaired;
    return true;
}
