/* Calls, bytes, time and bandwidth of I/O: by kind, operation, rank and size, and what they come
 * to. */
#include "report/bins.h"
#include "report/io/slices.h"
#include "report/io/tables.h"
#include "report/join.h"
#include "report/kinds.h"

#define KIND_ORDER "if(op == read, 0, if(op == write, 1, if(op == copy, 2, if(op == sync, 3, 4))))"

enum {
    KIND,
    CALLS,
    BYTES,
    BANDWIDTH,
    TIME,
    TIME_PERCENT,
    JOB_BANDWIDTH,
    IOPS,
    BUSY,
    WALL_PERCENT,
    SHOWN_COLUMNS,
    MEAN_SIZE = SHOWN_COLUMNS
};

/* The I/O of one job, or the sums of several, which then have no wall time and no rates. */
typedef struct {
    const char *label; /* that its sentences start with */
    const pfw_expression *test;
    bool has_rates;
    pfw_cell wall_ns;
    pfw_cell time_ns;
    pfw_table *busy; /* one cell, if it has rates */
    pfw_table *kinds;
} job_totals;

static const char *kind_of(pfw_role role)
{
    switch (role) {
    case PFW_ROLE_READ:
        return "read";
    case PFW_ROLE_WRITE:
        return "write";
    case PFW_ROLE_COPY:
        return "copy";
    case PFW_ROLE_LIBRARY:
        return "library";
    case PFW_ROLE_SYNC:
        return "sync";
    case PFW_ROLE_ACCESS:
    case PFW_ROLE_NAMESPACE:
        return "metadata";
    default:
        return "other";
    }
}

/* A sum of calls' times as an expression has it; one that is missing gives a missing quotient. */
static const char *spell_time(pfw_reporter *reporter, pfw_cell time_ns)
{
    return pfw_reporter_format(reporter, "%.0fns", pfw_reporter_real(reporter, time_ns));
}

/* Gives op, its busy, and its calls inside the windows. A job without rates has no rows. */
static pfw_status unite_kinds(pfw_reporter *reporter, const job_totals *job, pfw_table **unions,
                              pfw_error *error)
{
    const pfw_stage stages[] = {
        {.where = job->has_rates ? PFW_IS_IO : "not has(ts)",
         .group_by = "op",
         .aggregates = "part=busy,share=iops*busy"},
        {.group_by = "op", .aggregates = "union=sum(part),pace=sum(share)"}};

    return pfw_ask_by_slice(reporter, job->test, stages, unions, error);
}

static pfw_status total_kinds(const pfw_io_report *io, job_totals *job, pfw_error *error)
{
    pfw_reporter *reporter = io->reporter;
    const pfw_stage sums = {
        .where = PFW_IS_IO,
        .group_by = "op",
        .aggregates = pfw_reporter_format(reporter, "%s,mean_bytes=mean(size)", io->sums)};
    pfw_table *kinds;
    pfw_table *unions;

    PFW_TRY(pfw_reporter_ask(reporter, PFW_STAGES(pfw_reporter_plan(reporter, job->test), sums),
                             &kinds, error));
    PFW_TRY(unite_kinds(reporter, job, &unions, error));
    PFW_TRY(pfw_join(reporter, PFW_LEFT_JOIN, kinds, unions, 1, &kinds, error));
    for (size_t row = 0; row < kinds->row_count; row++)
        pfw_reporter_add(reporter, &job->time_ns, pfw_column_named(kinds, "time")->cells[row]);

    const char *fields = pfw_reporter_format(
        reporter,
        "kind=op,calls,bytes,bandwidth=bytes/time,time,time_percent=100*(time/%s),"
        "job_bandwidth=bytes/union,iops=pace/union,busy=union,wall_percent=100*(union/"
        "%s),mean_bytes",
        spell_time(reporter, job->time_ns), spell_time(reporter, job->wall_ns));

    return pfw_reporter_ask(
        reporter, PFW_STAGES(pfw_plan_open_table(kinds), {.sort = KIND_ORDER, .fields = fields}),
        &job->kinds, error);
}

