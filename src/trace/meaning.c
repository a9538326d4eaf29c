#include "trace/meaning.h"

#include "trace/kernels.h"
#include "trace/metadata.h"

/* More calls than one row could gather, and few enough that no count overflows. */
#define MOST_CALLS ((int64_t)1 << 40)

void pfw_meaning_free(pfw_meaning *meaning)
{
    free(meaning->columns.items);
    pfw_buffer_free(&meaning->name);
    pfw_buffer_free(&meaning->cat);
    pfw_buffer_free(&meaning->value);
    pfw_buffer_free(&meaning->other);
    pfw_buffer_free(&meaning->reference);
    pfw_buffer_free(&meaning->series_key);
}

static bool product(int64_t a, int64_t b, int64_t *result)
{
    return !__builtin_mul_overflow(a, b, result) && *result > -PFW_INTEGER_LIMIT / 2 &&
           *result < PFW_INTEGER_LIMIT;
}

static bool suffixed_number(const pfw_members *members, const char *key, const char *suffix,
                            int power, int64_t *value)
{
    char name[sizeof "ret_len_sum"];

    stpcpy(stpcpy(name, key), suffix);
    return pfw_node_number(pfw_members_argument(members, name), power, value);
}

/* One quantity of an aggregated row: KEY_sum, KEY_min and KEY_max, or one value for every call. */
static bool read_spread(const pfw_members *members, const char *key, int power, int64_t calls,
                        pfw_spread *spread)
{
    int64_t each;

    if (!suffixed_number(members, key, "_sum", power, &spread->sum) &&
        !(suffixed_number(members, key, "", power, &each) && product(each, calls, &spread->sum)))
        return false;

    int64_t mean = pfw_spread_mean(spread->sum, calls);
    if (!suffixed_number(members, key, "_min", power, &spread->least) || spread->least > mean)
        spread->least = mean;
    if (!suffixed_number(members, key, "_max", power, &spread->most) || spread->most < mean)
        spread->most = mean;
    return true;
}

/* The series flags that the size of an aggregated row earns. */
static unsigned read_aggregated_size(const pfw_members *members, pfw_call_type call,
                                     pfw_aggregated *row)
{
    pfw_spread ret;
    pfw_spread item = {row->calls, 1, 1};
    pfw_spread size;

    if (!call.transfer || !read_spread(members, pfw_member_key(call.count), 0, row->calls, &ret) ||
        ret.most < 0)
        return 0;
    if (call.transfer == PFW_TRANSFER_ONE_BYTE)
        ret = (pfw_spread){row->calls, ret.least < 0 ? -1 : 1, 1};
    if (call.transfer == PFW_TRANSFER_ITEMS &&
        (!read_spread(members, "size", 0, row->calls, &item) || item.least < 0))
        return 0;

    bool has_one_count = ret.least == ret.most;
    if (!(has_one_count
              ? product(ret.most, item.sum, &size.sum)
              : product(PFW_MAX(ret.sum, 0), pfw_spread_mean(item.sum, row->calls), &size.sum)) ||
        !product(PFW_MAX(ret.least, 0), item.least, &size.least) ||
        !product(ret.most, item.most, &size.most))
        return 0;
    size.least = PFW_MIN(size.least, pfw_spread_mean(size.sum, row->calls));
    size.most = PFW_MAX(size.most, pfw_spread_mean(size.sum, row->calls));
    row->size = size;

    /* Each failed call took one from the sum, and nothing tells which count had which item size. */
    bool is_rough = ret.least < 0 || (item.least != item.most && !has_one_count);
    return PFW_SERIES_HAS_SIZE | (is_rough ? PFW_SERIES_ROUGH_SIZE : 0);
}

static const char *read_aggregated(pfw_meaning *meaning, const pfw_members *members, int power,
                                   pfw_parsed *parsed)
{
    const pfw_json_node *calls = members->nodes[PFW_MEMBER_CALLS];
    pfw_aggregated aggregated = {.calls = 1};
    pfw_row *row = &meaning->row;

    if (calls && (!pfw_node_number(calls, 0, &aggregated.calls) || aggregated.calls < 1 ||
                  aggregated.calls > MOST_CALLS))
        return "dft_cnt is not a number of calls";

    row->flags |= PFW_SERIES_AGGREGATED;
    if (read_spread(members, "dur", power, aggregated.calls, &aggregated.dur))
        row->flags |= PFW_SERIES_HAS_DUR;
    row->flags |= read_aggregated_size(members, meaning->call, &aggregated);

    row->dur_ns = pfw_spread_mean(aggregated.dur.sum, aggregated.calls);
    row->size = pfw_spread_mean(aggregated.size.sum, aggregated.calls);
    parsed->failed |= !PFW_PUSH(parsed->aggregated, aggregated);
    return NULL;
}

static const char *read_single(pfw_meaning *meaning, const pfw_members *members, int power)
{
    const pfw_json_node *const *nodes = members->nodes;
    pfw_row *row = &meaning->row;
    int64_t ret;
    int64_t item = 1;
    int64_t size;

    if (nodes[PFW_MEMBER_DUR] && !pfw_node_number(nodes[PFW_MEMBER_DUR], power, &row->dur_ns))
        return "dur is not a possible time";
    if (nodes[PFW_MEMBER_DUR])
        row->flags |= PFW_SERIES_HAS_DUR;
    if (members->kind == PFW_RECORD_COUNTER)
        row->flags |= PFW_SERIES_COUNTER;

    pfw_call_type call = meaning->call;
    if (call.transfer == PFW_TRANSFER_ITEMS)
        item = pfw_node_integer(nodes[PFW_MEMBER_ITEM_SIZE]);
    if (call.transfer && pfw_node_number(nodes[call.count], 0, &ret) && ret >= 0 && item >= 0 &&
        product(call.transfer == PFW_TRANSFER_ONE_BYTE ? 1 : ret, item, &size)) {
        row->flags |= PFW_SERIES_HAS_SIZE;
        row->size = size;
    }
    return NULL;
}

