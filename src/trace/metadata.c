#include "trace/metadata.h"

#include "trace/input_problems.h"
#include "trace/process_facts.h"

pfw_bytes pfw_metadata_host(pfw_meaning *meaning, const pfw_members *members)
{
    if (members->host == PFW_MEMBER_COUNT)
        return PFW_LITERAL("");

    meaning->reference.length = 0;
    pfw_buffer_add_byte(&meaning->reference, pfw_member_mark(members->host));
    pfw_buffer_add(&meaning->reference,
                   pfw_node_text(members->nodes[members->host], &meaning->other));
    return pfw_buffer_bytes(&meaning->reference);
}

static void add_process_fact(pfw_meaning *meaning, const pfw_members *members,
                             pfw_process_fact fact, pfw_parsed *parsed)
{
    fact.pid = pfw_node_integer(members->nodes[PFW_MEMBER_PID]);
    fact.host = pfw_metadata_host(meaning, members);
    pfw_process_fact_put(&parsed->process_facts, &fact, NULL);
}

static void add_number(pfw_meaning *meaning, const pfw_members *members, pfw_process_fact fact,
                       pfw_bytes digits, pfw_parsed *parsed)
{
    fact.value = pfw_node_integer(&(pfw_json_node){.value = digits});
    if (fact.value != PFW_MISSING)
        add_process_fact(meaning, members, fact, parsed);
}

static void add_host(pfw_meaning *meaning, const pfw_members *members, const pfw_fact *record,
                     pfw_parsed *parsed)
{
    pfw_buffer *references = &meaning->reference;

    references->length = 0;
    pfw_buffer_add_byte(references, PFW_REFERENCE_HASH);
    pfw_buffer_add(references, record->value);
    pfw_buffer_add_byte(references, PFW_REFERENCE_PLAIN);
    pfw_buffer_add(references, record->name);
    if (references->failed || !record->name.length)
        return;

    pfw_bytes hash = {references->data, 1 + record->value.length};
    pfw_process_fact fact = {PFW_FACT_HOST, pfw_node_integer(members->nodes[PFW_MEMBER_PID]), hash,
                             .name = pfw_bytes_after(pfw_buffer_bytes(references), hash.length)};
    pfw_process_fact_put(&parsed->process_facts, &fact, NULL);
}

static void set_unit(pfw_time_unit unit, pfw_parsed *parsed)
{
    parsed->failed |= !pfw_time_units_set(&parsed->units, unit);
    parsed->changed_units = true;
}

/* The tracer puts an id or a type among these members. */
static bool is_written_by_pfw(const pfw_members *members)
{
    pfw_bytes record = members->json->nodes.items[0].value;

    return pfw_bytes_starts_with(record, "{\"name\":\"CM\",\"cat\":\"dftracer\",\"p");
}

static const char *declare_unit(pfw_meaning *meaning, const pfw_members *members, pfw_bytes metric,
                                pfw_parsed *parsed)
{
    pfw_time_unit unit = {pfw_node_integer(members->nodes[PFW_MEMBER_PID]),
                          pfw_time_unit_named(metric), true};
    pfw_time_unit known;

    if (unit.power < 0)
        return "time_metric is none of NS, US, MS and SEC";
    if (!pfw_time_units_get(&parsed->units, unit.pid, &known) || !known.is_declared ||
        known.power != unit.power)
        set_unit(unit, parsed);
    add_process_fact(
        meaning, members,
        (pfw_process_fact){PFW_FACT_UNIT, .power = unit.power,
                           .flags = is_written_by_pfw(members) ? PFW_FACT_WRITTEN_BY_PFW : 0},
        parsed);
    return NULL;
}

int pfw_metadata_unit(pfw_meaning *meaning, const pfw_members *members, pfw_parsed *parsed)
{
    pfw_time_unit unit = {pfw_node_integer(members->nodes[PFW_MEMBER_PID]), PFW_MICROSECOND_POWER,
                          false};
    bool is_known = pfw_time_units_get(&parsed->units, unit.pid, &unit);
    int64_t stamp =
        unit.is_declared ? PFW_MISSING : pfw_node_integer(members->nodes[PFW_MEMBER_TS]);

    if (stamp == PFW_MISSING)
        return unit.power;
    if (!is_known && pfw_time_unit_fitting(stamp) != unit.power) {
        unit.power = pfw_time_unit_fitting(stamp);
        set_unit(unit, parsed);
    }

    pfw_process_fact fact = {PFW_FACT_ASSUMED_UNIT, .power = unit.power, .value = stamp,
                             .flags =
                                 members->kind == PFW_RECORD_COUNTER ? PFW_FACT_OF_COUNTERS : 0};
    add_process_fact(meaning, members, fact, parsed);
    return unit.power;
}

