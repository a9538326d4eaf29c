/* Stores with each trace who its processes are, so that showing a rank needs no other trace. */
#include "index/format/fact_cursor.h"
#include "index/job/processes.h"

enum {
    /* They are searched from the start. What is left out is worked out when it is asked for. */
    MOST_IDENTITY_BYTES = 1024
};

static size_t find_parent_trace(const pfw_processes *processes, size_t trace)
{
    const pfw_process *list = processes->list.items;

    for (size_t at = processes->first_of_trace.items[trace];
         at < processes->list.count && list[at].trace == trace; at++) {
        if (list[at].parent != PFW_NO_ID && list[list[at].parent].trace != trace)
            return list[list[at].parent].trace;
    }
    return SIZE_MAX;
}

static void put_identities(const pfw_processes *processes, size_t trace, pfw_buffer *out)
{
    pfw_fact_cursor cursor = {.record = processes->traces[trace].record};

    pfw_identities_put_parent(out, find_parent_trace(processes, trace));
    while (pfw_fact_cursor_next(&cursor)) {
        pfw_process_identity identity = {.pid = cursor.fact.pid, .reference = cursor.fact.host};
        size_t before = out->length;

        if (pfw_identities_find(pfw_buffer_bytes(out), &identity))
            continue;
        pfw_processes_identify(processes, trace, &identity);
        pfw_identities_put(out, &identity);
        if (out->length > MOST_IDENTITY_BYTES) {
            out->length = before;
            return;
        }
    }
}

bool pfw_processes_store_identities(const pfw_processes *processes, pfw_arena *storage)
{
    pfw_buffer out = {0};

    for (size_t trace = 0; trace < processes->trace_count && !out.failed; trace++) {
        pfw_trace_record *record = processes->traces[trace].record;

        out.length = 0;
        put_identities(processes, trace, &out);
        if (out.failed || pfw_bytes_equal(pfw_buffer_bytes(&out), pfw_identities_of(record)))
            continue;

        const char *copy = pfw_arena_copy(storage, pfw_buffer_bytes(&out));
        out.failed = !copy;
        record->identities = copy;
        record->identities_length = copy ? (uint16_t)out.length : 0;
    }

    bool is_done = !out.failed;
    pfw_buffer_free(&out);
    return is_done;
}
