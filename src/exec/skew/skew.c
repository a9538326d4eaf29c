#include "exec/skew.h"

#include "base/clock.h"
#include "base/error.h"
#include "exec/skew/fit.h"
#include "model/run.h"

enum {
    /* Ends that are this many times further apart than they scatter show a difference. */
    SIGNIFICANT_SPREADS = 5,
    MICROSECOND_NS = 1000
};

/* The roundest shift that the collectives allow and that lies well within their spread. */
static int64_t round_shift(const pfw_skew_fit *fit)
{
    int64_t best_ns = fit->shift_ns;

    for (int64_t unit_ns = 10; unit_ns <= PFW_SECOND_NS; unit_ns *= 10) {
        int64_t half_ns = fit->shift_ns < 0 ? -unit_ns / 2 : unit_ns / 2;
        int64_t rounded_ns = (fit->shift_ns + half_ns) / unit_ns * unit_ns;

        if (llabs(rounded_ns - fit->shift_ns) <= PFW_MAX(fit->spread_ns / 4, MICROSECOND_NS) &&
            fit->least_ns <= rounded_ns && rounded_ns <= fit->most_ns)
            best_ns = rounded_ns;
    }
    return best_ns;
}

static pfw_host_skew compare(const pfw_host_collectives *host,
                             const pfw_host_collectives *reference)
{
    pfw_skew_fit fit = pfw_skew_fit_hosts(host, reference);
    int64_t uncertainty_ns = PFW_MAX(fit.spread_ns, MICROSECOND_NS);
    bool differs = fit.needs_shift || llabs(fit.shift_ns) / SIGNIFICANT_SPREADS > uncertainty_ns;

    return (pfw_host_skew){host->host, fit.pairs, differs ? round_shift(&fit) : 0, uncertainty_ns,
                           fit.needs_shift};
}

/* False if memory is short. */
static bool compare_all(pfw_skew *skew, const pfw_collectives *sample,
                        const pfw_host_collectives *reference)
{
    skew->reference = reference->host;
    skew->hosts.count = skew->skewed_hosts = skew->unknown_hosts = 0;
    for (size_t at = 0; at < sample->hosts.count; at++) {
        if (&sample->hosts.items[at] == reference)
            continue;

        pfw_host_skew host = compare(&sample->hosts.items[at], reference);
        if (!PFW_PUSH(skew->hosts, host))
            return false;
        skew->skewed_hosts += host.is_skewed;
        skew->unknown_hosts += !host.collectives;
    }
    return true;
}

/* The host of the lowest rank among those with the usual number of collectives, which the
 * others are the quickest to pair with. Two hosts have no usual number. */
static const pfw_host_collectives *first_reference(const pfw_collectives *sample)
{
    const pfw_host_collectives *best = sample->hosts.items;
    int64_t usual = sample->hosts.count > 2 ? sample->usual_total : 0;

    for (const pfw_host_collectives *host = best; host < sample->hosts.items + sample->hosts.count;
         host++) {
        bool is_usual = host->total == usual;

        if (is_usual != (best->total == usual) ? is_usual : host->rank < best->rank)
            best = host;
    }
    return best;
}

static int by_shift(const void *a, const void *b)
{
    const pfw_host_skew *first = a;
    const pfw_host_skew *second = b;

    if (!first->collectives != !second->collectives)
        return first->collectives ? -1 : 1;
    return PFW_COMPARE(first->shift_ns, second->shift_ns);
}

/* Where most clocks lie on one side of the reference's, the host of their median; else NULL. */
static const pfw_host_collectives *median_host(pfw_skew *skew, const pfw_collectives *sample)
{
    size_t clocks = skew->hosts.count - skew->unknown_hosts + 1;
    size_t ahead = 0;
    size_t behind = 0;

    for (size_t at = 0; at < skew->hosts.count; at++) {
        ahead += skew->hosts.items[at].shift_ns < 0;
        behind += skew->hosts.items[at].shift_ns > 0;
    }
    if (2 * PFW_MAX(ahead, behind) <= clocks)
        return NULL;

    qsort(skew->hosts.items, skew->hosts.count, sizeof *skew->hosts.items, by_shift);
    pfw_cell median = skew->hosts.items[ahead > behind ? clocks / 2 : (clocks - 1) / 2 - 1].host;
    const pfw_host_collectives *host = sample->hosts.items;
    while (host->host != median)
        host++;
    return host;
}

/* False if memory is short. */
static bool compare_hosts(pfw_skew *skew, const pfw_collectives *sample)
{
    if (sample->has_several_jobs)
        skew->obstacle = "the run holds several jobs";
    else if (sample->hosts.count < 2)
        skew->obstacle = "no two hosts recorded single barriers, all-reduces or the like";
    if (skew->obstacle)
        return true;
    if (!compare_all(skew, sample, first_reference(sample)))
        return false;

    const pfw_host_collectives *median = median_host(skew, sample);
    if (median && !compare_all(skew, sample, median))
        return false;
    if (skew->unknown_hosts == skew->hosts.count)
        skew->obstacle = "the hosts' collectives are too few, or cannot be paired";
    return true;
}

pfw_status pfw_skew_estimate(pfw_skew *skew, pfw_run *run, pfw_error *error)
{
    pfw_collectives sample = {0};
    pfw_status status = pfw_collectives_sample(&sample, run, error);

    *skew = (pfw_skew){.reference = PFW_MISSING};
    if (status == PFW_OK && !compare_hosts(skew, &sample))
        status = pfw_fail_memory(error);
    pfw_collectives_free(&sample);
    return status;
}

void pfw_skew_free(pfw_skew *skew)
{
    free(skew->hosts.items);
    *skew = (pfw_skew){0};
}

void pfw_skew_write_shift(pfw_buffer *out, pfw_run *run, const pfw_host_skew *host)
{
    pfw_shift_write(out, pfw_texts_get(run->texts, host->host),
                    pfw_run_host_shift(run, host->host) + host->shift_ns);
}