void pfw_metadata_add_parent(pfw_meaning *meaning, const pfw_members *members, pfw_parsed *parsed)
{
    add_number(meaning, members, (pfw_process_fact){.kind = PFW_FACT_PARENT},
               pfw_node_text(pfw_members_argument(members, "ppid"), &meaning->value), parsed);
    meaning->gave_fact = true;
}

static const char *add_setting(pfw_meaning *meaning, const pfw_members *members,
                               const pfw_fact *record, pfw_parsed *parsed)
{
    if (pfw_bytes_is(record->name, "time_metric"))
        return declare_unit(meaning, members, record->value, parsed);
    if (pfw_bytes_is(record->name, "rank"))
        add_number(meaning, members, (pfw_process_fact){.kind = PFW_FACT_RANK}, record->value,
                   parsed);
    if (pfw_bytes_is(record->name, PFW_ORIGIN_KEY))
        add_number(meaning, members, (pfw_process_fact){.kind = PFW_FACT_ORIGIN}, record->value,
                   parsed);
    if (pfw_bytes_is(record->name, PFW_INPUT_PROBLEM_KEY))
        add_process_fact(meaning, members,
                         (pfw_process_fact){PFW_FACT_HOST, .flags = PFW_FACT_OF_INPUT_PROBLEM,
                                            .name = record->value},
                         parsed);
    if (pfw_bytes_is(record->name, PFW_INTERVAL_KEY))
        add_number(meaning, members,
                   (pfw_process_fact){PFW_FACT_ORIGIN, .flags = PFW_FACT_OF_INTERVAL},
                   record->value, parsed);
    return NULL;
}

/* Whether a name and a value are all that a record has to say. */
static bool is_known_record(pfw_bytes record)
{
    return pfw_bytes_is(record, "CM") || pfw_bytes_is(record, "PR") ||
           pfw_bytes_is(record, "process_name") || pfw_bytes_is(record, "thread_name");
}

static void add_fact(pfw_meaning *meaning, const pfw_members *members, pfw_fact fact,
                     pfw_parsed *parsed)
{
    fact.pid = pfw_node_integer(members->nodes[PFW_MEMBER_PID]);
    fact.tid = pfw_node_integer(members->nodes[PFW_MEMBER_TID]);
    fact.host = pfw_metadata_host(meaning, members);

    meaning->other.length = 0;
    if (!is_known_record(fact.record))
        pfw_json_repair(&meaning->other, members->json->nodes.items[0].value);
    fact.json = pfw_buffer_bytes(&meaning->other);
    pfw_fact_put(&parsed->facts, &fact);
}

const char *pfw_metadata_add(pfw_meaning *meaning, const pfw_members *members, pfw_parsed *parsed)
{
    pfw_fact fact = {.record = pfw_node_text(members->nodes[PFW_MEMBER_NAME], &meaning->name),
                     .name = pfw_node_text(pfw_members_argument(members, "name"), &meaning->cat),
                     .value =
                         pfw_node_text(pfw_members_argument(members, "value"), &meaning->value)};
    bool is_host = pfw_bytes_is(fact.record, "HH");

    if (is_host)
        add_host(meaning, members, &fact, parsed);
    if (is_host || pfw_bytes_is(fact.record, "FH") || pfw_bytes_is(fact.record, "SH")) {
        pfw_put_string(&parsed->declared_hashes, fact.value);
        pfw_put_string(&parsed->declared_names, fact.name);
        return NULL;
    }

    add_fact(meaning, members, fact, parsed);
    if (pfw_bytes_is(fact.record, "CM") || pfw_bytes_is(fact.record, "PR"))
        return add_setting(meaning, members, &fact, parsed);
    if (pfw_bytes_is(fact.record, "process_name") && pfw_bytes_starts_with(fact.name, "Rank "))
        add_number(meaning, members, (pfw_process_fact){.kind = PFW_FACT_RANK_LABEL},
                   pfw_bytes_after(fact.name, strlen("Rank ")), parsed);
    return NULL;
}
