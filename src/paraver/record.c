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

/* Applications, threads and states nearly always have one digit. That is foreseen, so the next
 * field need not wait to learn where it starts. */
static inline uint64_t take_small(fields *in)
{
    const char *at = in->at;

    if (at[0] != ':' || !pfw_is_digit(at[1]) || pfw_is_digit(at[2]))
        return take_unsigned(in);
    in->at += 2;
    return (uint64_t)(at[1] - '0');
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
    actor->text.data = in->at;
    actor->cpu = take_unsigned(in);
    actor->application = take_small(in);
    actor->task = take_unsigned(in);
    actor->thread = take_small(in);
    actor->text.length = (size_t)(in->at - actor->text.data);
}

static inline void take_communication(fields *in, pfw_prv_record *record)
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
        record->state = take_small(&in);
    } else if (record->kind == PFW_PRV_COMMUNICATION) {
        take_communication(&in, record);
    } else if (record->kind == PFW_PRV_GLOBAL) {
        for (size_t at = 0; at < PFW_PRV_GLOBAL_FIELDS; at++)
            record->global[at] = take_signed(&in);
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
    if (letter >= '1' && letter <= '4') {
        record->kind = (pfw_prv_kind)(PFW_PRV_STATE + letter - '1');
        parse_fields(record);
    } else if (letter == 'c' || letter == 'i' || line.length == 0 || line.data[0] == '#') {
        record->kind = PFW_PRV_NOTE;
    } else {
        mark_broken(record, "not a state (1:), an event (2:) or a communication (3: or 4:)");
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

/* The compiler's own vectors, which any target has. A test gives 0xff where it holds. */
typedef unsigned char block __attribute__((vector_size(16)));
typedef uint64_t halves __attribute__((vector_size(16)));

static inline block block_at(const void *at)
{
    block bytes;

    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

static inline block non_digits_at(const char *at)
{
    return (block)(block_at(at) - '0' > 9);
}

/* Whether the pairs are sound at a glance: colons, an even number of them, each followed by at
 * least one digit and too few to overflow. No step waits for a number's length, as reading them
 * does. */
static bool are_plain_pairs(pfw_bytes pairs)
{
    enum {
        /* Any 20 digits in a row cover a half of a block and this many more. */
        OVERHANG = 5
    };
    static const uint64_t ones_then_zeros[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    block faults = {0};
    block parity = {0};
    bool may_overflow = false;

    for (size_t done = 0; done < pairs.length; done += sizeof(block)) {
        const char *at = pairs.data + done;
        size_t beyond = sizeof(block) - PFW_MIN(pairs.length - done, sizeof(block));
        block inside = block_at((const char *)ones_then_zeros + beyond);
        block colons = (block)(block_at(at) == ':');
        block others = non_digits_at(at);
        halves breaks = (halves)(others | non_digits_at(at + OVERHANG) | ~inside);

        faults |= inside & others & (~colons | non_digits_at(at + 1));
        parity ^= inside & colons;
        may_overflow |= (breaks[0] == 0) | (breaks[1] == 0);
    }

    uint64_t odd = (((halves)parity)[0] ^ ((halves)parity)[1]) & UINT64_C(0x0101010101010101);
    return !(((halves)faults)[0] | ((halves)faults)[1]) && !may_overflow &&
           !__builtin_parityll(odd);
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
