#include "import/chrome_document.h"

#include <inttypes.h>

#include "base/utf8.h"
#include "import/chrome_scan.h"

enum {
    FIRST_EVENT_BYTES = 64 << 10, /* an object that is longer is taken for a document */
    SHOWN_BYTES = 8,
    KEY_LOOKAHEAD = 64, /* holds any key that matters */
};

static const struct {
    const char *key;
    int power;
} base_keys[] = {{"\"baseTimeNanoseconds\"", 0}, {"\"beginningOfTime\"", 3}};

static void advance(pfw_chrome_piece *piece, size_t length)
{
    piece->text = pfw_bytes_after(piece->text, length);
    piece->offset += length;
}

static void advance_to(pfw_chrome_piece *piece, pfw_bytes rest)
{
    advance(piece, piece->text.length - rest.length);
}

static pfw_status fail_at(const pfw_chrome_document *document, const pfw_chrome_piece *piece,
                          const char *cause, pfw_error *error)
{
    return pfw_fail(error, PFW_BAD_INPUT, "%s: byte %" PRIu64 ": %s", document->path, piece->offset,
                    cause);
}

pfw_json_result pfw_chrome_take_events(pfw_chrome_block *block, pfw_chrome_piece *piece)
{
    while (piece->text.length) {
        char byte = piece->text.data[0];

        if (byte == ',' || pfw_json_is_space(byte)) {
            advance(piece, 1);
            continue;
        }

        if (byte != '{')
            return PFW_JSON_BROKEN;

        size_t length = pfw_chrome_event_match(block, piece->text, piece->offset);
        if (!length) {
            pfw_json_result result = pfw_chrome_scan(block, piece->text);

            length = block->json.length;
            if (result != PFW_JSON_SCANNED)
                return result;
            if (length > PFW_CHROME_MAX_EVENT_BYTES ||
                !pfw_chrome_event_convert(block, piece->offset))
                return PFW_JSON_CUT;
        }
        advance(piece, length);
    }
    return PFW_JSON_SCANNED;
}

/* Steps over a key of this length and its colon, to the value. False if no colon follows. */
static bool find_value(pfw_bytes *text, size_t key_length)
{
    *text = pfw_json_skip_space(pfw_bytes_after(*text, key_length));
    if (!pfw_bytes_starts_with(*text, ":"))
        return false;
    *text = pfw_json_skip_space(pfw_bytes_after(*text, 1));
    return true;
}

bool pfw_chrome_guess_base(pfw_json *json, pfw_bytes text, int64_t *base_ns)
{
    for (size_t at = 0; at < PFW_COUNT_OF(base_keys) && text.length; at++) {
        size_t length = strlen(base_keys[at].key);
        const char *key = memmem(text.data, text.length, base_keys[at].key, length);
        pfw_bytes value = key ? pfw_bytes_after(text, (size_t)(key - text.data)) : text;
        int64_t found_ns;

        if (key && find_value(&value, length) && pfw_json_scan(json, value) == PFW_JSON_SCANNED &&
            pfw_chrome_number(json->nodes.items[0].value, base_keys[at].power, &found_ns)) {
            *base_ns = found_ns;
            return true;
        }
    }
    return false;
}

/* Steps over what starts the piece and is no event. PFW_END if that takes more text. */
static pfw_status pass_fault(pfw_chrome_document *document, pfw_chrome_block *block,
                             pfw_chrome_piece *piece, pfw_json_result fault)
{
    uint64_t broken;

    if (fault == PFW_JSON_CUT && !piece->is_last)
        return PFW_END;

    size_t length = pfw_chrome_find_next_event(block, piece->text, piece->is_last, &broken);
    if (!length && !piece->is_last)
        return PFW_END;
    if (!length)
        length = pfw_chrome_find_end_of_events(block, piece->text, document->is_bare);
    document->is_cut |= !length;

    if (length || fault != PFW_JSON_CUT) {
        pfw_import_skip(&block->stats, "byte", piece->offset,
                        fault == PFW_JSON_TOO_DEEP ? "an event nests deeper than the limit of 128"
                                                   : "an event is not valid JSON");
        block->stats.skipped += broken - 1;
        block->stats.records += broken;
    }
    advance(piece, length ? length : piece->text.length);
    return PFW_OK;
}

