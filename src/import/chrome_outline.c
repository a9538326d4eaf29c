#include "import/chrome_outline.h"

#include "base/wire.h"
#include "trace/arguments.h"

enum {
    MAX_STACK_DEPTH = 1024 /* parents may form a ring */
};

typedef struct pfw_chrome_frame {
    pfw_bytes name;
    pfw_bytes parent;
} frame;

void pfw_chrome_outline_free(pfw_chrome_outline *outline)
{
    free(outline->headers.items);
    pfw_dictionary_free(&outline->frame_ids);
    free(outline->frames.items);
    pfw_arena_free(&outline->storage);
    pfw_buffer_free(&outline->scratch);
}

static pfw_bytes keep(pfw_chrome_outline *outline, pfw_bytes text)
{
    const char *copy = pfw_arena_copy(&outline->storage, text);

    outline->failed |= !copy || outline->scratch.failed;
    return copy ? (pfw_bytes){copy, text.length} : PFW_LITERAL("");
}

pfw_bytes pfw_chrome_outline_keep(pfw_chrome_outline *outline, const pfw_json_node *node)
{
    if (!node || (node->type != PFW_JSON_STRING && node->type != PFW_JSON_NUMBER))
        return PFW_LITERAL("");
    return keep(outline, pfw_node_text(node, &outline->scratch));
}

static pfw_bytes frame_key(pfw_buffer *key, size_t document, pfw_bytes id)
{
    key->length = 0;
    pfw_put_unsigned(key, document);
    pfw_buffer_add(key, id);
    return pfw_buffer_bytes(key);
}

void pfw_chrome_outline_add_frame(pfw_chrome_outline *outline, pfw_bytes id, const pfw_json *json)
{
    const pfw_json_node *entry = json->nodes.items;
    frame added = {
        pfw_chrome_outline_keep(outline, pfw_json_member(json, entry, PFW_LITERAL("name"))),
        pfw_chrome_outline_keep(outline, pfw_json_member(json, entry, PFW_LITERAL("parent")))};
    uint32_t number = pfw_dictionary_add(
        &outline->frame_ids, frame_key(&outline->scratch, outline->headers.count - 1, id));

    outline->failed |= number == PFW_NO_ID ||
                       (number == outline->frames.count && !PFW_PUSH(outline->frames, added));
}

/* Ranks share pids, such as those that stand for GPUs, and the engine tells processes apart by the
 * hosts that they declare. */
static pfw_bytes host_of_rank(pfw_chrome_outline *outline, const pfw_chrome_header *header)
{
    pfw_buffer *host = &outline->scratch;

    host->length = 0;
    pfw_buffer_add(host, header->host);
    pfw_buffer_add_text(host, host->length ? PFW_RANK_MARK : "rank");
    pfw_buffer_add(host, header->rank);
    return keep(outline, pfw_buffer_bytes(host));
}

bool pfw_chrome_outline_finish(pfw_chrome_outline *outline)
{
    pfw_chrome_header *headers = outline->headers.items;

    for (size_t at = 0; at < outline->headers.count; at++) {
        if (headers[at].rank.length)
            headers[at].host = host_of_rank(outline, &headers[at]);
        outline->has_several_hosts |= !pfw_bytes_equal(headers[at].host, headers[0].host);
    }
    for (size_t at = 0; outline->has_several_hosts && at < outline->headers.count; at++) {
        if (!headers[at].host.length)
            headers[at].host = PFW_LITERAL("unknown");
        headers[at].host_hash = pfw_name_hash_of(headers[at].host);
    }
    return !outline->failed;
}

size_t pfw_chrome_document_at(const pfw_chrome_outline *outline, uint64_t offset)
{
    size_t low = 0;

    for (size_t high = outline->headers.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;

        if (outline->headers.items[middle].offset <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}

pfw_bytes pfw_chrome_host_hash(const pfw_chrome_outline *outline, size_t document)
{
    return outline->has_several_hosts
               ? pfw_name_hash_json(&outline->headers.items[document].host_hash)
               : PFW_LITERAL("");
}

pfw_bytes pfw_chrome_stack_of(const pfw_chrome_outline *outline, size_t document, pfw_bytes id,
                              pfw_buffer *stack)
{
    const frame *frames[MAX_STACK_DEPTH];
    size_t depth = 0;

    while (depth < MAX_STACK_DEPTH && id.length) {
        uint32_t number = pfw_dictionary_find(&outline->frame_ids, frame_key(stack, document, id));

        if (number == PFW_NO_ID)
            break;
        frames[depth] = &outline->frames.items[number];
        id = frames[depth++]->parent;
    }

    stack->length = 0;
    for (size_t left = depth; left; left--) {
        pfw_buffer_add_text(stack, left < depth ? ";" : "");
        pfw_buffer_add(stack, frames[left - 1]->name);
    }
    return depth ? frames[0]->name : PFW_LITERAL("");
}
