#include "exec/skew/fit.h"

#include "base/bytes.h"
#include "base/error.h"

enum {
    /* Starts and durations are each cut to whole microseconds. */
    ROUNDING_NS = 2000,
    /* Fewer calls of unrelated communicators could agree by chance, the more so in a search. */
    LEAST_PAIRS = 6,
    LEAST_SEARCHED_PAIRS = 12,
    /* A fit suits all but one call in this many. */
    OUTLIERS_ONE_IN = 8,
    /* A search costs the square of its calls. */
    MOST_SEARCHED_CALLS = 96,
    ANCHORS = 3,
    /* Times this far apart cannot be subtracted twice over. */
    WIDEST_BITS = 61
};

/* The calls of one name and communicator, by start. */
typedef struct {
    const pfw_collective *calls;
    size_t count;
} sequence;

typedef struct {
    size_t count;
    int64_t ends_ns[PFW_MOST_COLLECTIVES]; /* each is a shift that would make the ends meet */
    int64_t least_ns[PFW_MOST_COLLECTIVES];
    int64_t most_ns[PFW_MOST_COLLECTIVES];
} pairing;

static int64_t difference(int64_t first, int64_t second)
{
    const int64_t widest = INT64_C(1) << WIDEST_BITS;

    return (int64_t)PFW_MAX(-widest, PFW_MIN((pfw_wide)first - second, widest));
}

static void add_pair(pairing *pairs, const pfw_collective *own, const pfw_collective *other)
{
    pairs->ends_ns[pairs->count] = difference(other->end_ns, own->end_ns);
    pairs->least_ns[pairs->count] = difference(other->start_ns, own->end_ns) - ROUNDING_NS;
    pairs->most_ns[pairs->count++] = difference(other->end_ns, own->start_ns) + ROUNDING_NS;
}

