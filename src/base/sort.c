/* Most significant digit first, with digits cut from the range that each piece really spans: the
 * pieces soon fit the cache, and bits that all keys share cost nothing. */
#include "base/sort.h"

#include "base/bulk.h"
#include "base/bytes.h"
#include "base/parallel.h"

enum {
    INSERTION_LIMIT = 40,
    MOST_DIGIT_BITS = 10, /* a cache line for each digit still fits the second-level cache */
    PARALLEL_LEAST = 1 << 16,
};

/* Pairs to sort, and as much spare room. The result belongs in one of the two. */
typedef struct {
    pfw_pair *pairs;
    pfw_pair *spare;
    size_t count;
    size_t wanted;
    bool ends_in_spare;
} piece;

typedef struct {
    piece whole;
    pfw_digits digits;
    size_t large_count; /* a piece this large takes all the threads by itself */
    size_t ends[1 << MOST_DIGIT_BITS];
} split;

static void sort_piece(piece part, unsigned threads);

static unsigned bit_width(uint64_t value)
{
    return 64 - (unsigned)__builtin_clzll(value | 1);
}

static void insert_each(const pfw_pair *from, pfw_pair *to, size_t count)
{
    for (size_t next = 0; next < count; next++) {
        pfw_pair moved = from[next];
        size_t at = next;

        for (; at > 0 && to[at - 1].key > moved.key; at--)
            to[at] = to[at - 1];
        to[at] = moved;
    }
}

static bool is_sorted(const pfw_pair *pairs, size_t count)
{
    for (size_t at = 1; at < count; at++)
        if (pairs[at - 1].key > pairs[at].key)
            return false;
    return true;
}

pfw_digits pfw_digits_choose(const pfw_pair *pairs, size_t count, unsigned most_bits)
{
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;

    for (size_t at = 0; at < count; at++) {
        least = PFW_MIN(least, pairs[at].key);
        most = PFW_MAX(most, pairs[at].key);
    }

    uint64_t range = (uint64_t)most - (uint64_t)least;
    unsigned bits = PFW_MIN(bit_width(count), most_bits);
    unsigned shift = bit_width(range) > bits ? bit_width(range) - bits : 0;

    return (pfw_digits){(uint64_t)least, shift, (range >> shift) + 1};
}

/* Moves the pairs to the spare room in order of their digit. Returns the largest piece's size. */
static size_t scatter(split *plan)
{
    const piece whole = plan->whole;
    const pfw_digits digits = plan->digits;
    size_t largest = 0;

    memset(plan->ends, 0, plan->digits.count * sizeof *plan->ends);
    for (size_t at = 0; at < whole.count; at++)
        plan->ends[pfw_digit_of(digits, whole.pairs[at].key)]++;

    for (size_t digit = 0, start = 0; digit < plan->digits.count; digit++) {
        size_t count = plan->ends[digit];

        plan->ends[digit] = start;
        start += count;
        largest = PFW_MAX(largest, count);
    }

    for (size_t at = 0; at < whole.count; at++)
        whole.spare[plan->ends[pfw_digit_of(digits, whole.pairs[at].key)]++] = whole.pairs[at];
    return largest;
}

static piece piece_of(const split *plan, size_t digit)
{
    size_t start = digit ? plan->ends[digit - 1] : 0;

    return (piece){.pairs = plan->whole.spare + start,
                   .spare = plan->whole.pairs + start,
                   .count = plan->ends[digit] - start,
                   .wanted = plan->whole.wanted - PFW_MIN(plan->whole.wanted, start),
                   .ends_in_spare = !plan->whole.ends_in_spare};
}

static pfw_status sort_if_small(void *context, const pfw_task *task, pfw_error *error)
{
    const split *plan = context;
    piece part = piece_of(plan, task->item);

    (void)error;
    if (part.count < plan->large_count)
        sort_piece(part, 1);
    return PFW_OK;
}

static void sort_pieces(split *plan, unsigned threads)
{
    pfw_error unused;

    plan->large_count = 1;
    if (threads > 1 && PFW_MIN(plan->whole.count, plan->whole.wanted) >= PARALLEL_LEAST) {
        plan->large_count = plan->whole.count / threads;
        if (pfw_parallel(threads, plan->digits.count, sort_if_small, plan, &unused) != PFW_OK)
            plan->large_count = 1;
    }
    for (size_t digit = 0; digit < plan->digits.count; digit++) {
        piece part = piece_of(plan, digit);

        if (part.count >= plan->large_count)
            sort_piece(part, threads);
    }
}

/* Not inlined, so that the many tiny pieces do not pay for its frame. */
__attribute__((noinline)) static void split_piece(piece part, unsigned threads)
{
    split plan;

    plan.whole = part;
    plan.digits = pfw_digits_choose(part.pairs, part.count, MOST_DIGIT_BITS);
    if (scatter(&plan) <= INSERTION_LIMIT)
        insert_each(part.spare, part.ends_in_spare ? part.spare : part.pairs, part.count);
    else
        sort_pieces(&plan, threads);
}

static void sort_piece(piece part, unsigned threads)
{
    if (part.count <= INSERTION_LIMIT)
        insert_each(part.pairs, part.ends_in_spare ? part.spare : part.pairs, part.count);
    else if (part.wanted && !is_sorted(part.pairs, part.count))
        split_piece(part, threads);
    else if (part.ends_in_spare)
        memcpy(part.spare, part.pairs, part.count * sizeof *part.pairs);
}

bool pfw_sort_least(pfw_pair *pairs, size_t count, size_t wanted, unsigned threads)
{
    if (count <= INSERTION_LIMIT) {
        insert_each(pairs, pairs, count);
        return true;
    }
    if (is_sorted(pairs, count))
        return true;

    pfw_pair *spare = pfw_bulk_array(count, sizeof *spare);
    if (!spare)
        return false;
    sort_piece((piece){pairs, spare, count, wanted, false}, threads);
    free(spare);
    return true;
}
