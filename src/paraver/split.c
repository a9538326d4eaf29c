#include "paraver/split.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "paraver/files.h"
#include "paraver/pass.h"

enum {
    RUNNING = 1,
    MOST_PARTS = PFW_PRV_PROFILE_COUNT + 2,
    NOWHERE = MOST_PARTS,
};

const char *const PFW_PRV_PROFILE_NAMES[PFW_PRV_PROFILE_COUNT + 1] = {
    "counters", "mpi", "open-mp", "flushing", "nesmik", "dlb", NULL};

/* Event types, both ends included. No two overlap. */
typedef struct {
    const char *part;
    uint64_t first;
    uint64_t last;
} profile;

static const profile PROFILES[PFW_PRV_PROFILE_COUNT] = {
    {"counters", 41999999, 42999999}, {"mpi", 50000000, 59000000}, {"omp", 60000000, 69999999},
    {"flushing", 40000003, 40000003}, {"nesmik", 81000, 82000},    {"dlb", 800000, 800111},
};

#define USEFUL_PREFIX "useful_"
#define OTHERS "others"

/* Parts are numbered as their writers are: the chosen profiles first. */
typedef struct {
    const pfw_prv_job *job;
    pfw_prv_reader *reader;
    pfw_buffer folder;
    pfw_prv_outputs outputs;
    profile parts[MOST_PARTS];
    size_t part_count;
    size_t profile_count;
    size_t useful;
    size_t others;
    uint64_t least_useful; /* in the trace's unit */
    char useful_name[sizeof USEFUL_PREFIX "18446744073709551615us"];
    pfw_prv_writer writers[MOST_PARTS];
    unsigned filled; /* a bit for each part that has a record */
} splitting;

static size_t add_part(splitting *split, bool is_wanted, profile part)
{
    if (!is_wanted)
        return NOWHERE;
    split->parts[split->part_count] = part;
    return split->part_count++;
}

static void choose_parts(splitting *split, const pfw_prv_filters *filters)
{
    uint64_t unit_ns = split->reader->header.unit_ns;

    for (size_t i = 0; i < PFW_PRV_PROFILE_COUNT; i++)
        add_part(split, filters->profiles[i], PROFILES[i]);
    split->profile_count = split->part_count;

    snprintf(split->useful_name, sizeof split->useful_name, USEFUL_PREFIX "%" PRIu64 "us",
             filters->useful_us);
    split->least_useful = (filters->useful_us * 1000 + unit_ns - 1) / unit_ns;
    split->useful = add_part(split, filters->wants_useful, (profile){.part = split->useful_name});
    split->others = add_part(split, filters->keeps_others, (profile){.part = OTHERS});
}

static size_t part_of_type(const splitting *split, uint64_t type)
{
    for (size_t i = 0; i < split->profile_count; i++)
        if (type - split->parts[i].first <= split->parts[i].last - split->parts[i].first)
            return i;
    return split->others;
}

/* Gives neighbouring pairs to their part. begun has a bit for each that has this event's head. */
static void give_pairs(pfw_buffer *texts, size_t part, pfw_bytes head, pfw_bytes pairs,
                       unsigned *begun)
{
    if (part == NOWHERE)
        return;
    if (!(*begun & 1U << part))
        pfw_buffer_add(&texts[part], head);
    *begun |= 1U << part;
    pfw_buffer_add(&texts[part], pairs);
}

/* This and the next give a bit for each part that got a record. */
static unsigned split_event(const splitting *split, pfw_prv_record *event, pfw_buffer *texts)
{
    pfw_bytes head = {event->line.data, event->line.length - event->pairs.length};
    pfw_bytes run = {event->pairs.data, 0};
    size_t run_part = NOWHERE;
    unsigned begun = 0;
    pfw_prv_pair pair;

    while (pfw_prv_pair_take(event, &pair)) {
        size_t part = part_of_type(split, pair.type);

        if (part != run_part) {
            give_pairs(texts, run_part, head, run, &begun);
            run = (pfw_bytes){pair.text.data, 0};
            run_part = part;
        }
        run.length += pair.text.length;
    }
    give_pairs(texts, run_part, head, run, &begun);

    for (unsigned left = begun; left; left &= left - 1)
        pfw_buffer_add_byte(&texts[__builtin_ctz(left)], '\n');
    return begun;
}

static unsigned split_line(const splitting *split, const pfw_prv_record *record, pfw_buffer *texts)
{
    if (record->kind == PFW_PRV_NOTE) {
        for (size_t i = 0; i < split->part_count; i++)
            pfw_prv_add_line(&texts[i], record->line);
        return 0;
    }

    bool is_useful = split->useful != NOWHERE && record->kind == PFW_PRV_STATE &&
                     record->state == RUNNING && record->end >= record->time + split->least_useful;
    size_t part = is_useful ? split->useful : split->others;

    if (part != NOWHERE)
        pfw_prv_add_line(&texts[part], record->line);
    return 1U << part;
}

static pfw_status split_batch(void *context, pfw_prv_worker *worker, pfw_error *error)
{
    unsigned *filled = worker->own;
    pfw_prv_record record;

    while (pfw_prv_batch_take(&worker->batch, &record)) {
        *filled |= record.kind == PFW_PRV_EVENT ? split_event(context, &record, worker->texts)
                                                : split_line(context, &record, worker->texts);
        if (record.kind == PFW_PRV_BROKEN)
            return pfw_prv_refuse(worker, record.fault, error);
    }
    return PFW_OK;
}

