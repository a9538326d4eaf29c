#include "report/dataflow/candidates.h"

#include "base/texts.h"
#include "report/dataflow/file_flows.h"
#include "report/dataflow/paths.h"
#include "report/io/tables.h"

#define IS_FOLLOWED "kind != aggregated and has(file) and not " PFW_IS_SYSTEM_FILE

enum {
    MOST_LISTED_FILES = 1 << 16 /* a longer list is not worth its memory as a filter */
};

typedef struct {
    pfw_reporter *reporter;
    pfw_table *moved; /* the two paths of each call that has two */
    /* Every recorded path, if one file may have several; else NULL. Those end alike. */
    pfw_table *spellings;
} search;

const char *pfw_spell_followed(pfw_reporter *reporter, const char *calls)
{
    return pfw_reporter_format(
        reporter, IS_FOLLOWED " and (op in (read, write, copy) or (op == metadata and %s))",
        pfw_io_spell_calls(reporter, calls));
}

static pfw_status ask(const search *self, pfw_stage stage, pfw_table **answer, pfw_error *error)
{
    return pfw_reporter_ask(
        self->reporter, PFW_STAGES(pfw_reporter_plan(self->reporter, NULL), stage), answer, error);
}

static pfw_status find_spellings(search *self, pfw_error *error)
{
    const pfw_stage any = {.where = PFW_IS_IO " and file ~ " PFW_UNRESOLVED_PATH,
                           .aggregates = "count"};
    const pfw_stage all = {.where = PFW_IS_IO, .group_by = "file", .aggregates = "count"};
    pfw_table *files;

    /* What was moved may be a folder. */
    if (self->moved->row_count > 0)
        return ask(self, all, &self->spellings, error);
    PFW_TRY(ask(self, any, &files, error));
    return pfw_cell_at(files, 0, 0) ? ask(self, all, &self->spellings, error) : PFW_OK;
}

static pfw_bytes last_part(const pfw_table *table, size_t column, size_t row)
{
    pfw_cell path = pfw_cell_at(table, column, row);

    return pfw_bytes_of(pfw_cell_is_text(path) ? basename(pfw_texts_get(table->texts, path).data)
                                               : "");
}

/* A test of the files in a column, in any of their spellings. */
static const pfw_expression *test_files(const search *self, const pfw_table *table, size_t column)
{
    pfw_reporter *reporter = self->reporter;

    if (!self->spellings)
        return pfw_reporter_among(reporter, "file", table, column);

    pfw_cell *files =
        pfw_arena_room(&reporter->scratch, self->spellings->row_count + 1, sizeof *files);
    pfw_table found = {&(pfw_column){.cells = files}, 1, .texts = table->texts};
    pfw_dictionary endings = {0};

    reporter->failed |= !files;
    for (size_t row = 0; row < table->row_count; row++)
        reporter->failed |=
            pfw_dictionary_add(&endings, last_part(table, column, row)) == PFW_NO_ID;
    for (size_t row = 0; files && row < self->spellings->row_count; row++)
        if (pfw_dictionary_find(&endings, last_part(self->spellings, 0, row)) != PFW_NO_ID)
            files[found.row_count++] = pfw_cell_at(self->spellings, 0, row);
    pfw_dictionary_free(&endings);
    return pfw_reporter_among(reporter, "file", &found, 0);
}

/* A test that the files which may have been written pass, or NULL if they are many. Most jobs read
 * far more than they write, so this spares the next plan most events. */
static pfw_status find_written(const search *self, const pfw_expression **test, pfw_error *error)
{
    pfw_reporter *reporter = self->reporter;
    const pfw_stage stage = {
        .where = pfw_reporter_format(reporter,
                                     "kind != aggregated and (op in (write, copy) or (%s and "
                                     "(args.flags %% 4 > 0 or args.mode ~ '^[wa]')) or %s)",
                                     pfw_io_spell_calls(reporter, PFW_OPENING_CALLS),
                                     pfw_io_spell_calls(reporter, "creat")),
        .group_by = "file",
        .aggregates = "count",
        .limited = true,
        .limit = MOST_LISTED_FILES};
    pfw_table *files;

    PFW_TRY(ask(self, stage, &files, error));
    *test = files->row_count < MOST_LISTED_FILES ? test_files(self, files, 0) : NULL;
    return PFW_OK;
}

pfw_status pfw_find_candidates(pfw_reporter *reporter, const pfw_expression **test,
                               pfw_error *error)
{
    const char *moves =
        pfw_io_spell_calls(reporter, "openat," PFW_RENAMING_CALLS "," PFW_LINKING_CALLS);
    const pfw_stage by_paths = {.where =
                                    pfw_reporter_format(reporter, IS_FOLLOWED " and %s", moves),
                                .group_by = "file,other=" PFW_OTHER_PATH,
                                .aggregates = "count",
                                .having = "has(other)"};
    const pfw_stage by_user = {.where = pfw_spell_followed(reporter, PFW_OPENING_CALLS),
                               .group_by = "file,process,program",
                               .aggregates = "count"};
    pfw_builder *tests = &reporter->tests;
    search self = {.reporter = reporter};
    pfw_table *shared;

    PFW_TRY(ask(&self, by_paths, &self.moved, error));
    PFW_TRY(find_spellings(&self, error));
    PFW_TRY(find_written(&self, test, error));
    PFW_TRY(pfw_reporter_ask(
        reporter,
        PFW_STAGES(pfw_reporter_plan(reporter, *test), by_user,
                   {.group_by = self.spellings ? "base(file)" : "file", .having = "count > 1"}),
        &shared, error));
    *test = pfw_expr_or(
        tests, test_files(&self, shared, 0),
        pfw_expr_or(tests, test_files(&self, self.moved, 0), test_files(&self, self.moved, 1)));
    return PFW_OK;
}
