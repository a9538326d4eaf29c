#include "write/line_hashes.h"

#include "base/json.h"
#include "base/wire.h"
#include "model/metadata.h"

static void read_value(pfw_line_hash *member, const char *start, const char *end)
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

/* In valid JSON, a letter, a quote and a colon can only end a key, so this needs no parse. */
bool pfw_line_hash_find(pfw_bytes line, const char *from, pfw_line_hash *member)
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

pfw_status pfw_line_hashes_list(pfw_run *run, pfw_cell trace, pfw_bytes record, pfw_buffer *out,
                                pfw_error *error)
{
    pfw_line_hash member = {.json = {record.data, 0}};

    while (record.length &&
           pfw_line_hash_find(record, member.json.data + member.json.length, &member)) {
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
