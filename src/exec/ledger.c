#include "exec/ledger.h"

#include "base/array.h"
#include "base/bulk.h"
#include "base/bytes.h"
#include "base/hash.h"

enum {
    LEAST_SLOT_BITS = 8,
    MOST_SLOT_BITS = 17,  /* 2 MiB */
    BYPASSED_TABLES = 32, /* when values hardly repeat, this many tables' worth skip the table */
    SMALL_PAGE_BYTES = 64 << 10,
    LARGE_PAGE_BYTES = 2 << 20,
    SMALL_PAGE_COUNT = 16,
    FIRST_TIDY_ENTRIES = 1 << 19,
    FRUITLESS_TIDY_PAUSE = 16, /* the log grows this many times before the next try */
};

struct pfw_ledger_slot {
    pfw_cell value;
    uint32_t group;
    uint32_t weight; /* 0 in an empty slot */
};

static void drop_newest(pfw_ledger *ledger)
{
    pfw_ledger_page *page = ledger->newest;

    ledger->newest = page->older;
    ledger->page_count--;
    ledger->capacity -= page->capacity;
    free(page);
}

void pfw_ledger_free(pfw_ledger *ledger)
{
    while (ledger->newest)
        drop_newest(ledger);
    free(ledger->slots);
    *ledger = (pfw_ledger){.holds_intervals = ledger->holds_intervals};
}

static void link_page(pfw_ledger *ledger, pfw_ledger_page *page)
{
    page->older = ledger->newest;
    ledger->newest = page;
    ledger->page_count++;
    ledger->capacity += page->capacity;
}

static pfw_ledger_page *add_page(pfw_ledger *ledger)
{
    size_t size = ledger->page_count < SMALL_PAGE_COUNT ? SMALL_PAGE_BYTES : LARGE_PAGE_BYTES;
    pfw_ledger_page *page = ledger->failed ? NULL : pfw_bulk_array(size, 1);

    if (!page) {
        ledger->failed = true;
        return NULL;
    }
    page->count = 0;
    page->capacity = (size - sizeof *page) / (sizeof *page->pairs + sizeof *page->groups);
    page->groups = (uint32_t *)(page->pairs + page->capacity);
    link_page(ledger, page);
    return page;
}

static inline void append(pfw_ledger *ledger, uint32_t group, pfw_pair pair)
{
    pfw_ledger_page *page = ledger->newest;

    if (!page || page->count == page->capacity)
        page = add_page(ledger);
    if (page) {
        page->groups[page->count] = group;
        page->pairs[page->count++] = pair;
    }
}

void pfw_ledger_append(pfw_ledger *ledger, uint32_t group, pfw_pair pair)
{
    append(ledger, group, pair);
}

/* The slot that holds the value, or the empty one that would. */
static inline struct pfw_ledger_slot *slot_for(struct pfw_ledger_slot *slots, unsigned bits,
                                               uint32_t group, pfw_cell value)
{
    uint64_t mixed = pfw_scatter((uint64_t)value + ((uint64_t)group << 40));
    size_t at = pfw_scatter(mixed ^ mixed >> 32) >> (64 - bits);

    while ((slots[at].value != value || slots[at].group != group) && slots[at].weight)
        at = (at + 1) & (((size_t)1 << bits) - 1);
    return &slots[at];
}

void pfw_ledger_flush(pfw_ledger *ledger)
{
    for (struct pfw_ledger_slot *slot = ledger->slots; ledger->used_slots; slot++) {
        if (slot->weight) {
            append(ledger, slot->group, (pfw_pair){.key = slot->value, .weight = slot->weight});
            slot->weight = 0;
            ledger->used_slots--;
        }
    }
    ledger->values_offered = 0;
}

static bool grow_slots(pfw_ledger *ledger)
{
    unsigned bits = PFW_MAX(ledger->slot_bits + 1, LEAST_SLOT_BITS);
    struct pfw_ledger_slot *slots = pfw_array_slots((size_t)1 << bits, sizeof *slots);

    if (!slots) {
        ledger->failed = true;
        return false;
    }
    for (size_t at = 0; ledger->slots && at < (size_t)1 << ledger->slot_bits; at++) {
        struct pfw_ledger_slot old = ledger->slots[at];

        if (old.weight)
            *slot_for(slots, bits, old.group, old.value) = old;
    }
    free(ledger->slots);
    ledger->slots = slots;
    ledger->slot_bits = bits;
    return true;
}

static bool make_room(pfw_ledger *ledger)
{
    if (ledger->slot_bits < MOST_SLOT_BITS)
        return grow_slots(ledger);
    if (ledger->values_offered < 2 * ledger->used_slots)
        ledger->values_to_bypass = BYPASSED_TABLES * ledger->used_slots;
    pfw_ledger_flush(ledger);
    return true;
}

