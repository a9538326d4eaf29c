/* Many cheap calls that add up: random-io, reread, small-io and metadata. Each call counts for the
 * first pattern that it fits, and patterns on the same files are one cause. */
#include <math.h>

#include "report/diagnose/io_cost.h"
#include "report/diagnose/rules.h"

/* Below this, a call's fixed cost outweighs moving its bytes on any file system. */
#define SMALL "64KiB"

/* From the size of a parallel file system's request on, a jump costs little beside the transfer. */
#define LARGE "4MiB"

/* Fewer calls are no pattern. */
#define LEAST_CALLS 16

/* Jumps to fewer places go back to a header or to the start. */
#define LEAST_OFFSETS 8

/* Jumps that nearly all go forward are strides, as when ranks interleave their blocks. */
#define LEAST_BACKWARD_SHARE 0.1

/* Sampling with replacement and overlapping buffers read some bytes twice, but not all. */
#define LEAST_REREAD_FACTOR "1.9"

/* Two patterns are on the same files if neither has this many times as many. */
#define SAME_FILES_FACTOR 2

/* Fewer threads at a time would be shown as 1. */
#define NOTABLE_AT_ONCE 1.05

#define TRANSFERS "op in (read, write)"

/* A seek only sets a number in memory: it belongs to the transfer after it. */
#define METADATA "op == metadata and name !~ \"seek|ftell|rewind$\""

/* These give new bytes each time. */
#define DEVICES "file ~ \"^/(proc/|sys/|dev/[^/]*$)\""

enum {
    PATTERNS = 4
};

typedef struct {
    pfw_finding finding;
    pfw_io_cost cost;
    pfw_io_place place;
    const char *calls;       /* a test of them */
    const char *test;        /* the same, less those that are claimed, on the rank that is named */
    const pfw_table *totals; /* count, mean_size and longest */
} pattern;

/* Sets the test, the totals and the cost. False if the calls are too few or cost too little. */
static bool measure(pfw_job *job, pattern *self, const char *test)
{
    self->calls = test;
    self->test = pfw_test_unclaimed(job, test);

    const pfw_table *times = PFW_ASK(
        job,
        {.where = self->test, .group_by = PFW_THREAD_KEYS, .aggregates = "time=busy,calls=count"});

    self->cost = pfw_io_cost_of(job, times, self->test);
    if (self->cost.is_on_one_rank)
        self->test =
            pfw_test_both(job, self->test, pfw_test_equal(job, "rank", self->cost.worst->rank));
    self->totals =
        PFW_ASK(job, {.where = self->test, .aggregates = "count,mean:size,longest=max(dur)"});

    /* One call during which the process lost the processor must not tip the balance. */
    double longest_ns =
        self->cost.is_loading ? 0 : pfw_answer_number(job, self->totals, "longest", 0);

    return pfw_answer_number(job, self->totals, "count", 0) >= LEAST_CALLS &&
           pfw_job_matters(job, self->cost.time_ns - longest_ns);
}

/* From summaries alone, so that most jobs need no offsets. */
static bool may_matter(pfw_job *job, const char *test)
{
    const pfw_table *times = PFW_ASK(
        job,
        {.where = test, .group_by = PFW_THREAD_KEYS, .aggregates = "time=sum(dur),calls=count"});

    return pfw_job_matters(job, pfw_io_cost_bound(job, times).time_ns);
}

/* "cost rank 1 779 ms (77% of the wall time)". */
static const char *describe_cost(pfw_job *job, const pfw_io_cost *cost)
{
    const char *who = cost->is_on_one_rank ? pfw_job_who(job, cost->worst) : "the job";

    const char *share = pfw_job_share(job, cost->time_ns);

    if (cost->at_once >= NOTABLE_AT_ONCE)
        share = PFW_SAY(job, "%s, with %.1f threads running at a time", share, cost->at_once);
    return PFW_SAY(job, cost->is_loading ? "make %s wait for batches for up to %s" : "cost %s %s",
                   who, share);
}

static const char *describe_place(pfw_job *job, const pfw_io_place *place)
{
    if (!place->path)
        return "";
    return PFW_SAY(job, place->is_file ? " on %s" : " under %s", place->path);
}