static const pfw_json_node *node_of(const pfw_members *members, pfw_member member)
{
    return member == PFW_MEMBER_COUNT ? NULL : members->nodes[member];
}

static void note_arguments(pfw_meaning *meaning, const pfw_members *members, pfw_parsed *parsed)
{
    parsed->failed |= !PFW_RESERVE(meaning->columns, members->json->nodes.count);
    if (parsed->failed)
        return;
    pfw_arguments_note_all(
        &parsed->arguments,
        &(pfw_row_arguments){members->json, members->nodes[PFW_MEMBER_ARGS],
                             node_of(members, members->file), node_of(members, members->host),
                             meaning->row.series, parsed->places[parsed->rows - 1],
                             meaning->columns.items});
    parsed->failed |= parsed->arguments.failed;
}

static void add_row(pfw_meaning *meaning, const pfw_members *members, pfw_series *series,
                    pfw_parsed *parsed)
{
    pfw_row *row = &meaning->row;

    if (pfw_node_number(members->nodes[PFW_MEMBER_TID], 0, &row->tid))
        row->flags |= PFW_SERIES_HAS_TID;
    if (members->file != PFW_MEMBER_COUNT) {
        pfw_bytes text = pfw_node_text(members->nodes[members->file], &meaning->value);

        row->flags |= PFW_SERIES_HAS_FILE;
        pfw_parsed_turn_to_file(parsed, pfw_member_mark(members->file), text);
    }

    series->flags = row->flags;
    series->host = pfw_metadata_host(meaning, members);
    meaning->series_key.length = 0;
    pfw_series_put(&meaning->series_key, series);
    row->series = pfw_dictionary_add(&parsed->series_keys, pfw_buffer_bytes(&meaning->series_key));
    parsed->failed |= row->series == PFW_NO_ID ||
                      !PFW_EXTEND(parsed->series_rows, parsed->series_keys.keys.count);
    pfw_parsed_add(parsed, row);
}

static bool is_quoted(const pfw_json_node *node)
{
    return node && node->type == PFW_JSON_STRING;
}

static const char *add_event(pfw_meaning *meaning, const pfw_members *members, pfw_parsed *parsed)
{
    const pfw_json_node *const *nodes = members->nodes;
    int64_t pid = pfw_node_integer(nodes[PFW_MEMBER_PID]);
    int power = pfw_metadata_unit(meaning, members, parsed);
    pfw_series series = {.pid = pid == PFW_MISSING ? 0 : pid,
                         .unit_ns = pfw_power_of_ten(power),
                         .cat = pfw_node_text(nodes[PFW_MEMBER_CAT], &meaning->cat),
                         .name = pfw_node_text(nodes[PFW_MEMBER_NAME], &meaning->name)};
    bool quotes_numbers = is_quoted(nodes[PFW_MEMBER_ID]) && is_quoted(nodes[PFW_MEMBER_TS]);

    meaning->unit_ns = series.unit_ns;
    meaning->call = pfw_call_type_of(series.cat, series.name);
    if (nodes[PFW_MEMBER_SIZE] && meaning->call.kind == PFW_CALL_NONE)
        meaning->call = (pfw_call_type){PFW_CALL_NONE, PFW_TRANSFER_BYTES, PFW_MEMBER_SIZE};
    meaning->row = (pfw_row){.flags = (pid != PFW_MISSING ? PFW_SERIES_HAS_PID : 0) |
                                      (nodes[PFW_MEMBER_CAT] ? PFW_SERIES_HAS_CAT : 0) |
                                      (quotes_numbers ? PFW_SERIES_QUOTED : 0)};
    parsed->has_quoted |= quotes_numbers;

    if (!pfw_node_number(members->nodes[PFW_MEMBER_TS], power, &meaning->row.ts_ns))
        return "ts is not a possible time";

    const char *fault = members->kind == PFW_RECORD_AGGREGATED
                            ? read_aggregated(meaning, members, power, parsed)
                            : read_single(meaning, members, power);
    if (fault)
        return fault;

    add_row(meaning, members, &series, parsed);
    note_arguments(meaning, members, parsed);
    if (pfw_bytes_is(series.name, "start") && pfw_bytes_is(series.cat, "dftracer"))
        pfw_metadata_add_parent(meaning, members, parsed);
    return NULL;
}

const char *pfw_meaning_add(pfw_meaning *meaning, const pfw_members *members, pfw_parsed *parsed)
{
    meaning->gave_fact = false;

    const char *fault = members->kind == PFW_RECORD_METADATA
                            ? pfw_metadata_add(meaning, members, parsed)
                            : add_event(meaning, members, parsed);

    parsed->failed |= meaning->name.failed || meaning->cat.failed || meaning->value.failed ||
                      meaning->other.failed || meaning->reference.failed ||
                      meaning->series_key.failed;
    return fault;
}
