/* The io report's tables by file and by folder. */
#include "report/io_tables.h"
#include "report/join.h"

#define STORED "not " PFW_IS_SYSTEM_FILE
#define FOLDER_COLUMNS                                                                             \
    "files=count,calls=sum(calls),read=sum(read),written=sum(written),time=sum(time),"             \
    "transfer_time=sum(transfer_time),"                                                            \
    "bandwidth=sum(bytes)/transfer_time,"                                                          \
    "copied=sum(copied),opens=sum(opens),metadata_time=sum(metadata_time)"
#define FILE_FIELDS "file,calls,read,written,time,transfer_time,bandwidth,copied,opens,processes"

enum {
    MOST_KEPT_FILES = 1 << 16, /* with more, each table asks the run again */
    ROWS_FOR_PEOPLE = 1000
};

typedef struct {
    pfw_reporter *reporter;
    pfw_stage by_file[2];
    pfw_table *kept; /* the answer of those stages, or NULL */
} file_totals;

/* A plan of one more stage, on a row for each file. */
static pfw_plan *plan_on_files(const file_totals *files, pfw_stage last)
{
    return files->kept ? PFW_STAGES(pfw_plan_open_table(files->kept), last)
                       : PFW_STAGES(pfw_reporter_plan(files->reporter, NULL), files->by_file[0],
                                    files->by_file[1], last);
}

static pfw_status total_files(const pfw_io_report *io, file_totals *files, pfw_table **counts,
                              pfw_error *error)
{
    pfw_reporter *reporter = io->reporter;
    const char *opens = pfw_io_spell_calls(reporter, "open,openat,creat,opendir,fopen,freopen");

    *files = (file_totals){
        reporter,
        {{.where = PFW_IS_IO " and has(file)",
          .group_by = pfw_reporter_format(reporter, "file,process,op,is_open=%s", opens),
          .aggregates = io->sums},
         {.group_by = "file",
          .aggregates =
              PFW_IO_COLUMNS ",opens=sum(if(is_open, calls, 0)),processes=distinct(process),"
                             "bytes=sum(bytes),metadata_time=sum(if(op == metadata, time))"}},
        NULL};

    PFW_TRY(
        pfw_reporter_ask(reporter,
                         PFW_STAGES(pfw_reporter_plan(reporter, NULL),
                                    {.where = PFW_IS_IO,
                                     .group_by = "is_system=coalesce(" PFW_IS_SYSTEM_FILE ", 0)",
                                     .aggregates = "distinct:file",
                                     .sort = "is_system"}),
                         counts, error));

    pfw_wide count = 0;

    for (size_t row = 0; row < (*counts)->row_count; row++)
        count += pfw_cell_at(*counts, 1, row);
    return count > MOST_KEPT_FILES
               ? PFW_OK
               : pfw_reporter_ask(reporter, plan_on_files(files, (pfw_stage){0}), &files->kept,
                                  error);
}

/* No more rows than are wanted, since there may be millions of files. */
static pfw_stage ranked(const pfw_reporter *reporter, pfw_stage stage)
{
    const pfw_report_options *options = reporter->options;

    stage.limited = options->limit || options->for_people;
    stage.limit = options->limit ? options->limit : ROWS_FOR_PEOPLE;
    return stage;
}

/* Unites the ranges that were read of each file, which come in order of their offsets. */
typedef struct {
    pfw_reporter *reporter;
    pfw_table *factors; /* file and reread */
    pfw_cell file;
    pfw_wide end;
    pfw_wide bytes;
    pfw_wide distinct_bytes;
} range_union;

static void end_file(range_union *self)
{
    if (self->distinct_bytes > 0)
        pfw_reporter_row(
            self->reporter, self->factors,
            (pfw_cell[]){self->file,
                         pfw_cell_from_real((double)self->bytes / (double)self->distinct_bytes)});
    self->end = self->bytes = self->distinct_bytes = 0;
}

static bool take_ranges(void *context, const pfw_table *batch)
{
    range_union *self = context;

    for (size_t row = 0; row < batch->row_count; row++) {
        pfw_wide begin = pfw_reporter_wide(self->reporter, pfw_cell_at(batch, 1, row));
        pfw_wide end = begin + pfw_reporter_wide(self->reporter, pfw_cell_at(batch, 2, row));

        if (pfw_cell_at(batch, 0, row) != self->file)
            end_file(self);
        self->file = pfw_cell_at(batch, 0, row);
        self->bytes += pfw_reporter_wide(self->reporter, pfw_cell_at(batch, 3, row));
        self->distinct_bytes += PFW_MAX(end - PFW_MAX(begin, self->end), 0);
        self->end = PFW_MAX(self->end, end);
    }
    return !self->reporter->failed;
}

static pfw_status add_rereads(pfw_reporter *reporter, const pfw_expression *test, pfw_table **files,
                              pfw_error *error)
{
    static const pfw_column columns[] = {{.name = "file", .type = PFW_TYPE_TEXT},
                                         {.name = "reread", .type = PFW_TYPE_REAL}};
    const pfw_stage ranges = {.where =
                                  "kind != aggregated and op == read and has(offset) and size > 0",
                              .group_by = "file,offset",
                              .aggregates = "max:size,sum:size",
                              .sort = "file,offset"};
    range_union state = {reporter,
                         .factors = pfw_working_table(reporter, columns, PFW_COUNT_OF(columns))};

    PFW_TRY(pfw_reporter_stream(reporter, PFW_STAGES(pfw_reporter_plan(reporter, test), ranges),
                                take_ranges, &state, error));
    end_file(&state);
    if (reporter->failed)
        return pfw_fail_memory(error);
    return pfw_join(reporter, PFW_LEFT_JOIN, *files, state.factors, 1, files, error);
}

