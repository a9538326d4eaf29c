#include "paraver/record.h"

#include "paraver/digits.h"
#include "paraver/line.h"

static const char TOO_FEW_FIELDS[] = "too few fields";
static const char NO_NUMBER[] = "a field is not a whole number of at most 64 bits";

/* Reads on after a fault, harmlessly, so that a record is checked once at its end. */
typedef struct {
    const char *at; /* the colon before the next field */
    const char *end;
    const char *fault;
} fields;

static void fail(fields *in, const char *fault)
{
    if (!in->fault)
        in->fault = fault;
    in->at = in->end;
}

static inline bool enter_field(fields *in)
{
    if (*in->at == ':')
        return true;
    fail(in, in->at == in->end ? TOO_FEW_FIELDS : NO_NUMBER);
    return false;
}

static inline void leave_field(fields *in, const char *digits_end)
{
    if (digits_end)
        in->at = digits_end;
    else
        fail(in, NO_NUMBER);
}

static inline uint64_t take_unsigned(fields *in)
{
    uint64_t value = 0;

    if (enter_field(in))
        leave_field(in, pfw_prv_digits_read(in->at + 1, &value));
    return value;
}

static inline pfw_wide take_signed(fields *in)
{
    pfw_wide value = 0;

    if (enter_field(in))
        leave_field(in, pfw_prv_digits_read_signed(in->at + 1, &value));
    return value;
}

static inline uint64_t take_time(fields *in)
{
    uint64_t time = take_unsigned(in);

    if (time >= PFW_PRV_TIME_LIMIT)
        fail(in, "a time is past the limit of 2^62");
    return time;
}

static inline void take_actor(fields *in, pfw_prv_actor *actor)
{
    actor->cpu = take_unsigned(in);
    actor->application = take_unsigned(in);
    actor->task = take_unsigned(in);
    actor->thread = take_unsigned(in);
}

static void take_communication(fields *in, pfw_prv_record *record)
{
    record->logical_send = record->time;
    record->time = take_time(in);
    take_actor(in, &record->receiver);
    record->logical_receive = take_time(in);
    record->physical_receive = take_time(in);
    record->size = take_signed(in);
    record->tag = take_signed(in);
}

static void mark_broken(pfw_prv_record *record, const char *fault)
{
    record->kind = PFW_PRV_BROKEN;
    record->fault = fault;
}

static void parse_fields(pfw_prv_record *record)
{
    fields in = {record->line.data + 1, record->line.data + record->line.length, NULL};

    take_actor(&in, &record->actor);
    record->time = take_time(&in);
    if (record->kind == PFW_PRV_STATE) {
        record->end = take_time(&in);
        record->state = take_unsigned(&in);
    } else if (record->kind == PFW_PRV_COMMUNICATION) {
        take_communication(&in, record);
    } else if (enter_field(&in)) {
        record->pairs = (pfw_bytes){in.at, (size_t)(in.end - in.at)};
        return;
    }

    if (in.at != in.end)
        fail(&in, *in.at == ':' ? "too many fields" : NO_NUMBER);
    if (in.fault)
        mark_broken(record, in.fault);
}

void pfw_prv_record_take(pfw_bytes *text, pfw_prv_record *record)
{
    pfw_bytes line = pfw_prv_line_take(text);
    int letter = line.length >= 2 && line.data[1] == ':' ? line.data[0] : 0;

    record->line = line;
    record->pairs = PFW_LITERAL("");
    if (letter >= '1' && letter <= '3') {
        record->kind = (pfw_prv_kind)(PFW_PRV_STATE + letter - '1');
        parse_fields(record);
    } else if (letter == 'c' || letter == 'i' || line.length == 0 || line.data[0] == '#') {
        record->kind = PFW_PRV_NOTE;
    } else {
        mark_broken(record, "not a state (1:), an event (2:) or a communication (3:)");
    }
}

bool pfw_prv_pair_take(pfw_prv_record *record, pfw_prv_pair *pair)
{
    const char *start = record->pairs.data;
    fields in = {start, start + record->pairs.length, NULL};

    if (in.at == in.end)
        return false;
    pair->type = take_unsigned(&in);
    pair->value = take_signed(&in);
    if (in.at != in.end)
        enter_field(&in);
    pair->text = (pfw_bytes){start, (size_t)(in.at - start)};
    record->pairs = (pfw_bytes){in.at, (size_t)(in.end - in.at)};

    if (in.fault)
        mark_broken(record, in.fault == TOO_FEW_FIELDS ? "an event type has no value" : in.fault);
    return !in.fault;
}

/* Whether the pairs are sound at a glance: colons, an even number of them, each followed by at
 * least one digit and too few to overflow. No step waits for a number's length, as reading them
 * does. */
static bool are_plain_pairs(pfw_bytes pairs)
{
    enum {
        COLON = ':' - '0',
        SAFE_DIGITS = 19
    };
    uint64_t faults = 0;
    uint64_t all_colons = 0;
    uint64_t previous = 0;
    size_t digits = 0; /* since the last colon */

    for (size_t at = 0; at < pairs.length; at += sizeof(uint64_t)) {
        size_t length = PFW_MIN(pairs.length - at, sizeof(uint64_t));
        uint64_t word = pfw_digit_word_load(pairs.data + at) & UINT64_MAX >> (64 - 8 * length);
        uint64_t colons = pfw_digit_word_above(word, COLON - 1);

        faults |= pfw_digit_word_above(word, COLON) | (colons & (colons << 8 | previous >> 56));
        faults |= digits + pfw_digit_word_count(word) > SAFE_DIGITS;
        digits = colons ? (size_t)__builtin_clzll(colons) / 8 : digits + sizeof(uint64_t);
        all_colons ^= colons;
        previous = colons;
    }
    return !faults && !__builtin_parityll(all_colons) && pairs.data[pairs.length - 1] != ':';
}

bool pfw_prv_record_is_sound(pfw_prv_record *record)
{
    pfw_bytes pairs = record->pairs;
    pfw_prv_pair pair;

    if (pairs.length && are_plain_pairs(pairs))
        return true;
    while (pfw_prv_pair_take(record, &pair))
        continue;
    record->pairs = pairs;
    return record->kind != PFW_PRV_BROKEN;
}

uint64_t pfw_prv_latest_time(const pfw_prv_record *record)
{
    if (record->kind == PFW_PRV_STATE)
        return PFW_MAX(record->time, record->end);
    if (record->kind != PFW_PRV_COMMUNICATION)
        return record->time;

    uint64_t sent = PFW_MAX(record->time, record->logical_send);
    uint64_t received = PFW_MAX(record->logical_receive, record->physical_receive);
    return PFW_MAX(sent, received);
}
