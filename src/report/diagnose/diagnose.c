#include "report/diagnose/diagnose.h"

#include <math.h>

#include "base/table.h"
#include "exec/aggregate/time_axis.h"
#include "report/diagnose/jobs.h"
#include "report/diagnose/rules.h"
#include "report/join.h"
#include "report/kinds.h"

/* Each job costs its own questions, and nobody reads more verdicts than this. */
enum {
    MOST_JOBS = 16
};

static const pfw_column COLUMNS[] = {
    {.name = "kind", .type = PFW_TYPE_TEXT},    {.name = "time", .type = PFW_TYPE_DURATION},
    {.name = "percent", .type = PFW_TYPE_REAL}, {.name = "rank", .type = PFW_TYPE_ID},
    {.name = "host", .type = PFW_TYPE_TEXT},    {.name = "name", .type = PFW_TYPE_TEXT},
    {.name = "file", .type = PFW_TYPE_TEXT},    {.name = "epoch", .type = PFW_TYPE_ID},
    {.name = "step", .type = PFW_TYPE_ID},      {.name = "what", .type = PFW_TYPE_TEXT},
    {.name = "advice", .type = PFW_TYPE_TEXT},  {.name = "command", .type = PFW_TYPE_TEXT},
};

static const pfw_column VERDICT_COLUMNS[PFW_VERDICT_COLUMNS] = {
    {.name = "run_dir", .type = PFW_TYPE_TEXT},   {.name = "rank", .type = PFW_TYPE_ID},
    {.name = "process", .type = PFW_TYPE_TEXT},   {.name = "straggler", .type = PFW_TYPE_BOOLEAN},
    {.name = "slow_host", .type = PFW_TYPE_TEXT}, {.name = "name", .type = PFW_TYPE_TEXT},
    {.name = "remark", .type = PFW_TYPE_TEXT},
};

enum {
    TIME_COLUMN = 1,
    TOLD_COLUMNS = 3
};

/* Until the findings are sorted, this time puts one first. */
#define BEFORE_ALL INT64_MAX

typedef struct {
    pfw_job run;         /* all that is selected; each job starts as a copy */
    pfw_table *findings; /* NULL if no rule runs */
    pfw_job_describer *const *describers;
    bool is_silent;
    PFW_ARRAY(const char *) sentences; /* that follow the findings */
} diagnosis;

#define LIST_RULE(name) name,

static pfw_cell text_cell(pfw_reporter *reporter, const char *text)
{
    return text ? pfw_reporter_text(reporter, text) : PFW_MISSING;
}

static const char *with_label(pfw_job *job, const char *sentence)
{
    return job->label ? PFW_SAY(job, "[%s] %s", job->label, sentence) : sentence;
}

static void add_row(pfw_job *job, pfw_table *table, const pfw_finding *finding)
{
    pfw_reporter *reporter = job->reporter;
    const pfw_job_thread *place = finding->place;
    double time_ns = PFW_MIN(finding->time_ns, job->wall_ns);
    const char *what = with_label(job, finding->what);
    pfw_cell rank = finding->rank ? *finding->rank : PFW_MISSING;

    pfw_reporter_row(
        reporter, table,
        (pfw_cell[]){text_cell(reporter, finding->kind),
                     time_ns > 0 ? pfw_time_clamp((pfw_wide)time_ns) : BEFORE_ALL,
                     time_ns > 0 ? pfw_cell_from_real(100 * time_ns / job->wall_ns) : PFW_MISSING,
                     place ? place->rank : rank,
                     place ? place->host : text_cell(reporter, finding->host),
                     text_cell(reporter, finding->name), text_cell(reporter, finding->file),
                     finding->epoch ? *finding->epoch : PFW_MISSING,
                     finding->step ? *finding->step : PFW_MISSING, text_cell(reporter, what),
                     text_cell(reporter, finding->advice), text_cell(reporter, finding->command)});
}

static void apply(pfw_job *job, pfw_rule *const *rules, size_t count, pfw_table *findings)
{
    for (size_t at = 0; findings && at < count; at++)
        rules[at](job);
    for (size_t at = 0; at < job->findings.count; at++)
        add_row(job, findings, &job->findings.items[at]);
}

/* Nothing stands out in time of which nothing is known. */
static void remark_on_coverage(pfw_job *job)
{
    const char *which = job->reporter->options->selection ? "selected" : "recorded";
    double most_ns = 0;

    for (size_t at = 0; at < job->threads.count; at++)
        most_ns = PFW_MAX(most_ns, job->threads.items[at].traced_ns);
    if (most_ns == 0 && job->wall_ns > 0)
        pfw_job_remark(
            job,
            PFW_SAY(job, "The %s events take no time, so they do not show where it went.", which));
    else if (most_ns < job->wall_ns / 2)
        pfw_job_remark(
            job, PFW_SAY(job, "No thread spends more than %.0f%% of the wall time in %s events.",
                         ceil(100 * most_ns / job->wall_ns), which));
}