static pfw_status total_job(const pfw_io_report *io, job_totals *job, pfw_error *error)
{
    const pfw_stage stages[] = {{.where = PFW_IS_IO, .aggregates = "part=busy"},
                                {.aggregates = "sum:part"}};
    pfw_span span = {.length_ns = PFW_MISSING};

    if (job->has_rates) {
        PFW_TRY(pfw_clip_span(io->reporter, &io->clip, job->test, NULL, &span, error));
        PFW_TRY(pfw_ask_by_slice(io->reporter, job->test, stages, &job->busy, error));
    }
    job->wall_ns = span.length_ns;
    job->time_ns = PFW_MISSING;
    return total_kinds(io, job, error);
}

static const char *shown_share(pfw_reporter *reporter, pfw_cell part, pfw_cell whole)
{
    double percent = pfw_cell_real(pfw_reporter_ratio(reporter, part, whole, 100));

    return percent > 0 && percent < 1 ? "under 1%"
                                      : pfw_reporter_format(reporter, "%.0f%%", percent);
}

static void note_transfers(pfw_reporter *reporter, const job_totals *job, const char *verb,
                           size_t row)
{
    const pfw_table *kinds = job->kinds;
    const char *rates = "";

    if (pfw_cell_at(kinds, JOB_BANDWIDTH, row) != PFW_MISSING)
        rates =
            pfw_reporter_format(reporter, "; while any was under way, the job got %s and %s IOPS",
                                pfw_reporter_shown(reporter, kinds, JOB_BANDWIDTH, row),
                                pfw_reporter_shown(reporter, kinds, IOPS, row));
    if (pfw_cell_at(kinds, BANDWIDTH, row) != PFW_MISSING)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                          "%s%s %s, in calls of %s on average, at %s a thread%s.", job->label, verb,
                          pfw_reporter_shown(reporter, kinds, BYTES, row),
                          pfw_reporter_shown(reporter, kinds, MEAN_SIZE, row),
                          pfw_reporter_shown(reporter, kinds, BANDWIDTH, row), rates);
}

static void note_job(pfw_reporter *reporter, const job_totals *job)
{
    static const char *const verbs[][2] = {
        {"read", "Read"}, {"write", "Wrote"}, {"copy", "Copied"}};
    pfw_cell time_ns = job->time_ns;

    if (pfw_reporter_real(reporter, time_ns) <= 0)
        return;
    if (job->busy && job->wall_ns > 0)
        pfw_reporter_note(
            reporter, PFW_NOTE_FINDING, "%sI/O was under way for %s, %s of the %s %s.", job->label,
            pfw_reporter_shown(reporter, job->busy, 0, 0),
            shown_share(reporter, pfw_cell_at(job->busy, 0, 0), job->wall_ns),
            pfw_reporter_time(reporter, job->wall_ns).text,
            reporter->options->selection ? "that the selected events span" : "of wall time");

    for (size_t row = 0; row < job->kinds->row_count; row++) {
        pfw_cell kind = pfw_cell_at(job->kinds, KIND, row);
        pfw_cell kind_ns = pfw_cell_at(job->kinds, TIME, row);

        for (size_t at = 0; at < PFW_COUNT_OF(verbs); at++)
            if (pfw_cell_is(reporter->texts, kind, verbs[at][0]))
                note_transfers(reporter, job, verbs[at][1], row);
        if (pfw_cell_is(reporter->texts, kind, "metadata") && kind_ns != PFW_MISSING)
            pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                              "%sMetadata calls take %s of the %s that all threads spent in I/O.",
                              job->label, shown_share(reporter, kind_ns, time_ns),
                              pfw_reporter_time(reporter, time_ns).text);
    }
}

static pfw_status note_each_folder(const pfw_io_report *io, pfw_error *error)
{
    pfw_reporter *reporter = io->reporter;
    pfw_table *folders;

    PFW_TRY(pfw_reporter_ask(
        reporter,
        PFW_STAGES(
            pfw_reporter_plan(reporter, NULL),
            {.where = PFW_IS_IO, .group_by = "run_dir", .aggregates = "count", .sort = "run_dir"}),
        &folders, error));
    for (size_t row = 0; row < folders->row_count; row++) {
        pfw_bytes folder = pfw_texts_get(folders->texts, pfw_cell_at(folders, 0, row));
        job_totals job = {pfw_reporter_format(reporter, "%s: ", folder.data),
                          pfw_expr_is(&reporter->tests, "run_dir", folder),
                          .has_rates = io->knows_interval};

        PFW_TRY(total_job(io, &job, error));
        note_job(reporter, &job);
    }
    return PFW_OK;
}