static int ascending(const void *a, const void *b)
{
    return PFW_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* Sorts the values. */
static int64_t median(int64_t *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

static size_t count_unsuited(const pairing *pairs, int64_t shift_ns)
{
    size_t count = 0;

    for (size_t at = 0; at < pairs->count; at++)
        count += (shift_ns < pairs->least_ns[at]) + (shift_ns > pairs->most_ns[at]);
    return PFW_MIN(count, pairs->count);
}

/* expected is how many pairs there would be if every call had its partner. Reorders the pairs. */
static pfw_skew_fit fit_pairs(pairing *pairs, size_t expected)
{
    size_t count = pairs->count;
    size_t dropped = 0;

    if (count < LEAST_PAIRS)
        return (pfw_skew_fit){0};
    qsort(pairs->least_ns, count, sizeof(int64_t), ascending);
    qsort(pairs->most_ns, count, sizeof(int64_t), ascending);
    while (dropped + 1 < count && pairs->least_ns[count - 1 - dropped] > pairs->most_ns[dropped])
        dropped++;

    pfw_skew_fit fit = {.least_ns = pairs->least_ns[count - 1 - dropped],
                        .most_ns = pairs->most_ns[dropped]};
    int64_t middle_ns = median(pairs->ends_ns, count);
    fit.shift_ns = PFW_MAX(fit.least_ns, PFW_MIN(middle_ns, fit.most_ns));
    fit.pairs = count - count_unsuited(pairs, fit.shift_ns);
    if (fit.pairs < expected - expected / OUTLIERS_ONE_IN)
        return (pfw_skew_fit){0};

    for (size_t at = 0; at < count; at++)
        pairs->ends_ns[at] = llabs(pairs->ends_ns[at] - fit.shift_ns);
    fit.spread_ns = median(pairs->ends_ns, count);
    fit.needs_shift =
        count_unsuited(pairs, 0) >= count - fit.pairs + PFW_MAX(LEAST_PAIRS / 2, count / 16);
    return fit;
}

static pfw_skew_fit fit_in_order(sequence own, sequence other)
{
    pairing pairs;

    pairs.count = 0;
    for (size_t at = 0; at < own.count && at < other.count; at++)
        add_pair(&pairs, &own.calls[at], &other.calls[at]);
    return fit_pairs(&pairs, pairs.count);
}

/* How long after the other call this one ends, once it is shifted. */
static int64_t lateness(const pfw_collective *own, const pfw_collective *other, int64_t shift_ns)
{
    return difference(own->end_ns, other->end_ns) + shift_ns;
}

/* Pairs the calls whose ends are each other's nearest after the shift. Returns how many calls the
 * sparser sequence has from the first pair to the last. */
static size_t pair_nearest(pairing *pairs, sequence own, sequence other, int64_t shift_ns)
{
    size_t first[2] = {0};
    size_t expected = 0;

    pairs->count = 0;
    for (size_t mine = 0, theirs = 0; mine < own.count && theirs < other.count;) {
        const pfw_collective *call = &own.calls[mine];
        const pfw_collective *partner = &other.calls[theirs];
        int64_t apart_ns = llabs(lateness(call, partner, shift_ns));

        if (mine + 1 < own.count && llabs(lateness(call + 1, partner, shift_ns)) < apart_ns) {
            mine++;
        } else if (theirs + 1 < other.count &&
                   llabs(lateness(call, partner + 1, shift_ns)) < apart_ns) {
            theirs++;
        } else {
            first[0] = pairs->count ? first[0] : mine;
            first[1] = pairs->count ? first[1] : theirs;
            add_pair(pairs, call, partner);
            mine++;
            theirs++;
            expected = PFW_MIN(mine - first[0], theirs - first[1]);
        }
    }
    return expected;
}

/* At least half the calls of the shorter sequence must have a partner. */
static pfw_skew_fit fit_near(sequence own, sequence other, int64_t guess_ns)
{
    pairing pairs;
    size_t expected = pair_nearest(&pairs, own, other, guess_ns);

    if (2 * pairs.count < PFW_MIN(own.count, other.count))
        return (pfw_skew_fit){0};
    return fit_pairs(&pairs, expected);
}

static bool allows(const pfw_skew_fit *fit, int64_t shift_ns)
{
    return fit->least_ns <= shift_ns && shift_ns <= fit->most_ns;
}

static bool agree(const pfw_skew_fit *first, const pfw_skew_fit *second)
{
    return llabs(first->shift_ns - second->shift_ns) <=
           2 * PFW_MIN(first->spread_ns, second->spread_ns) + ROUNDING_NS;
}

/* Keeps the fit with the closest ends, and the closest ends of any fit that differs from it. */
static void rank_fit(pfw_skew_fit *best, int64_t *rival_spread_ns, pfw_skew_fit fit)
{
    if (!fit.pairs)
        return;
    if (best->pairs && !agree(best, &fit))
        *rival_spread_ns = PFW_MIN(*rival_spread_ns, PFW_MAX(best->spread_ns, fit.spread_ns));
    if (!best->pairs || fit.spread_ns < best->spread_ns)
        *best = fit;
}

/* Tries each call of the other host as the partner of a few of this one's. Steps that are too
 * regular suit many shifts, and then none is given. */
static pfw_skew_fit search(sequence own, sequence other)
{
    pfw_skew_fit best = {0};
    int64_t rival_spread_ns = INT64_MAX;

    own.count = PFW_MIN(own.count, MOST_SEARCHED_CALLS);
    other.count = PFW_MIN(other.count, MOST_SEARCHED_CALLS);
    for (size_t anchor = 0; anchor < ANCHORS; anchor++) {
        /* Neighbours, so that not all are calls that only this host makes once a step. */
        const pfw_collective *call = &own.calls[own.count / 3 + anchor];

        for (size_t at = 0; at < other.count; at++)
            rank_fit(&best, &rival_spread_ns,
                     fit_near(own, other, difference(other.calls[at].end_ns, call->end_ns)));
    }
    return best.spread_ns + ROUNDING_NS <= rival_spread_ns / 2 ? best : (pfw_skew_fit){0};
}

/* Equal numbers of calls are most likely the same calls. Otherwise clocks that suit the calls as
 * they are get the benefit of the doubt, unless a search finds much closer ends. */
static pfw_skew_fit fit_sequences(sequence own, sequence other, bool have_equal_totals)
{
    if (PFW_MIN(own.count, other.count) < LEAST_PAIRS)
        return (pfw_skew_fit){0};

    pfw_skew_fit in_order = fit_in_order(own, other);
    if (in_order.pairs && (have_equal_totals || !in_order.needs_shift))
        return in_order;

    pfw_skew_fit found = search(own, other);
    if (found.pairs && in_order.pairs && agree(&found, &in_order))
        return in_order;
    if (found.pairs >= LEAST_SEARCHED_PAIRS)
        return found;

    pfw_skew_fit as_recorded = fit_near(own, other, 0);
    return as_recorded.needs_shift ? (pfw_skew_fit){0} : as_recorded;
}

/* Groups that never meet can keep in step with a lag, which looks like skew. So where fits
 * contradict each other, one that needs no shift wins, and then the one with the closest ends. */
static bool is_better(const pfw_skew_fit *fit, const pfw_skew_fit *best)
{
    if (!fit->pairs || !best->pairs)
        return fit->pairs;
    if (allows(fit, best->shift_ns) && allows(best, fit->shift_ns))
        return fit->pairs != best->pairs ? fit->pairs > best->pairs
                                         : fit->shift_ns < best->shift_ns;
    if (fit->needs_shift != best->needs_shift &&
        !(fit->needs_shift ? allows(best, fit->shift_ns) : allows(fit, best->shift_ns)))
        return best->needs_shift;
    return fit->spread_ns < best->spread_ns;
}

/* The sequence after this one, which is empty at the end. */
static sequence next_sequence(const pfw_host_collectives *host, sequence previous)
{
    const pfw_collective *end = host->calls.items + host->calls.count;
    sequence next = {previous.calls ? previous.calls + previous.count : host->calls.items, 0};

    while (next.calls + next.count < end && next.calls[next.count].name == next.calls->name &&
           next.calls[next.count].communicator == next.calls->communicator)
        next.count++;
    return next;
}

pfw_skew_fit pfw_skew_fit_hosts(const pfw_host_collectives *host,
                                const pfw_host_collectives *reference)
{
    pfw_skew_fit best = {0};

    if (!host->calls.count || !reference->calls.count)
        return best;
    for (sequence own = {0}; (own = next_sequence(host, own)).count;) {
        for (sequence other = {0}; (other = next_sequence(reference, other)).count;) {
            if (own.calls->name != other.calls->name)
                continue;

            pfw_skew_fit fit = fit_sequences(
                own, other, host->total == reference->total && own.count == other.count);
            if (is_better(&fit, &best))
                best = fit;
        }
    }
    return best;
}