static pfw_status read_events(pfw_chrome_document *document, pfw_chrome_block *block,
                              pfw_chrome_piece *piece, pfw_error *error)
{
    pfw_json_result result = pfw_chrome_take_events(block, piece);

    if (result == PFW_JSON_SCANNED)
        return PFW_OK;
    if (result == PFW_JSON_NO_MEMORY)
        return pfw_fail_memory(error);
    if (result == PFW_JSON_CUT && block->json.length > PFW_CHROME_MAX_EVENT_BYTES)
        return fail_at(document, piece, "an event is longer than the limit of 32 MiB", error);

    /* A tracer that is started again appends another array. */
    char byte = piece->text.data[0];
    if (byte != ']' && (byte != '[' || !document->is_bare))
        return pass_fault(document, block, piece, result);
    if (!document->is_bare)
        document->part = PFW_CHROME_IN_MEMBERS;
    document->last_mark = byte;
    advance(piece, 1);
    return PFW_OK;
}

/* Notes what a member of the document says of all events. PFW_END if that takes more text. */
static pfw_status note_member(pfw_chrome_document *document, pfw_chrome_block *block,
                              const pfw_chrome_piece *piece, pfw_bytes key, pfw_bytes value)
{
    bool is_host = pfw_bytes_is(key, "\"host_name\"");
    bool is_rank = pfw_bytes_is(key, "\"distributedInfo\"");
    bool is_base = pfw_bytes_is(key, base_keys[0].key) || pfw_bytes_is(key, base_keys[1].key);
    pfw_chrome_outline *outline = &document->outline;
    pfw_chrome_header *header = &outline->headers.items[outline->headers.count - 1];
    pfw_json *json = &block->json;

    if (!is_host && !is_rank && !is_base)
        return PFW_OK;

    /* A number that ends with the text may have lost digits. */
    pfw_json_result result = pfw_json_scan(json, value);
    if (result == PFW_JSON_CUT || json->length == value.length)
        return piece->is_last ? PFW_OK : PFW_END;
    block->scratch.failed |= result == PFW_JSON_NO_MEMORY;

    pfw_bytes member = {key.data, (size_t)(value.data - key.data) + json->length};
    if (result != PFW_JSON_SCANNED ||
        (is_base && !pfw_chrome_guess_base(json, member, &header->base_ns)))
        pfw_import_skip(&block->stats, "byte", piece->offset,
                        "the base time, the rank or the host cannot be read");
    else if (is_host)
        header->host = pfw_chrome_outline_keep(outline, json->nodes.items);
    else if (is_rank)
        header->rank = pfw_chrome_outline_keep(
            outline, pfw_json_member(json, json->nodes.items, PFW_LITERAL("rank")));
    return PFW_OK;
}

/* At a quote that is directly in the document. PFW_END if more text is needed. */
static pfw_status read_key(pfw_chrome_document *document, pfw_chrome_block *block,
                           pfw_chrome_piece *piece)
{
    pfw_bytes value = piece->text;
    const char *quote = memchr(value.data + 1, '"', PFW_MIN(value.length - 1, KEY_LOOKAHEAD));
    pfw_bytes key = {value.data, quote ? (size_t)(quote + 1 - value.data) : 0};
    bool is_key = quote && find_value(&value, key.length);

    if (!piece->is_last && (quote ? value.length == 0 : value.length <= KEY_LOOKAHEAD))
        return PFW_END;

    bool is_array = is_key && pfw_bytes_starts_with(value, "[");
    bool is_samples = is_array && pfw_bytes_is(key, "\"samples\"");
    pfw_bytes items = pfw_json_skip_space(pfw_bytes_after(value, is_array));

    if (is_samples && !items.length && !piece->is_last)
        return PFW_END;
    document->is_in_frames = is_key && pfw_bytes_is(key, "\"stackFrames\"");
    if (is_samples ? pfw_bytes_starts_with(items, "{")
                   : is_array && pfw_bytes_is(key, "\"traceEvents\"")) {
        advance_to(piece, items);
        document->part = PFW_CHROME_IN_EVENTS;
        document->has_events = true;
        return PFW_OK;
    }
    if (is_key)
        PFW_TRY(note_member(document, block, piece, key, value));
    document->is_in_string = true;
    advance(piece, 1);
    return PFW_OK;
}

