#include "report/diagnose/question.h"

#include "base/terminal.h"
#include "expr/selection.h"
#include "model/run.h"

/* The parser refuses times near the limit of 63 bits. This one is in the year 2255. */
#define LAST_LITERAL_NS 9000000000000000000ULL

enum {
    MOST_STAGES = 4,
    MOST_TEST_BYTES = 16 << 10 /* well within what the parser and PCRE2 take */
};

const pfw_table *pfw_job_ask(pfw_job *job, const pfw_stage *stages, size_t count)
{
    static const pfw_table nothing = {0};
    pfw_reporter *reporter = job->reporter;
    pfw_stage scoped[MOST_STAGES];
    pfw_table *answer = NULL;

    memcpy(scoped, stages, count * sizeof *stages);
    scoped[0].where = pfw_test_both(job, job->scope, stages[0].where);
    if (scoped[0].where && strlen(scoped[0].where) > MOST_TEST_BYTES) {
        job->has_unasked = true;
        return &nothing;
    }
    if (job->status == PFW_OK && job->reporter->failed)
        job->status = pfw_fail_memory(job->error);
    if (job->status != PFW_OK)
        return &nothing;
    reporter->spills_early = true;
    job->status = pfw_reporter_ask(
        reporter, pfw_plan_open_stages(reporter->options->selection, scoped, count), &answer,
        job->error);
    reporter->spills_early = false;
    return job->status == PFW_OK ? answer : &nothing;
}

double pfw_job_busy(pfw_job *job, const char *test)
{
    return pfw_answer_number(job, PFW_ASK(job, {.where = test, .aggregates = "busy"}), "busy", 0);
}

/* Tests. */

const char *pfw_quoted(pfw_job *job, const char *text)
{
    pfw_buffer quoted = {0};

    pfw_buffer_add_byte(&quoted, '"');
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            pfw_buffer_add_byte(&quoted, '\\');
        pfw_buffer_add_byte(&quoted, *text);
    }
    pfw_buffer_add_byte(&quoted, '"');
    return pfw_reporter_keep(job->reporter, &quoted);
}

/* Only "or" binds less tightly than "and". */
static const char *as_operand(pfw_job *job, const char *test)
{
    return strstr(test, " or ") ? PFW_SAY(job, "(%s)", test) : test;
}

const char *pfw_test_both(pfw_job *job, const char *first, const char *second)
{
    if (!first || !second)
        return first ? first : second;
    return PFW_SAY(job, "%s and %s", as_operand(job, first), as_operand(job, second));
}

const char *pfw_test_either(pfw_job *job, const char *first, const char *second)
{
    if (!first || !second)
        return first ? first : second;
    return PFW_SAY(job, "%s or %s", first, second);
}

const char *pfw_test_except(pfw_job *job, const char *test, const char *excluded)
{
    return excluded ? pfw_test_both(job, test, PFW_SAY(job, "not (%s)", excluded)) : test;
}

const char *pfw_test_unclaimed(pfw_job *job, const char *test)
{
    return pfw_test_except(job, test, job->claimed);
}

const char *pfw_test_outside_checkpoints(pfw_job *job, const char *test)
{
    bool are_claimed = job->claimed && job->checkpoints && strstr(job->claimed, job->checkpoints);

    return pfw_test_except(job, pfw_test_unclaimed(job, test),
                           are_claimed ? NULL : job->checkpoints);
}

void pfw_job_claim(pfw_job *job, const char *test)
{
    job->claimed = pfw_test_either(job, job->claimed, test);
}

const char *pfw_test_equal(pfw_job *job, const char *field, pfw_cell cell)
{
    if (cell == PFW_MISSING)
        return PFW_SAY(job, "not has(%s)", field);
    if (pfw_cell_is_text(cell))
        return PFW_SAY(job, "%s == %s", field, pfw_quoted(job, pfw_job_text(job, cell)));
    return PFW_SAY(job, "%s == %lld", field, (long long)cell);
}

const char *pfw_test_name(pfw_job *job, const pfw_table *table, size_t row)
{
    return pfw_test_both(job, pfw_test_equal(job, "cat", pfw_answer_cell(table, "cat", row)),
                         pfw_test_equal(job, "name", pfw_answer_cell(table, "name", row)));
}