static inline void count_value(pfw_ledger *ledger, uint32_t group, pfw_cell value, uint64_t weight)
{
    if (ledger->used_slots >= ((size_t)1 << ledger->slot_bits) / 2 && !make_room(ledger))
        return;

    struct pfw_ledger_slot *slot = slot_for(ledger->slots, ledger->slot_bits, group, value);

    if (weight > UINT32_MAX - slot->weight) {
        append(ledger, group, (pfw_pair){.key = value, .weight = weight});
    } else if (slot->weight) {
        slot->weight += (uint32_t)weight;
    } else {
        *slot = (struct pfw_ledger_slot){value, group, (uint32_t)weight};
        ledger->used_slots++;
    }
}

void pfw_ledger_add_value(pfw_ledger *ledger, uint32_t group, pfw_cell value, uint64_t weight)
{
    if (weight)
        count_value(ledger, group, value, weight);
}

void pfw_ledger_add_values(pfw_ledger *ledger, const uint32_t *groups, const pfw_cell *values,
                           size_t count)
{
    size_t bypassed = PFW_MIN(count, ledger->values_to_bypass);

    ledger->values_to_bypass -= bypassed;
    for (size_t row = 0; row < bypassed; row++)
        if (values[row] != PFW_MISSING)
            append(ledger, groups[row], (pfw_pair){.key = values[row], .weight = 1});

    ledger->values_offered += count - bypassed;
    for (size_t row = bypassed; row < count; row++)
        if (values[row] != PFW_MISSING)
            count_value(ledger, groups[row], values[row], 1);
}

void pfw_ledger_add_intervals(pfw_ledger *ledger, const uint32_t *groups, const pfw_cell *starts_ns,
                              const pfw_cell *durations_ns, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        if (starts_ns[row] == PFW_MISSING || durations_ns[row] <= 0)
            continue;

        pfw_ledger_page *page = ledger->newest;
        pfw_interval added = {.begin_ns = starts_ns[row],
                              .end_ns = starts_ns[row] + durations_ns[row]};

        /* A call is recorded just after the calls inside it, so most overlaps end here. */
        while (page && page->count && page->groups[page->count - 1] == groups[row] &&
               pfw_interval_absorb(&added, page->pairs[page->count - 1]))
            page->count--;
        append(ledger, groups[row], added);
    }
}

void pfw_ledger_merge(pfw_ledger *into, pfw_ledger *from, const uint32_t *renumbered)
{
    pfw_ledger_flush(from);
    into->failed |= from->failed;
    while (from->newest) {
        pfw_ledger_page *page = from->newest;

        for (size_t at = 0; at < page->count; at++)
            page->groups[at] = renumbered[page->groups[at]];
        from->newest = page->older;
        link_page(into, page);
    }
    pfw_ledger_free(from);
}

bool pfw_ledger_gather(pfw_ledger *ledger, size_t group_count, pfw_gathered *gathered)
{
    size_t *starts = calloc(group_count + 1, sizeof *starts);

    pfw_ledger_flush(ledger);
    *gathered = (pfw_gathered){.starts = starts};
    if (!starts || ledger->failed)
        return false;

    for (const pfw_ledger_page *page = ledger->newest; page; page = page->older)
        for (size_t at = 0; at < page->count; at++)
            starts[page->groups[at]]++;
    for (size_t group = 1; group <= group_count; group++)
        starts[group] += starts[group - 1];

    pfw_pair *pairs = pfw_bulk_array(starts[group_count], sizeof *pairs);
    if (!pairs)
        return false;
    for (; ledger->newest; drop_newest(ledger)) {
        const pfw_ledger_page *page = ledger->newest;

        for (size_t at = page->count; at-- > 0;)
            pairs[--starts[page->groups[at]]] = page->pairs[at];
    }
    gathered->pairs = pairs;
    return true;
}

static bool append_joined(pfw_ledger *ledger, uint32_t group, pfw_pair *pairs, size_t count)
{
    if (!pfw_sort_pairs(pairs, count))
        return false;
    for (size_t at = 0; at < count;) {
        pfw_pair joined = pairs[at++];

        if (ledger->holds_intervals)
            while (at < count && pfw_interval_absorb(&joined, pairs[at]))
                at++;
        else
            for (; at < count && pairs[at].key == joined.key; at++)
                joined.weight += pairs[at].weight;
        append(ledger, group, joined);
    }
    return true;
}

void pfw_ledger_tidy(pfw_ledger *ledger, size_t group_count)
{
    size_t before = ledger->capacity;
    pfw_gathered all;

    if (before < PFW_MAX(ledger->tidy_at_capacity, FIRST_TIDY_ENTRIES))
        return;

    bool is_done = pfw_ledger_gather(ledger, group_count, &all);
    for (uint32_t group = 0; is_done && group < group_count; group++)
        is_done = append_joined(ledger, group, all.pairs + all.starts[group],
                                all.starts[group + 1] - all.starts[group]);
    free(all.pairs);
    free(all.starts);

    bool was_fruitless = 2 * ledger->capacity > before;
    ledger->failed |= !is_done;
    ledger->tidy_at_capacity = ledger->capacity * (was_fruitless ? FRUITLESS_TIDY_PAUSE : 4);
}