/* At a quote that is directly in stackFrames. PFW_END if more text is needed. */
static pfw_status read_frame(pfw_chrome_document *document, pfw_chrome_block *block,
                             pfw_chrome_piece *piece)
{
    pfw_json *json = &block->json;
    pfw_bytes value = piece->text;
    pfw_json_result result = pfw_json_scan(json, value);

    if (result == PFW_JSON_SCANNED) {
        pfw_bytes id = json->nodes.items[0].value;
        bool is_key = find_value(&value, json->length);

        result = is_key || !value.length ? pfw_json_scan(json, value) : PFW_JSON_BROKEN;
        if (result == PFW_JSON_SCANNED)
            pfw_chrome_outline_add_frame(&document->outline, id, json);
    }
    if (result == PFW_JSON_CUT && !piece->is_last)
        return PFW_END;
    block->scratch.failed |= result == PFW_JSON_NO_MEMORY;
    document->is_in_string = true;
    advance(piece, 1);
    return PFW_OK;
}

static pfw_status pass_string(pfw_chrome_document *document, pfw_chrome_piece *piece)
{
    pfw_bytes text = piece->text;
    size_t at = 0;

    /* No string spans lines, so a stray quote misleads only up to the end of its own. */
    while (at < text.length && text.data[at] != '"' && text.data[at] != '\n') {
        if (text.data[at] == '\\' && at + 1 == text.length && !piece->is_last) {
            advance(piece, at);
            return PFW_END;
        }
        at += text.data[at] == '\\' ? 2 : 1;
    }
    document->is_in_string = at >= text.length;
    document->last_mark = '"';
    advance(piece, PFW_MIN(at + 1, text.length));
    return PFW_OK;
}

static pfw_status read_members(pfw_chrome_document *document, pfw_chrome_block *block,
                               pfw_chrome_piece *piece, pfw_error *error)
{
    char byte = piece->text.data[0];

    if (document->is_in_string)
        return pass_string(document, piece);
    if (byte == '"' && document->depth == 1)
        return read_key(document, block, piece);
    if (byte == '"' && document->depth == 2 && document->is_in_frames)
        return read_frame(document, block, piece);

    if (byte == '{' || byte == '[') {
        if (document->depth == 1 && document->last_mark != ':')
            return fail_at(document, piece, "is damaged: a value stands where a key must", error);
        document->depth++;
    } else if ((byte == '}' || byte == ']') && --document->depth == 0) {
        document->part = PFW_CHROME_AFTER;
    }
    document->is_in_string = byte == '"';
    if (!pfw_json_is_space(byte))
        document->last_mark = byte;
    advance(piece, 1);
    return PFW_OK;
}

static pfw_status fail_as_unknown(const pfw_chrome_document *document, const char *why,
                                  pfw_error *error)
{
    return pfw_fail(error, PFW_BAD_INPUT, "%s: is no " PFW_IMPORT_FORMATS " trace: %s",
                    document->path, why);
}

static bool is_from_dftracer(const pfw_json *json)
{
    pfw_chrome_members members = pfw_chrome_members_find(json);
    const pfw_json_node *const *nodes = members.nodes;

    return (nodes[PFW_CHROME_CAT] && pfw_bytes_is(nodes[PFW_CHROME_CAT]->value, "dftracer")) ||
           (nodes[PFW_CHROME_PH] && nodes[PFW_CHROME_PH]->type == PFW_JSON_NUMBER) ||
           pfw_json_member(json, nodes[PFW_CHROME_ARGS], PFW_LITERAL("hhash"));
}