static const char *describe_checks(pfw_job *job, const pfw_job *run)
{
    if (!job->checked)
        return "No selected event takes any time, so there is nothing to judge.";
    remark_on_coverage(job);
    return PFW_SAY(job, "Nothing %sstands out in %s of wall time. Checked for: %s%s%s.%s%s%s",
                   run->findings.count ? "else " : "", pfw_human_time(job->wall_ns).text,
                   run->checked ? run->checked : "", run->checked ? ", " : "", job->checked,
                   job->mentions ? " " : "", job->mentions ? job->mentions : "",
                   job->remarks ? job->remarks : "");
}

static void add_sentence(diagnosis *self, pfw_job *job, const char *sentence)
{
    if (sentence)
        job->reporter->failed |= !PFW_PUSH(self->sentences, with_label(job, sentence));
}

static void add_verdicts(const pfw_job *job)
{
    pfw_reporter *reporter = job->reporter;
    pfw_cell remark = text_cell(reporter, job->uneven_work);

    for (size_t at = 0; job->has_compared_ranks && at < job->threads.count; at++) {
        const pfw_job_thread *thread = &job->threads.items[at];

        if (thread->is_main)
            pfw_reporter_row(reporter, reporter->verdicts,
                             (pfw_cell[]){thread->run_dir, thread->rank, thread->owner,
                                          thread->lag_ns > 0,
                                          thread->is_on_slow_host ? thread->host : PFW_MISSING,
                                          text_cell(reporter, thread->slower_name), remark});
    }
}

static void judge_job(diagnosis *self, pfw_job_bounds bounds)
{
    static pfw_rule *const rules[] = {PFW_JOB_RULES(LIST_RULE)};
    pfw_job *run = &self->run;
    pfw_job job = {.reporter = run->reporter,
                   .status = run->status,
                   .error = run->error,
                   .is_silent = self->is_silent,
                   .skew = run->skew,
                   .gpus = run->gpus,
                   .windows = run->windows,
                   .label = bounds.label,
                   .scope = bounds.scope};
    bool is_one_job = pfw_job_survey(&job);

    if (!is_one_job)
        add_sentence(self, &job,
                     "These are several jobs with no pause between them, so there is no verdict. "
                     "Choose the traces of one.");
    if (is_one_job && job.wall_ns > 0)
        apply(&job, rules, PFW_COUNT_OF(rules), self->findings);
    add_verdicts(&job);
    if (is_one_job && self->findings)
        add_sentence(self, &job, job.findings.count ? job.mentions : describe_checks(&job, run));
    for (size_t at = 0; is_one_job && self->describers[at]; at++)
        add_sentence(self, &job, self->describers[at](&job));
    if (job.has_unasked)
        pfw_reporter_note(job.reporter, PFW_NOTE_WARNING,
                          "some checks were left out, since the job's phases have too many names "
                          "or too long ones");
    run->status = job.status;
    pfw_job_free(&job);
}

static void judge(diagnosis *self)
{
    static pfw_rule *const rules[] = {PFW_RUN_RULES(LIST_RULE)};
    pfw_job *run = &self->run;

    if (!self->is_silent)
        apply(run, rules, PFW_COUNT_OF(rules), self->findings);

    pfw_job_list jobs = pfw_jobs_list(run);

    for (size_t at = 0; at < PFW_MIN(jobs.count, MOST_JOBS); at++)
        judge_job(self, jobs.items[at]);
    if (jobs.count > MOST_JOBS)
        pfw_reporter_note(run->reporter, PFW_NOTE_WARNING,
                          "only the first %d of %zu jobs were diagnosed; choose the traces of one",
                          MOST_JOBS, jobs.count);
    free(jobs.items);
}

static pfw_status tell(pfw_reporter *reporter, pfw_table *table, size_t most, pfw_error *error)
{
    size_t found = table->row_count;

    PFW_TRY(pfw_reporter_sort(reporter, table, TIME_COLUMN, PFW_DESCENDING, error));
    table->row_count = PFW_MIN(found, most);
    for (size_t row = 0; row < table->row_count; row++) {
        if (pfw_cell_at(table, TIME_COLUMN, row) == BEFORE_ALL)
            table->columns[TIME_COLUMN].cells[row] = PFW_MISSING;
        pfw_reporter_note(reporter, PFW_NOTE_FINDING, "%s %s", pfw_answer_text(table, "what", row),
                          pfw_answer_text(table, "advice", row));
        pfw_reporter_note(reporter, PFW_NOTE_COMMAND, "%s", pfw_answer_text(table, "command", row));
    }
    if (found > most)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING, "The report diagnose has all %zu findings.",
                          found);
    return PFW_OK;
}