static pfw_status write_kinds(const pfw_io_report *io, pfw_error *error)
{
    const pfw_section_spec spec = {"kinds", "Data against metadata", .bar = "time",
                                   .spare = {"wall_percent", "busy", "time_percent", "iops"},
                                   .hides_empty = true};
    bool is_mixed = pfw_folder_has_several_jobs(io->reporter->run);
    job_totals all = {"",
                      .has_rates = io->knows_interval && !is_mixed && !io->has_job_in_each_folder};

    PFW_TRY(total_job(io, &all, error));

    pfw_table shown = *all.kinds;

    shown.column_count = SHOWN_COLUMNS;
    pfw_reporter_section_of(io->reporter, spec, &shown);
    if (is_mixed)
        pfw_reporter_note(
            io->reporter, PFW_NOTE_FINDING,
            "These are several jobs, which the tables add up. Name the files of one for "
            "its bandwidth and I/O's share of its time.");
    else if (io->has_job_in_each_folder)
        return note_each_folder(io, error);
    else
        note_job(io->reporter, &all);
    return PFW_OK;
}

static pfw_status write_operations(const pfw_io_report *io, pfw_error *error)
{
    const pfw_section_spec spec = {"operations", "Operations", .shown = 12, .spare = {"cat"}};
    const pfw_roles calls = PFW_ROLES_OF_IO | PFW_ROLE(OTHER_CALL) | PFW_ROLE(LIBRARY);
    pfw_reporter *reporter = io->reporter;
    pfw_table *names;

    PFW_TRY(pfw_reporter_ask(
        reporter,
        PFW_STAGES(pfw_reporter_plan(reporter, pfw_reporter_roles(reporter, calls)),
                   {.group_by = "cat,name",
                    .aggregates = pfw_reporter_format(reporter, "%s,mean=mean(dur)", io->sums)}),
        &names, error));

    pfw_table rows = *names;
    const pfw_cell *roles = pfw_reporter_add_roles(reporter, &rows);
    pfw_cell *kinds = pfw_reporter_add_column(reporter, &rows, "kind", PFW_TYPE_TEXT);

    if (!roles || !kinds)
        return pfw_fail_memory(error);
    for (size_t row = 0; row < rows.row_count; row++)
        kinds[row] = calls >> roles[row] & 1
                         ? pfw_reporter_text(reporter, kind_of((pfw_role)roles[row]))
                         : PFW_MISSING;
    return pfw_io_write(
        reporter, spec,
        PFW_STAGES(pfw_plan_open_table(&rows),
                   {.where = "has(kind)",
                    .sort = "-time,-calls,cat,name",
                    .fields = "cat,name,kind,calls,bytes,time,mean,bandwidth=bytes/time"}),
        error);
}

/* Calls without a rank are told apart by their program. */
static pfw_status write_ranks(const pfw_io_report *io, pfw_error *error)
{
    pfw_section_spec spec = {"ranks", "Ranks", .shown = 8, .hides_empty = true,
                             .spare = {"transfer_time"}};
    pfw_reporter *reporter = io->reporter;
    pfw_table *unranked;

    PFW_TRY(pfw_reporter_ask(reporter,
                             PFW_STAGES(pfw_reporter_plan(reporter, NULL),
                                        {.where = PFW_IS_IO " and not has(rank) and has(program)",
                                         .aggregates = "count"}),
                             &unranked, error));

    bool has_programs = pfw_cell_at(unranked, 0, 0) != 0;
    const char *job = io->has_job_in_each_folder ? "run_dir," : "";
    const char *keys =
        pfw_reporter_format(reporter, "%srank%s", job, has_programs ? ",program" : "");
    const char *first_keys =
        pfw_reporter_format(reporter, "%srank,program=if(not has(rank), program),op", job);

    spec.title = has_programs ? "Ranks and programs" : spec.title;
    return pfw_io_write(
        reporter, spec,
        PFW_STAGES(pfw_reporter_plan(reporter, NULL),
                   {.where = PFW_IS_IO, .group_by = first_keys, .aggregates = io->sums},
                   {.group_by = keys, .aggregates = PFW_IO_COLUMNS, .sort = "-time"}),
        error);
}