/* At a bracket or a brace. PFW_END if more text is needed to tell what it opens. */
static pfw_status open_document(pfw_chrome_document *document, pfw_chrome_block *block,
                                pfw_chrome_piece *piece, pfw_error *error)
{
    pfw_bytes head = {piece->text.data, PFW_MIN(piece->text.length, (size_t)FIRST_EVENT_BYTES)};
    bool is_array = head.data[0] == '[';
    pfw_json_result result = is_array ? PFW_JSON_BROKEN : pfw_chrome_scan(block, head);
    bool is_event = result == PFW_JSON_SCANNED && pfw_chrome_is_event(&block->json);

    if (result == PFW_JSON_CUT && head.length < FIRST_EVENT_BYTES && !piece->is_last)
        return PFW_END;
    if (is_event && is_from_dftracer(&block->json))
        return fail_as_unknown(document, "DFTracer traces need no import", error);
    if (result == PFW_JSON_NO_MEMORY ||
        !PFW_PUSH(document->outline.headers, (pfw_chrome_header){.offset = piece->offset}))
        return pfw_fail_memory(error);

    document->is_bare = is_array || is_event;
    document->has_events |= document->is_bare;
    document->part = document->is_bare ? PFW_CHROME_IN_EVENTS : PFW_CHROME_IN_MEMBERS;
    document->depth = 1;
    advance(piece, !is_event);
    return PFW_OK;
}

static pfw_status read_outside(pfw_chrome_document *document, pfw_chrome_block *block,
                               pfw_chrome_piece *piece, pfw_error *error)
{
    if (piece->offset == 0 && piece->text.length < strlen(PFW_BYTE_ORDER_MARK) && !piece->is_last)
        return PFW_END;
    if (piece->offset == 0 && pfw_bytes_starts_with(piece->text, PFW_BYTE_ORDER_MARK))
        advance(piece, strlen(PFW_BYTE_ORDER_MARK));
    advance_to(piece, pfw_json_skip_space(piece->text));
    if (piece->text.length == 0)
        return PFW_OK;

    char byte = piece->text.data[0];
    if (document->part == PFW_CHROME_AFTER && !document->has_events)
        return fail_as_unknown(
            document, "its JSON has no traceEvents. DFTracer traces need no import", error);
    if (byte == '{' || byte == '[')
        return open_document(document, block, piece, error);
    if (document->part == PFW_CHROME_AFTER)
        return fail_at(document, piece, "text that is no JSON follows the end of the document",
                       error);
    if (byte == '\xff' || byte == '\xfe')
        return fail_as_unknown(document, "it seems to be UTF-16; save it as UTF-8", error);
    pfw_error_format(error, "it starts with \"%.*s\"",
                     (int)PFW_MIN(piece->text.length, SHOWN_BYTES), piece->text.data);
    return fail_as_unknown(document, error->message, error);
}

pfw_status pfw_chrome_document_read(pfw_chrome_document *document, pfw_chrome_block *block,
                                    pfw_chrome_piece *piece, pfw_error *error)
{
    pfw_status status = PFW_OK;

    while (status == PFW_OK && piece->text.length) {
        if (document->part == PFW_CHROME_IN_EVENTS)
            status = read_events(document, block, piece, error);
        else if (document->part == PFW_CHROME_IN_MEMBERS)
            status = read_members(document, block, piece, error);
        else
            status = read_outside(document, block, piece, error);
    }
    if (status == PFW_END && piece->text.length > PFW_CHROME_MAX_EVENT_BYTES)
        return fail_at(document, piece, "is damaged: no event is whole in the next 32 MiB", error);
    if (status != PFW_OK || !piece->is_last)
        return status == PFW_END ? PFW_OK : status;

    if (document->part == PFW_CHROME_BEFORE)
        return fail_as_unknown(document, "it is empty, or cut short at its start", error);
    if (!document->has_events)
        return fail_as_unknown(document, "its JSON has no traceEvents", error);
    /* The format allows an array to lack its last bracket. */
    document->is_cut |= document->part != PFW_CHROME_AFTER && !document->is_bare;
    return PFW_OK;
}