static const char *describe_calls(pfw_job *job, const pattern *self, const char *calls)
{
    return PFW_SAY(job, "%s %s", pfw_human_count(pfw_answer_cell(self->totals, "count", 0)).text,
                   calls);
}

/* A worker's calls cost no more than the loop waits, so the waits have a row too. */
static const char *show_with_waits(pfw_job *job, const pattern *self, const char *keys,
                                   bool has_sizes)
{
    const char *waits = pfw_test_roles(job, PFW_ROLE(WAIT));

    if (self->cost.is_on_one_rank)
        waits = pfw_test_both(job, waits, pfw_test_equal(job, "rank", self->cost.worst->rank));
    return PFW_COMMAND(
        job,
        {.where = pfw_test_either(job, self->test, waits),
         .group_by = PFW_SAY(job, "%s,process,tid", keys),
         .aggregates =
             has_sizes ? "time=busy,calls=count,bytes=sum(size)" : "time=busy,calls=count"},
        {.group_by = "path,name",
         .aggregates = PFW_SAY(job, "most_on_a_thread=max(time),all_calls=sum(calls)%s",
                               has_sizes ? ",mean_size=sum(bytes) / all_calls" : ""),
         PFW_FIRST(PFW_EVIDENCE_ROWS)});
}

/* The times of the rows add up to the cost; where they have a rank, those of the worst do. */
static const char *show_cost(pfw_job *job, const pattern *self)
{
    const pfw_io_cost *cost = &self->cost;
    bool has_sizes = pfw_answer_cell(self->totals, "mean_size", 0) != PFW_MISSING;
    const char *keys = PFW_SAY(job, "path=%s,name", self->place.key);
    const char *time = "busy";

    if (cost->at_once > 0)
        time = PFW_SAY(job, "all_threads=sum(dur),time=all_threads / %.4g", cost->at_once);
    if (!cost->is_in_turn && cost->worst->serves)
        return show_with_waits(job, self, keys, has_sizes);
    return PFW_COMMAND(
        job, {.where = self->test,
              .group_by = cost->is_in_turn ? keys : PFW_SAY(job, "%s,%s", pfw_job_owner(job), keys),
              .aggregates = PFW_SAY(job, "%s,count%s", time, has_sizes ? ",mean:size" : ""),
              PFW_FIRST(PFW_EVIDENCE_ROWS)});
}

/* Sets the place, the name with the most time, and the command. */
static void locate(pfw_job *job, pattern *self, const char *kind)
{
    const pfw_table *names = PFW_ASK(
        job, {.where = self->test, .group_by = "name", .aggregates = "sum(dur)", PFW_FIRST(1)});

    self->place = pfw_io_place_of(job, self->test);
    self->finding = (pfw_finding){kind, .name = pfw_answer_text(names, "name", 0),
                                  .file = self->place.path, .command = show_cost(job, self)};
}

static const char *describe_transfers(pfw_job *job, const pattern *self, const char *calls)
{
    return PFW_SAY(
        job, "%s, of %s on average, %s. Look first at %s%s.", describe_calls(job, self, calls),
        pfw_human_bytes(round(pfw_answer_number(job, self->totals, "mean_size", 0))).text,
        describe_cost(job, &self->cost), self->finding.name, describe_place(job, &self->place));
}

static bool find_random(pfw_job *job, pattern *self)
{
    if (!may_matter(job, TRANSFERS " and size < " LARGE) ||
        !measure(job, self,
                 TRANSFERS " and size < " LARGE " and has(access) and access != sequential"))
        return false;

    const pfw_table *jumps = PFW_ASK(
        job, {.where = self->test,
              .aggregates = "offsets=distinct(offset),backward=sum(access == backward) / count"});

    if (pfw_answer_number(job, jumps, "offsets", 0) < LEAST_OFFSETS ||
        pfw_answer_number(job, jumps, "backward", 0) < LEAST_BACKWARD_SHARE)
        return false;
    locate(job, self, "random-io");
    self->finding.what =
        PFW_SAY(job, "Random I/O: %s", describe_transfers(job, self, "transfers that jump about"));
    self->finding.advice =
        "Sort or merge the requests, read whole blocks and shuffle in memory, or "
        "put the file on a local SSD.";
    return true;
}