static pfw_status add_sequential_shares(pfw_reporter *reporter, const pfw_expression *test,
                                        pfw_table **files, pfw_error *error)
{
    pfw_table *shares;

    PFW_TRY(pfw_reporter_ask(
        reporter,
        PFW_STAGES(
            pfw_reporter_plan(reporter, test),
            {.where = "kind != aggregated and op in (read, write) and has(access)",
             .group_by = "file,access",
             .aggregates = "calls=count"},
            {.group_by = "file",
             .aggregates =
                 "sequential_percent=100*sum(if(access == sequential, calls, 0))/sum(calls)"}),
        &shares, error));
    return pfw_join(reporter, PFW_LEFT_JOIN, *files, shares, 1, files, error);
}

static void add_section(pfw_reporter *reporter, pfw_section_spec spec, const pfw_table *rows,
                        pfw_cell all_rows)
{
    pfw_result *result = reporter->result;

    spec.hides_empty = true;
    if (pfw_reporter_section_of(reporter, spec, rows))
        result->sections.items[result->sections.count - 1].all_rows = (size_t)all_rows;
}

static pfw_status write_files(const file_totals *totals, pfw_cell file_count, pfw_error *error)
{
    const pfw_section_spec spec = {
        "files", "Files", .shown = 10,
        .spare = {"transfer_time", "processes", "bandwidth", "opens", "sequential"}};
    pfw_reporter *reporter = totals->reporter;
    const pfw_stage stage = {.where = STORED, .sort = "-time,file", .fields = FILE_FIELDS};
    pfw_table *files;

    PFW_TRY(
        pfw_reporter_ask(reporter, plan_on_files(totals, ranked(reporter, stage)), &files, error));

    const pfw_expression *listed = (pfw_cell)files->row_count < file_count
                                       ? pfw_io_files_among(reporter, files, 0)
                                       : pfw_expr_has(&reporter->tests, "file");

    PFW_TRY(add_sequential_shares(reporter, listed, &files, error));
    PFW_TRY(add_rereads(reporter, listed, &files, error));
    add_section(reporter, spec, files, file_count);
    return PFW_OK;
}

static pfw_status write_folders(const file_totals *totals, pfw_error *error)
{
    const pfw_section_spec spec = {
        "folders", "Folders", .shown = 6,
        .spare = {"transfer_time", "opens", "bandwidth", "metadata_time"}};
    pfw_reporter *reporter = totals->reporter;
    const pfw_stage stage = ranked(reporter, (pfw_stage){.where = STORED,
                                                         .group_by = "folder=dir(file)",
                                                         .aggregates = FOLDER_COLUMNS,
                                                         .sort = "-time"});
    pfw_table *folders;
    pfw_table *all = NULL;

    PFW_TRY(pfw_reporter_ask(reporter, plan_on_files(totals, stage), &folders, error));
    if (stage.limited && folders->row_count == stage.limit)
        PFW_TRY(pfw_reporter_ask(
            reporter,
            PFW_STAGES(pfw_reporter_plan(reporter, NULL),
                       {.where = PFW_IS_IO " and " STORED, .aggregates = "distinct(dir(file))"}),
            &all, error));
    add_section(reporter, spec, folders, all ? pfw_cell_at(all, 0, 0) : 0);
    return PFW_OK;
}

static pfw_status write_system(const file_totals *totals, bool has_any, pfw_error *error)
{
    const pfw_section_spec spec = {"system", "/proc, /sys and /dev, which are not among those",
                                   .spare = {"transfer_time", "opens"}, .hides_empty = true};
    pfw_reporter *reporter = totals->reporter;
    const pfw_stage stage = {.group_by = "folder=match(file, '^/[a-z]+')",
                             .aggregates = FOLDER_COLUMNS,
                             .sort = "-time"};
    pfw_stage by_file = totals->by_file[0];
    pfw_table *roots;

    by_file.where = has_any ? PFW_IS_IO " and " PFW_IS_SYSTEM_FILE : "not has(ts)";
    PFW_TRY(pfw_reporter_ask(
        reporter, PFW_STAGES(pfw_reporter_plan(reporter, NULL), by_file, totals->by_file[1], stage),
        &roots, error));
    pfw_reporter_section_of(reporter, spec, roots);
    PFW_TRY(pfw_reporter_ask(
        reporter,
        PFW_STAGES(pfw_plan_open_table(roots), {.aggregates = "sum:calls,sum:time,sum:read"}),
        &roots, error));
    if (pfw_cell_at(roots, 1, 0) != PFW_MISSING)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                          "Of all that, /proc, /sys and /dev account for %s %s and %s%s.",
                          pfw_reporter_shown(reporter, roots, 0, 0),
                          pfw_plural(pfw_cell_at(roots, 0, 0), "call", "calls"),
                          pfw_reporter_shown(reporter, roots, 1, 0),
                          pfw_cell_at(roots, 2, 0) == PFW_MISSING
                              ? ""
                              : pfw_reporter_format(reporter, ", with %s read",
                                                    pfw_reporter_shown(reporter, roots, 2, 0)));
    return PFW_OK;
}

pfw_status pfw_io_write_files(const pfw_io_report *io, pfw_error *error)
{
    file_totals files;
    pfw_table *counts;
    pfw_cell by_kind[2] = {0}; /* stored and system files */

    PFW_TRY(total_files(io, &files, &counts, error));
    for (size_t row = 0; row < counts->row_count; row++)
        by_kind[pfw_cell_at(counts, 0, row) == 1] += pfw_cell_at(counts, 1, row);

    PFW_TRY(write_files(&files, by_kind[0], error));
    PFW_TRY(write_folders(&files, error));
    return write_system(&files, by_kind[1] > 0, error);
}