static pfw_status write_sizes(pfw_reporter *reporter, pfw_error *error)
{
    static const pfw_column columns[] = {
        {.name = "from", .type = PFW_TYPE_BYTES},
        {.name = "to", .type = PFW_TYPE_BYTES},
        {.name = "reads", .type = PFW_TYPE_COUNT},
        {.name = "writes", .type = PFW_TYPE_COUNT},
    };
    const pfw_roles roles[] = {PFW_ROLE(READ), PFW_ROLE(WRITE)};
    pfw_histogram bins[PFW_COUNT_OF(roles)];

    for (size_t at = 0; at < PFW_COUNT_OF(roles); at++)
        PFW_TRY(pfw_bins_count(reporter, pfw_reporter_roles(reporter, roles[at]), "size", &bins[at],
                               error));
    pfw_bins_write(
        reporter,
        pfw_reporter_section(
            reporter, (pfw_section_spec){"sizes", "Transfer sizes", PFW_COLUMNS(columns),
                                         .chart = PFW_CHART_BINS, .series = {"reads", "writes"}}),
        bins);
    return PFW_OK;
}

/* The interval of aggregated rows is inferred from their starts. It is wrong if a thread's calls
 * cannot have started within it. */
static pfw_status check_interval(pfw_io_report *io, pfw_error *error)
{
    pfw_reporter *reporter = io->reporter;
    pfw_table *longest;

    io->knows_interval = true;
    if (io->clip.axis.row_ns == 0)
        return PFW_OK;
    PFW_TRY(pfw_reporter_ask(reporter,
                             PFW_STAGES(pfw_reporter_plan(reporter, NULL),
                                        {.where = PFW_IS_IO " and kind == aggregated",
                                         .group_by = "run_dir,process,tid,ts,name",
                                         .aggregates = "needed=sum(dur) - max(dur)"},
                                        {.aggregates = "max:needed"}),
                             &longest, error));
    io->knows_interval =
        pfw_reporter_wide(reporter, pfw_cell_at(longest, 0, 0)) <= io->clip.axis.row_ns;
    if (!io->knows_interval)
        pfw_reporter_note(
            reporter, PFW_NOTE_WARNING,
            "the aggregated rows do not tell how long their interval is, so there are "
            "no rates of the job and no timeline; " PFW_RECORD_SINGLY);
    return PFW_OK;
}

static pfw_status make_io(pfw_reporter *reporter, pfw_error *error)
{
    pfw_io_report io = {.reporter = reporter};

    PFW_TRY(pfw_clip_start_with_sums(reporter, &io.clip, error));
    io.sums = pfw_reporter_format(reporter, "calls=count,bytes=sum(%s),time=sum(%s)", io.clip.bytes,
                                  io.clip.time);
    PFW_TRY(pfw_reporter_folders_are_jobs(reporter, &io.has_job_in_each_folder, error));
    PFW_TRY(check_interval(&io, error));

    PFW_TRY(write_kinds(&io, error));
    PFW_TRY(write_operations(&io, error));
    PFW_TRY(write_ranks(&io, error));
    PFW_TRY(pfw_io_write_files(&io, error));
    PFW_TRY(write_sizes(reporter, error));
    PFW_TRY(pfw_io_write_timeline(&io, error));

    pfw_reporter_warn_of_sizes(reporter);
    if (!(reporter->roles & PFW_ROLES_OF_IO))
        return pfw_io_warn_of_no_calls(reporter, error);
    pfw_reporter_note(
        reporter, PFW_NOTE_METHOD,
        "Time is the sum over POSIX and STDIO calls, and busy is how long any was under way. "
        "Bandwidth is bytes over the time in transfers, which one thread sees; the job's bandwidth "
        "and IOPS are over busy. Over time they are the whole job's in each step, with a call "
        "spread evenly over its duration. Reread is the bytes read over the distinct ones.");
    return PFW_OK;
}

static const pfw_report_option OPTIONS[] = {
    {"bucket", "TIME", PFW_REPORT_DURATION, PFW_REPORT_MEMBER(bucket_ns),
     "the step of bandwidth over time"},
    {0},
};

const pfw_report_kind PFW_IO_REPORT = {
    .heading = "Input and output",
    .make = make_io,
    .example = "run/ --table files -o files.csv",
    .options = OPTIONS,
    .applies_to = PFW_ROLES_OF_IO,
};