/* A row for each file that a process reads again within an epoch. What it wrote in between is new.
 * The longest read counts as an average one, since the first is often far slower than the repeats.
 */
static pfw_stage list_rereads(pfw_job *job)
{
    return (pfw_stage){
        .where =
            pfw_test_unclaimed(job, TRANSFERS " and has(offset) and size > 0 and not " DEVICES),
        .group_by = "process,rank,file,epoch",
        .aggregates = "thread=min(tid),reads=sum(op == read),read=sum(if(op == read, size)),"
                      "extent=max(offset + size) - min(offset),written=sum(size) - read,"
                      "factor=read / if(written > extent, written, extent),"
                      "again=(sum(if(op == read, dur)) - max(if(op == read, dur))) / distinct(tid)"
                      " * reads / (reads - 1) * (1 - 1 / factor)",
        .having = "factor >= " LEAST_REREAD_FACTOR};
}

static bool find_rereads(pfw_job *job, pattern *self)
{
    const pfw_stage files = {.group_by = "file",
                             .aggregates = "time=sum(again),times=max(factor),bytes=sum(read)",
                             PFW_FIRST(PFW_EVIDENCE_ROWS)};

    if (!may_matter(job, "op == read"))
        return false;
    self->cost = pfw_io_cost_of(job,
                                PFW_ASK(job, list_rereads(job),
                                        {.group_by = "process,rank,tid=thread",
                                         .aggregates = "time=sum(again),calls=sum(reads)"}),
                                "op == read");
    if (!pfw_job_matters(job, self->cost.time_ns))
        return false;

    const pfw_table *top = PFW_ASK(job, list_rereads(job), files);
    const pfw_table *folder = PFW_ASK(job, list_rereads(job),
                                      {.group_by = "folder=dir(file)",
                                       .aggregates = "sum(again),files=distinct(file)",
                                       PFW_FIRST(1)});
    const char *file = pfw_answer_text(top, "file", 0);
    double count = pfw_answer_number(job, folder, "files", 0);

    if (!file)
        return false;
    self->place = (pfw_io_place){"file", file, pfw_answer_text(folder, "folder", 0), true, count};
    if (count > 1)
        self->place = (pfw_io_place){"dir", self->place.folder, self->place.folder, false, count};
    self->calls = PFW_SAY(job, "op == read and has(file) and %s == %s", self->place.key,
                          pfw_quoted(job, self->place.path));
    self->finding = (pfw_finding){
        "reread", .file = file,
        .what = PFW_SAY(
            job,
            "Rereading: one process reads the same bytes of %s %.3g times%s%s. The repeats %s.",
            file, pfw_answer_number(job, top, "times", 0),
            job->reporter->roles & PFW_ROLE(EPOCH) ? " in an epoch" : "",
            top->row_count > 1 ? ", and other files are read again too" : "",
            describe_cost(job, &self->cost)),
        .advice = "Read it once, and keep it in memory.",
        .command = PFW_COMMAND(job, list_rereads(job), files)};
    return true;
}

static bool find_small(pfw_job *job, pattern *self)
{
    static const char test[] = TRANSFERS " and size < " SMALL;

    if (!may_matter(job, test) || !measure(job, self, test))
        return false;
    locate(job, self, "small-io");
    self->finding.what =
        PFW_SAY(job, "Small I/O: %s", describe_transfers(job, self, "transfers under 64 KiB"));
    self->finding.advice = self->place.files > LEAST_CALLS
                               ? "Pack small files into large ones, and move 1 MiB or more a call."
                               : "Buffer them, and move 1 MiB or more a call.";
    return true;
}

static bool find_metadata(pfw_job *job, pattern *self)
{
    if (!may_matter(job, METADATA) || !measure(job, self, METADATA))
        return false;
    locate(job, self, "metadata");
    self->finding.file = self->place.folder;
    self->finding.what = PFW_SAY(job, "Metadata: %s %s. Look first at %s%s.",
                                 describe_calls(job, self, "calls such as open, stat and unlink"),
                                 describe_cost(job, &self->cost), self->finding.name,
                                 describe_place(job, &self->place));
    self->finding.advice = "Use fewer, larger files, keep them open, and put temporary ones on a "
                           "local disk.";
    return true;
}