static pfw_status note_filled(void *context, pfw_prv_worker *worker, pfw_error *error)
{
    splitting *split = context;

    (void)error;
    split->filled |= *(const unsigned *)worker->own;
    return PFW_OK;
}

static bool is_part_name(pfw_bytes name)
{
    if (pfw_bytes_starts_with(name, USEFUL_PREFIX)) {
        pfw_bytes rest = pfw_bytes_after(name, strlen(USEFUL_PREFIX));
        size_t digits = strspn(rest.data, "0123456789");

        return digits && pfw_bytes_is(pfw_bytes_after(rest, digits), "us");
    }
    for (size_t i = 0; i < PFW_PRV_PROFILE_COUNT; i++)
        if (pfw_bytes_is(name, PROFILES[i].part))
            return true;
    return pfw_bytes_is(name, OTHERS);
}

/* Whether a file is named as an output of this trace is: NAME.PART.ENDING. */
static bool is_output_name(const splitting *split, const char *file)
{
    pfw_bytes name = pfw_prv_name(split->reader->path);

    if (strncmp(file, name.data, name.length) != 0 || file[name.length] != '.')
        return false;

    const char *part = file + name.length + 1;
    const char *ending = strchrnul(part, '.');
    return is_part_name((pfw_bytes){part, (size_t)(ending - part)}) &&
           (strcmp(ending, ".prv") == 0 || strcmp(ending, ".prv.gz") == 0 ||
            strcmp(ending, ".pcf") == 0 || strcmp(ending, ".row") == 0);
}

static pfw_status remove_earlier_outputs(const splitting *split, pfw_error *error)
{
    DIR *folder = opendir(split->folder.data);
    pfw_status status = PFW_OK;
    pfw_buffer path = {0};

    if (!folder)
        return pfw_fail_errno(error, "%s: cannot list", split->folder.data);
    for (struct dirent *entry; status == PFW_OK && (entry = readdir(folder)) != NULL;) {
        if (!is_output_name(split, entry->d_name))
            continue;
        path.length = 0;
        pfw_buffer_format(&path, "%s/%s", split->folder.data, entry->d_name);
        if (!pfw_buffer_string(&path))
            status = pfw_fail_memory(error);
        else if (entry->d_type != DT_DIR && !pfw_input_set_has(&split->job->inputs, path.data))
            status = pfw_file_set_remove(split->outputs.files, path.data, error);
    }
    closedir(folder);
    pfw_buffer_free(&path);
    return status;
}

static pfw_status write_parts(splitting *split, pfw_error *error)
{
    pfw_prv_pass pass = {split->job,          split->reader,        split->writers,
                         split->part_count,   sizeof split->filled, split,
                         .work = split_batch, .merge = note_filled};

    for (size_t i = 0; i < split->part_count; i++)
        PFW_TRY(pfw_prv_writer_open(&split->writers[i], split->job, &split->outputs, split->reader,
                                    split->parts[i].part, error));
    PFW_TRY(pfw_prv_pass_run(&pass, error));

    for (size_t i = 0; i < split->part_count; i++) {
        if (split->filled & 1U << i)
            PFW_TRY(pfw_prv_writer_finish(&split->writers[i], NULL, error));
        else
            pfw_notice(split->job->options, "%s: %s has no records, and is not written",
                       split->reader->path, split->parts[i].part);
    }
    if (split->job->force)
        PFW_TRY(remove_earlier_outputs(split, error));
    return pfw_file_set_commit(split->outputs.files, error);
}

static pfw_status split_into_folder(splitting *split, const pfw_prv_filters *filters,
                                    pfw_error *error)
{
    pfw_prv_output_stem(&split->folder, split->job, split->reader->path);

    const char *folder = pfw_buffer_string(&split->folder);
    if (!folder)
        return pfw_fail_memory(error);

    bool is_new = pfw_privacy_make_folder(split->outputs.readers, folder) == 0;
    if (!is_new && errno != EEXIST)
        return pfw_fail_errno(error, "%s: cannot create", folder);
    if (!is_new && !split->job->force && !filters->reuses)
        return pfw_fail(error, PFW_BAD_INPUT,
                        "%s: exists; use --force, --reuse or another --suffix", folder);

    choose_parts(split, filters);
    pfw_status status = write_parts(split, error);
    for (size_t i = 0; i < split->part_count; i++)
        pfw_prv_writer_close(&split->writers[i]);
    pfw_file_set_discard(split->outputs.files);
    if (is_new && status != PFW_OK)
        rmdir(folder);
    return status;
}

pfw_status pfw_prv_split(const pfw_prv_job *job, const char *path, const pfw_prv_filters *filters,
                         pfw_error *error)
{
    splitting split = {.job = job};

    PFW_TRY(pfw_prv_job_read(job, path, &split.reader, error));

    pfw_status status = pfw_prv_outputs_open(&split.outputs, &path, 1, error);
    if (status == PFW_OK)
        status = split_into_folder(&split, filters, error);
    pfw_file_set_close(split.outputs.files);
    pfw_buffer_free(&split.folder);
    pfw_prv_reader_close(split.reader);
    return status;
}