/* Fills the findings, if it has that table, the reporter's verdicts and the sentences. */
static pfw_status judge_run(diagnosis *self, pfw_reporter *reporter, pfw_error *error)
{
    pfw_skew skew = {0};
    pfw_gpus gpus = {0};
    pfw_time_axis axis;
    pfw_job *run = &self->run;

    *run = (pfw_job){.reporter = reporter, .error = error, .skew = &skew, .gpus = &gpus};
    if (self->findings) {
        reporter->verdicts = pfw_table_open(reporter->texts, VERDICT_COLUMNS, PFW_VERDICT_COLUMNS);
        reporter->failed |= !reporter->verdicts;
    }
    reporter->failed |=
        !pfw_time_axis_start(&axis, pfw_run_describe(reporter->run), reporter->options->selection);
    run->status =
        reporter->failed ? pfw_fail_memory(error) : pfw_skew_estimate(&skew, reporter->run, error);
    if (run->status == PFW_OK)
        run->status = pfw_gpus_find(&gpus, reporter, error);
    if (run->status == PFW_OK && !pfw_gpus_drop_pauses(&gpus, &axis.windows))
        run->status = pfw_fail_memory(error);
    run->windows = axis.windows;
    if (run->status == PFW_OK)
        judge(self);

    pfw_status status = reporter->failed ? pfw_fail_memory(error) : run->status;

    pfw_job_free(run);
    *run = (pfw_job){0};
    pfw_skew_free(&skew);
    pfw_gpus_free(&gpus);
    free(axis.windows.items);
    return status;
}

pfw_status pfw_diagnose(pfw_reporter *reporter, size_t most, pfw_job_describer *const *describers,
                        pfw_error *error)
{
    const pfw_section_spec spec = {
        "findings",           "Findings",
        PFW_COLUMNS(COLUMNS), .hides_empty = true,
        .told = TOLD_COLUMNS, .names_kernels = reporter->roles & PFW_ROLES_OF_GPU};
    diagnosis self = {.findings = most ? pfw_reporter_section(reporter, spec) : NULL,
                      .describers = describers};
    pfw_status status = judge_run(&self, reporter, error);

    if (status == PFW_OK && self.findings)
        status = tell(reporter, self.findings, most, error);
    for (size_t at = 0; at < self.sentences.count; at++)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING, "%s", self.sentences.items[at]);
    free((void *)self.sentences.items);
    return status;
}

/* Of the notes from first on. They tell of jobs and checks that were left out. */
static void keep_warnings(pfw_result *result, size_t first)
{
    size_t kept = first;

    for (size_t at = first; at < result->notes.count; at++)
        if (result->notes.items[at].kind == PFW_NOTE_WARNING)
            result->notes.items[kept++] = result->notes.items[at];
    result->notes.count = kept;
}

pfw_status pfw_diagnose_ranks(pfw_reporter *reporter, const pfw_table **verdicts, pfw_error *error)
{
    const pfw_reporter before = *reporter;
    size_t note_count = reporter->result->notes.count;
    pfw_status status = PFW_OK;

    if (!reporter->verdicts) {
        diagnosis self = {.findings = pfw_working_table(reporter, COLUMNS, PFW_COUNT_OF(COLUMNS)),
                          .describers = (pfw_job_describer *[]){NULL},
                          .is_silent = true};

        status = judge_run(&self, reporter, error);
        free((void *)self.sentences.items);
    }
    keep_warnings(reporter->result, note_count);
    /* What the rules left out is not missing from the caller's tables. */
    reporter->left_out = before.left_out;
    reporter->estimated = before.estimated;
    *verdicts = reporter->verdicts;
    return status;
}

static pfw_status make_diagnose(pfw_reporter *reporter, pfw_error *error)
{
    uint64_t limit = reporter->options->limit;

    PFW_TRY(pfw_diagnose(reporter, limit ? (size_t)limit : SIZE_MAX, (pfw_job_describer *[]){NULL},
                         error));
    pfw_reporter_warn_of_sizes(reporter);
    pfw_reporter_note(reporter, PFW_NOTE_METHOD,
                      "A finding needs %.0f%% of the wall time, and checkpoints that all ranks "
                      "share %.0f%%. Its time is "
                      "the most that removing its cause can save.",
                      100 * PFW_LEAST_SHARE, 100 * PFW_SAFETY_SHARE);
    return PFW_OK;
}

const pfw_report_kind PFW_DIAGNOSE_REPORT = {
    .heading = "Why the job was slow",
    .make = make_diagnose,
    .applies_to = PFW_ALWAYS,
};