static bool is_same_place(const pfw_io_place *first, const pfw_io_place *second)
{
    if (!first->path || !second->path)
        return first->path == second->path;
    return strcmp(first->path, second->path) == 0 &&
           PFW_MAX(first->files, second->files) <=
               SAME_FILES_FACTOR * PFW_MIN(first->files, second->files);
}

static bool is_kind(const pattern *self, const char *kind)
{
    return strcmp(self->finding.kind, kind) == 0;
}

/* Files are opened in order to be read, and the same calls may jump or not. */
static bool is_same_cause(const pattern *first, const pattern *second)
{
    const char *name = first->finding.name;

    return is_same_place(&first->place, &second->place) &&
           (is_kind(first, "metadata") || is_kind(second, "metadata") ||
            (name && second->finding.name && strcmp(name, second->finding.name) == 0));
}

/* Of the patterns of one cause, the costliest is the finding. But opening a file is part of
 * reading it again, whatever it costs. */
static bool outweighs(const pattern *first, const pattern *second)
{
    if (is_kind(first, "reread") || is_kind(second, "reread"))
        return is_kind(first, "reread");
    return first->cost.time_ns != second->cost.time_ns ? first->cost.time_ns > second->cost.time_ns
                                                       : first < second;
}

static bool is_outweighed(const pattern *self, const pattern *found, size_t count)
{
    for (const pattern *other = found; other < found + count; other++)
        if (other != self && is_same_cause(self, other) && outweighs(other, self))
            return true;
    return false;
}

/* Large transfers are no finding, but a job that is all I/O should not be told only that. */
static void remark_on_transfers(pfw_job *job)
{
    static const char test[] = "op in (read, write, copy, sync)";

    if (!may_matter(job, test))
        return;

    const pfw_table *times = PFW_ASK(
        job, {.where = test, .group_by = PFW_THREAD_KEYS, .aggregates = "time=busy,calls=count"});
    double time_ns = pfw_io_cost_of(job, times, test).time_ns;

    /* A smaller share may be that of the checkpoints, which have their own remark. */
    if (time_ns >= (job->checkpoints ? PFW_SAFETY_SHARE : PFW_LEAST_SHARE) * job->wall_ns)
        pfw_job_remark(job,
                       PFW_SAY(job,
                               "Transfers and syncs take %s, but count only as stalls or as small, "
                               "random or repeated I/O; the report io has their bandwidth.",
                               pfw_job_share(job, time_ns)));
}

static void note_checks(pfw_job *job)
{
    const pfw_roles transfers = PFW_ROLE(READ) | PFW_ROLE(WRITE);

    if (job->reporter->roles & (PFW_ROLE(ACCESS) | PFW_ROLE(NAMESPACE)))
        pfw_job_checked(job, "metadata calls");
    if (pfw_role_total(job->reporter, transfers, PFW_TOTAL_BYTES) != PFW_MISSING)
        pfw_job_checked(job, "small I/O, random I/O, rereading");
}

void pfw_rule_io_patterns(pfw_job *job)
{
    static bool (*const finders[PATTERNS])(pfw_job *, pattern *) = {find_random, find_rereads,
                                                                    find_small, find_metadata};
    pattern found[PATTERNS];
    size_t count = 0;

    note_checks(job);
    for (size_t at = 0; at < PATTERNS; at++) {
        found[count] = (pattern){0};
        if (finders[at](job, &found[count]))
            pfw_job_claim(job, found[count++].calls);
    }
    for (pattern *self = found; self < found + count; self++) {
        pfw_io_cost_explain(job, &self->cost, self->calls);
        self->finding.time_ns = self->cost.time_ns;
        self->finding.place = self->cost.is_on_one_rank ? self->cost.worst : NULL;
        if (!is_outweighed(self, found, count))
            pfw_job_find(job, self->finding);
    }
    if (job->findings.count == 0 && !job->is_silent)
        remark_on_transfers(job);
}