const char *pfw_test_thread(pfw_job *job, const pfw_job_thread *thread)
{
    return pfw_test_both(job, pfw_test_equal(job, "process", thread->process),
                         pfw_test_equal(job, "tid", thread->tid));
}

const char *pfw_timestamp_literal(pfw_job *job, int64_t time_ns)
{
    unsigned long long size =
        PFW_MIN(time_ns < 0 ? 0 - (uint64_t)time_ns : (uint64_t)time_ns, LAST_LITERAL_NS);

    return PFW_SAY(job, "%s%llu%s", time_ns < 0 ? "-" : "", size / 1000,
                   size % 1000 ? PFW_SAY(job, ".%03llu", size % 1000) : "");
}

const char *pfw_test_starts(pfw_job *job, pfw_interval interval)
{
    return PFW_SAY(job, "ts >= %s and ts <= %s", pfw_timestamp_literal(job, interval.begin_ns),
                   pfw_timestamp_literal(job, interval.end_ns));
}

/* Numbers the categories in which some selected name has another role. */
static void list_mixed_categories(pfw_job *job, pfw_roles roles, pfw_dictionary *cats)
{
    const pfw_table *totals = job->reporter->totals;

    for (size_t row = 0; row < totals->row_count; row++)
        if (!(roles & 1U << pfw_totals_role(job->reporter, row)))
            job->reporter->failed |=
                pfw_number_cells(cats, &totals->columns[PFW_TOTALS_CAT].cells[row], 1) == PFW_NO_ID;
}

/* A category that has no other role stands for all its names. */
const char *pfw_test_roles(pfw_job *job, pfw_roles roles)
{
    const pfw_table *totals = job->reporter->totals;
    pfw_dictionary cats = {0};
    pfw_buffer test = {0};

    if (!(roles & job->reporter->roles))
        return NULL;
    list_mixed_categories(job, roles, &cats);

    size_t mixed = cats.keys.count;

    for (size_t row = 0; row < totals->row_count && test.length <= MOST_TEST_BYTES; row++) {
        pfw_cell cat = pfw_cell_at(totals, PFW_TOTALS_CAT, row);
        size_t known = cats.keys.count;
        uint32_t id = pfw_number_cells(&cats, &cat, 1);

        job->reporter->failed |= id == PFW_NO_ID;
        if (id == known || (id < mixed && roles & 1U << pfw_totals_role(job->reporter, row)))
            pfw_buffer_format(&test, "%s%s", test.length ? " or " : "",
                              id == known ? pfw_test_equal(job, "cat", cat)
                                          : pfw_test_name(job, totals, row));
    }
    pfw_dictionary_free(&cats);
    return pfw_reporter_keep(job->reporter, &test);
}

/* As a stack spells it. A byte that may not be UTF-8 still matches itself. */
static void add_name_to_regex(pfw_buffer *regex, const char *name)
{
    for (; *name; name++) {
        if (strchr(".[]()*+?{}|^$\\", *name))
            pfw_buffer_add_byte(regex, '\\');
        pfw_buffer_add_byte(regex, (char)(*name == ';' ? ':' : *name));
    }
}

const char *pfw_test_within(pfw_job *job, pfw_roles roles)
{
    const pfw_table *totals = job->reporter->totals;
    pfw_buffer regex = {0};

    if (!(roles & job->reporter->roles))
        return NULL;
    for (size_t row = 0; row < totals->row_count && regex.length <= MOST_TEST_BYTES; row++) {
        if (!(roles & 1U << pfw_totals_role(job->reporter, row)))
            continue;
        pfw_buffer_add_text(&regex, regex.length ? "|" : "(^|;)(");
        add_name_to_regex(&regex, pfw_answer_text(totals, "name", row));
    }
    pfw_buffer_add_text(&regex, ")(;|$)");

    /* Without has(), aggregated rows would pass neither this test nor its negation. */
    return PFW_SAY(job, "%sstack ~ %s",
                   pfw_run_describe(job->reporter->run)->aggregated_calls ? "has(stack) and " : "",
                   pfw_quoted(job, pfw_reporter_keep(job->reporter, &regex)));
}

/* Commands. */

static bool is_printable(const char *word)
{
    pfw_buffer shown = {0};

    pfw_terminal_text(&shown, pfw_bytes_of(word));

    bool is_same = pfw_bytes_is(pfw_buffer_bytes(&shown), word);

    pfw_buffer_free(&shown);
    return is_same;
}

