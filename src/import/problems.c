#include "import/problems.h"

#include <inttypes.h>

#include "base/human.h"
#include "pfw/table.h"
#include "trace/input_problems.h"

static const char *ending_for(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static pfw_problem describe_losses(const pfw_import_stats *stats, pfw_error *cause)
{
    pfw_error_format(cause, "had %s event%s lost by the tracer",
                     stats->lost_events ? pfw_human_count((int64_t)stats->lost_events).text
                                        : "an unknown number of",
                     ending_for(stats->lost_events));
    if (stats->gaps)
        pfw_error_format(cause, "%s%s in %s place%s", cause->message,
                         stats->lost_events ? ", and an unknown number more" : "",
                         pfw_human_count((int64_t)stats->gaps).text, ending_for(stats->gaps));
    return (pfw_problem){PFW_PROBLEM_LOST_EVENTS, .count = stats->lost_events + stats->gaps,
                         .cause = cause->message};
}

void pfw_import_problems(const pfw_import_stats *stats, pfw_problem_visitor *visit, void *context)
{
    pfw_error skipped;
    pfw_error lost;
    pfw_error clock;

    pfw_error_format(&skipped, "had %s record%s skipped (%s%s)",
                     pfw_human_count((int64_t)stats->skipped).text, ending_for(stats->skipped),
                     stats->skipped > 1 ? "the first at " : "", stats->first_skip);
    if (stats->clock[0])
        pfw_error_format(&clock, "has the clock %s, %s; record with `trace-cmd record -C mono`",
                         stats->clock,
                         stats->lacks_clock ? "which counts records and not time"
                                            : "whose ticks are shown as if they were nanoseconds");
    else
        pfw_error_format(&clock, "has no clock, so its events are all at time 0");

    const pfw_problem problems[] = {
        {PFW_PROBLEM_CUT_INPUT, .count = stats->is_cut,
         .cause = "was cut short; what was whole is kept"},
        {PFW_PROBLEM_SKIPPED_RECORDS, .count = stats->skipped, .cause = skipped.message},
        describe_losses(stats, &lost),
        {stats->lacks_clock ? PFW_PROBLEM_NO_CLOCK : PFW_PROBLEM_UNKNOWN_UNIT,
         .count = stats->lacks_clock || stats->clock[0], .cause = clock.message},
    };
    for (size_t at = 0; at < PFW_COUNT_OF(problems); at++) {
        if (problems[at].count)
            visit(context, &problems[at]);
    }
}

typedef struct {
    pfw_buffer *lines;
    pfw_author author;
} problem_writer;

static void write_problem(void *context, const pfw_problem *problem)
{
    const problem_writer *to = context;

    pfw_write_input_problem(to->lines, &to->author, problem->kind, problem->count, problem->cause);
}

void pfw_write_import_problems(pfw_buffer *lines, int64_t pid, const pfw_import_stats *stats)
{
    pfw_import_problems(stats, write_problem, &(problem_writer){lines, {.pid = pid, .tid = pid}});
}

void pfw_write_loss(pfw_buffer *lines, const pfw_author *author, pfw_import_loss loss)
{
    pfw_buffer arguments = {0};

    pfw_buffer_format(&arguments, "\"span_ns\":%" PRId64, loss.end_ns - loss.begin_ns);
    if (loss.cpu != PFW_MISSING)
        pfw_buffer_format(&arguments, ",\"cpu\":%" PRId64, loss.cpu);
    if (loss.count)
        pfw_buffer_format(&arguments, ",\"events\":%" PRIu64, loss.count);
    pfw_write_event(lines, author,
                    &(pfw_written_event){.name = PFW_LITERAL(PFW_LOSS_NAME),
                                         .cat = PFW_LITERAL(PFW_LOSS_CAT),
                                         .ts = loss.begin_ns,
                                         .dur = PFW_MISSING,
                                         .is_counter = true,
                                         .arguments = pfw_buffer_bytes(&arguments)});
    lines->failed |= arguments.failed;
    pfw_buffer_free(&arguments);
}
