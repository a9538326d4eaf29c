/* The io report's tables by file and by folder. */
#include "report/io/tables.h"
#include "report/join.h"

#define IS_STORED PFW_IS_IO " and has(file) and not " PFW_IS_SYSTEM_FILE
#define OPENS "opens=sum(if(is_open, calls, 0))"

enum {
    ROWS_FOR_PEOPLE = 1000
};

/* The first stage of a table by these keys. */
static pfw_stage sum_calls(const pfw_io_report *io, const char *where, const char *keys)
{
    const char *is_open =
        pfw_io_spell_calls(io->reporter, "open,openat,creat,opendir,fopen,freopen");

    return (pfw_stage){.where = where,
                       .group_by =
                           pfw_reporter_format(io->reporter, "%s,op,is_open=%s", keys, is_open),
                       .aggregates = io->sums};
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

/* Of a table that its stage may have cut: the rows that it would have had. */
static pfw_status count_rows(pfw_reporter *reporter, const pfw_table *rows, const char *key,
                             pfw_cell *count, pfw_error *error)
{
    const pfw_stage cut = ranked(reporter, (pfw_stage){0});
    const pfw_stage all = {.where = IS_STORED,
                           .aggregates = pfw_reporter_format(reporter, "distinct(%s)", key)};
    pfw_table *answer;

    *count = (pfw_cell)rows->row_count;
    if (!cut.limited || rows->row_count < cut.limit)
        return PFW_OK;
    PFW_TRY(pfw_reporter_ask(reporter, PFW_STAGES(pfw_reporter_plan(reporter, NULL), all), &answer,
                             error));
    *count = pfw_cell_at(answer, 0, 0);
    return PFW_OK;
}

/* A test of the files that get a row, or NULL for all. One sum for each file costs far less than
 * the whole row. */
static pfw_status choose_files(const pfw_io_report *io, const pfw_expression **listed,
                               pfw_error *error)
{
    pfw_reporter *reporter = io->reporter;
    const pfw_stage top = ranked(
        reporter,
        (pfw_stage){.where = IS_STORED,
                    .group_by = "file",
                    .aggregates = pfw_reporter_format(reporter, "time=sum(%s)", io->clip.time)});
    pfw_table *files;

    *listed = NULL;
    if (!top.limited)
        return PFW_OK;
    PFW_TRY(pfw_reporter_ask(reporter, PFW_STAGES(pfw_reporter_plan(reporter, NULL), top), &files,
                             error));
    *listed = pfw_reporter_among(reporter, "file", files, 0);
    return PFW_OK;
}

static pfw_status write_files(const pfw_io_report *io, pfw_error *error)
{
    const pfw_section_spec spec = {
        "files", "Files", .shown = 10,
        .spare = {"transfer_time", "processes", "bandwidth", "opens", "sequential"}};
    const pfw_stage by_file = {.group_by = "file",
                               .aggregates =
                                   PFW_IO_COLUMNS "," OPENS ",processes=distinct(process)",
                               .sort = "-time,file"};
    pfw_reporter *reporter = io->reporter;
    const pfw_expression *listed;
    pfw_table *files;
    pfw_cell count;

    PFW_TRY(choose_files(io, &listed, error));
    PFW_TRY(pfw_reporter_ask(reporter,
                             PFW_STAGES(pfw_reporter_plan(reporter, listed),
                                        sum_calls(io, IS_STORED, "file,process"), by_file),
                             &files, error));
    PFW_TRY(add_sequential_shares(reporter, listed, &files, error));
    PFW_TRY(add_rereads(reporter, listed, &files, error));
    PFW_TRY(count_rows(reporter, files, "file", &count, error));
    add_section(reporter, spec, files, count);
    return PFW_OK;
}

/* The key is an expression for a file's folder. */
static pfw_status total_folders(const pfw_io_report *io, const char *where, const char *key,
                                pfw_table **folders, pfw_error *error)
{
    pfw_reporter *reporter = io->reporter;
    const char *named = pfw_reporter_format(reporter, "folder=%s", key);
    const pfw_stage file_counts = {
        .where = where,
        .group_by = named,
        .aggregates =
            pfw_reporter_format(reporter, "time=sum(%s),files=distinct(file)", io->clip.time),
        .sort = "-time,folder",
        .fields = "folder,files"};
    const pfw_stage by_folder = {.group_by = "folder",
                                 .aggregates = PFW_IO_COLUMNS
                                 "," OPENS ",metadata_time=sum(if(op == metadata, time))",
                                 .sort = "-time,folder"};
    pfw_table *sums;

    PFW_TRY(pfw_reporter_ask(
        reporter, PFW_STAGES(pfw_reporter_plan(reporter, NULL), ranked(reporter, file_counts)),
        folders, error));
    PFW_TRY(pfw_reporter_ask(reporter,
                             PFW_STAGES(pfw_reporter_plan(reporter, NULL),
                                        sum_calls(io, where, named), ranked(reporter, by_folder)),
                             &sums, error));
    return pfw_join(reporter, PFW_LEFT_JOIN, *folders, sums, 1, folders, error);
}

static pfw_status write_folders(const pfw_io_report *io, pfw_error *error)
{
    const pfw_section_spec spec = {
        "folders", "Folders", .shown = 6,
        .spare = {"transfer_time", "opens", "bandwidth", "metadata_time"}};
    pfw_table *folders;
    pfw_cell count;

    PFW_TRY(total_folders(io, IS_STORED, "dir", &folders, error));
    PFW_TRY(count_rows(io->reporter, folders, "dir", &count, error));
    add_section(io->reporter, spec, folders, count);
    return PFW_OK;
}

static pfw_status note_system(const pfw_io_report *io, pfw_error *error)
{
    static const char *const transfers[] = {"read", "written"};
    pfw_reporter *reporter = io->reporter;
    pfw_buffer bytes = {0};
    pfw_table *sums;

    PFW_TRY(pfw_reporter_ask(
        reporter,
        PFW_STAGES(pfw_reporter_plan(reporter, NULL),
                   {.where = PFW_IS_IO " and " PFW_IS_SYSTEM_FILE,
                    .group_by = "op",
                    .aggregates = io->sums},
                   {.aggregates = PFW_IO_COLUMNS, .fields = "read,written,calls,time"}),
        &sums, error));
    for (size_t at = 0; at < PFW_COUNT_OF(transfers); at++)
        if (pfw_cell_at(sums, at, 0) != PFW_MISSING)
            pfw_buffer_format(&bytes, ", %s %s", pfw_reporter_shown(reporter, sums, at, 0),
                              transfers[at]);
    pfw_reporter_note(
        reporter, PFW_NOTE_FINDING, "Of all that, /proc, /sys and /dev account for %s %s%s and %s.",
        pfw_reporter_shown(reporter, sums, 2, 0),
        pfw_plural(pfw_cell_at(sums, 2, 0), "call", "calls"), pfw_reporter_keep(reporter, &bytes),
        pfw_reporter_time(reporter, pfw_cell_at(sums, 3, 0)).text);
    return PFW_OK;
}

static pfw_status write_system(const pfw_io_report *io, pfw_error *error)
{
    const pfw_section_spec spec = {"system", "/proc, /sys and /dev, which are not among those",
                                   .shown = 3, .spare = {"transfer_time", "opens", "bandwidth"}};
    pfw_table *roots;

    PFW_TRY(total_folders(io, PFW_IS_IO " and " PFW_IS_SYSTEM_FILE, "match(file, '^/[a-z]+')",
                          &roots, error));
    add_section(io->reporter, spec, roots, 0);
    return roots->row_count > 0 ? note_system(io, error) : PFW_OK;
}

pfw_status pfw_io_write_files(const pfw_io_report *io, pfw_error *error)
{
    PFW_TRY(write_files(io, error));
    PFW_TRY(write_folders(io, error));
    return write_system(io, error);
}