/* A shell drops the line breaks at the end of what printf gives, but no test ends in one. */
static void add_through_printf(pfw_buffer *line, const char *word)
{
    pfw_buffer_add_text(line, "\"$(printf %b '");
    for (const unsigned char *at = (const unsigned char *)word; *at; at++) {
        if (*at < ' ' || *at > '~' || *at == '\'' || *at == '\\')
            pfw_buffer_format(line, "\\0%03o", *at);
        else
            pfw_buffer_add_byte(line, (char)*at);
    }
    pfw_buffer_add_text(line, "')\"");
}

static void add_word(pfw_buffer *line, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@";

    pfw_buffer_add_byte(line, ' ');
    if (*word && !word[strspn(word, plain)]) {
        pfw_buffer_add_text(line, word);
    } else if (is_printable(word)) {
        pfw_buffer_add_byte(line, '\'');
        for (; *word; word++)
            pfw_buffer_add(line, *word == '\'' ? PFW_LITERAL("'\\''") : (pfw_bytes){word, 1});
        pfw_buffer_add_byte(line, '\'');
    } else {
        add_through_printf(line, word);
    }
}

static void add_flag(pfw_buffer *line, const char *flag, const char *value)
{
    if (!value)
        return;
    pfw_buffer_format(line, " --%s", flag);
    add_word(line, value);
}

static void add_path(pfw_job *job, pfw_buffer *line, const char *prefix, const char *name)
{
    const char *path = PFW_SAY(job, "%s%s", prefix, name);

    add_word(line, *path == '-' ? PFW_SAY(job, "./%s", path) : path);
}

static void add_run(pfw_job *job, pfw_buffer *line)
{
    const pfw_run *run = job->reporter->run;

    for (size_t at = 0; at < run->index.listing.folders.count; at++) {
        const pfw_trace_folder *folder = &run->index.listing.folders.items[at];

        if (folder->is_whole)
            add_path(job, line, "", folder->path);
    }
    /* The listing keeps only the files that are not read. Pages are only of a whole folder. */
    for (size_t at = 0; !run->index.page_count && at < run->index.traces.count; at++) {
        const pfw_indexed_trace *trace = &run->index.traces.items[at];

        if (!trace->folder->is_whole)
            add_path(job, line, trace->folder->prefix, trace->record->name);
    }
    add_flag(line, "index-dir", run->options.index_dir);
    add_flag(line, "phase", run->options.phases);
    add_flag(line, "shift", *pfw_run_shifts(run) ? pfw_run_shifts(run) : NULL);
}

/* Two --where would be ORed, so the user's are left out, and returned as one test. */
static const char *add_selection(pfw_job *job, pfw_buffer *line)
{
    size_t count;
    const pfw_setting *settings = pfw_selection_settings(job->reporter->options->selection, &count);
    const char *where = NULL;

    for (size_t at = 0; at < count; at++) {
        if (settings[at].flag == PFW_FLAG_WHERE)
            where = pfw_test_either(job, where, PFW_SAY(job, "(%s)", settings[at].value));
        else if (settings[at].value)
            add_flag(line, PFW_FLAG_NAMES[settings[at].flag], settings[at].value);
        else
            pfw_buffer_format(line, " --%s", PFW_FLAG_NAMES[settings[at].flag]);
    }
    return where;
}

const char *pfw_job_command(pfw_job *job, const pfw_stage *stages, size_t count)
{
    pfw_buffer line = {0};

    pfw_buffer_add_text(&line, "pfw-query");
    add_run(job, &line);

    const char *selected = pfw_test_both(job, add_selection(job, &line), job->scope);

    for (const pfw_stage *stage = stages; stage < stages + count; stage++) {
        pfw_buffer_add_text(&line, stage == stages ? "" : " --then");
        add_flag(&line, "where",
                 pfw_test_both(job, stage == stages ? selected : NULL, stage->where));
        add_flag(&line, "group-by", stage->group_by);
        add_flag(&line, "agg", stage->aggregates);
        add_flag(&line, "having", stage->having);
        add_flag(&line, "fields", stage->fields);
        add_flag(&line, "sort", stage->sort);
        if (stage->limited)
            pfw_buffer_format(&line, " --limit %llu", (unsigned long long)stage->limit);
    }
    return pfw_reporter_keep(job->reporter, &line);
}
