#include "import/refresh.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/endings.h"
#include "base/hash.h"
#include "import/inputs.h"

enum {
    LOCK_RETRY_US = 20000,
    FOLDER_MODE = 0755, /* the location's folder and each file's own mode keep others out */
};

typedef struct {
    const pfw_conversion_request *request;
    const pfw_import_options *options;
    const char *converted;
    pfw_path alone;
    pfw_path staging;
    pfw_import_inputs inputs;
    size_t used_count; /* the inputs that are not left out */
    bool is_final;     /* the same stamps will give the same answer */
    pfw_arena *storage;
    pfw_conversions *answer; /* its list is in the order of the inputs */
} refresh;

static int compare_inputs(const void *a, const void *b)
{
    return strcmp(((const pfw_import_input *)a)->path, ((const pfw_import_input *)b)->path);
}

static pfw_status find_inputs(refresh *job, pfw_error *error)
{
    const pfw_conversion_request *request = job->request;

    job->inputs.passes_unreadable = true;
    job->inputs.keeps_repeats = request->names.count > 0;
    if (request->names.count == 0)
        PFW_TRY(pfw_import_inputs_add(&job->inputs, ".", error));
    for (size_t at = 0; at < request->names.count; at++)
        PFW_TRY(pfw_import_inputs_add(&job->inputs, request->names.items[at], error));

    for (size_t at = 0; at < job->inputs.list.count; at++) {
        pfw_import_input *input = &job->inputs.list.items[at];
        pfw_path copy = pfw_path_join(input->source, "");

        if (pfw_bytes_starts_with(pfw_bytes_of(input->path), "./"))
            input->path += strlen("./");
        /* The location may be open to people whom a folder above the input keeps out. */
        pfw_readers_narrow_to_path(&input->readers, dirname(copy.text));
    }
    qsort(job->inputs.list.items, job->inputs.list.count, sizeof(pfw_import_input), compare_inputs);
    return PFW_OK;
}

/* Beside other inputs, what pfw wrote is most likely a cut of them, and would double events. */
static pfw_status list_inputs(refresh *job, pfw_error *error)
{
    size_t count = job->inputs.list.count;

    if (!PFW_EXTEND(job->answer->list, count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < count; at++) {
        pfw_conversion *one = &job->answer->list.items[at];

        one->name = pfw_arena_copy(job->storage, pfw_bytes_of(job->inputs.list.items[at].path));
        if (!one->name)
            return pfw_fail_memory(error);
        one->is_output = job->request->names.count == 0 && pfw_is_own_output(one->name);
        job->used_count += !one->is_output;
    }
    for (size_t at = 0; at < count && job->used_count == 0; at++)
        job->answer->list.items[at].is_output = false;
    job->used_count = job->used_count ? job->used_count : count;
    return PFW_OK;
}

static uint64_t content_of(const pfw_import_input *input)
{
    uint64_t hash = pfw_input_content(input->source);

    for (size_t at = 1; at < input->folders.count; at++)
        hash += pfw_input_content(input->folders.items[at]);
    return hash | 1;
}

static uint64_t stamp_of(const pfw_import_input *input, bool *is_settled)
{
    uint64_t hash = pfw_input_stamp(input->path, is_settled);

    for (size_t at = 1; at < input->folders.count; at++)
        hash += pfw_input_stamp(input->folders.items[at], is_settled);
    return pfw_hash_integer(input->readers.scope, hash);
}

static uint64_t trace_stamp_of(const char *folder, const char *name)
{
    struct stat status;

    return stat(pfw_converted_path(folder, name).text, &status) == 0 ? pfw_converted_stamp(&status)
                                                                     : 0;
}

static bool load_own(const char *folder, const char *name, pfw_conversions *record)
{
    return pfw_conversions_load(pfw_conversions_path(folder, pfw_conversion_key(name)).text,
                                record) &&
           record->list.count == 1;
}

/* Takes the input's record in a folder, if it is up to date. */
static bool reuse_record(refresh *job, const pfw_import_input *input, const char *folder,
                         pfw_conversion *one)
{
    pfw_conversions record = {0};
    const pfw_conversion *known = load_own(folder, one->name, &record) ? record.list.items : NULL;
    bool suits =
        known && known->stamp_hash == one->stamp_hash &&
        (known->failure || (known->trace_stamp == trace_stamp_of(folder, one->name) &&
                            (known->names_host || record.is_alone == (job->used_count == 1)))) &&
        (!known->content_hash || known->content_hash == content_of(input));

    if (suits) {
        const char *name = one->name;

        *one = *known;
        one->name = name;
        if (known->failure)
            suits = (one->failure = pfw_arena_copy(job->storage, pfw_bytes_of(known->failure)));
        job->answer->is_alone = record.is_alone;
    }
    pfw_conversions_free(&record);
    return suits;
}

/* Marks the inputs that are due, and gives their size. */
static uint64_t find_due(refresh *job)
{
    uint64_t bytes = 0;

    for (size_t at = 0; at < job->inputs.list.count; at++) {
        const pfw_import_input *input = &job->inputs.list.items[at];
        pfw_conversion *one = &job->answer->list.items[at];
        bool is_settled = true;

        if (one->is_output)
            continue;
        one->stamp_hash = stamp_of(input, &is_settled);
        job->is_final &= is_settled;
        if (!job->request->force &&
            (reuse_record(job, input, job->converted, one) ||
             (job->used_count == 1 && reuse_record(job, input, job->alone.text, one))))
            continue;

        one->is_due = true;
        if (!is_settled && job->request->mode == PFW_CONVERT_AND_STORE)
            one->content_hash = content_of(input);
        if (job->used_count == 1 && trace_stamp_of(job->alone.text, one->name))
            job->answer->is_alone = true;
        bytes += input->bytes;
    }
    return bytes;
}

static pfw_status save(const pfw_conversions *record, pfw_readers readers, const char *path,
                       pfw_error *error)
{
    pfw_buffer bytes = {0};
    pfw_output_file *file = NULL;

    pfw_conversions_put(&bytes, record);
    unlink(path); /* or it would keep the permissions of the last */

    pfw_status status = pfw_buffer_status(&bytes, error);
    if (status == PFW_OK)
        status = pfw_privacy_open_file(readers, path, &file, error);
    if (status == PFW_OK)
        status = pfw_output_file_write(file, pfw_buffer_bytes(&bytes), error);
    if (status == PFW_OK)
        status = pfw_output_file_commit(file, error);
    pfw_output_file_close(file);
    pfw_buffer_free(&bytes);
    return status;
}

/* A message starts with the input's name, which the run puts before it again. */
static const char *cause_of(pfw_arena *storage, const char *name, pfw_error *error)
{
    size_t length = strlen(name);
    const char *rest = strncmp(error->message, name, length) == 0 ? error->message + length : "";

    if (rest[0] == '/')
        pfw_error_format(error, "%s", rest + 1);
    else if (rest[0] == ':')
        pfw_error_format(error, "%s%s", rest[1] == ' ' ? "" : "line ", rest + 1 + (rest[1] == ' '));
    for (char *end = strchr(error->message, '\n'); end; end = strchr(end, '\n'))
        *end = ':';
    return pfw_arena_copy(storage, pfw_bytes_of(error->message));
}

/* Nothing reads a trace that is out of date, but more people may be able to than its input now. */
static void remove_if_stale(const char *folder, const pfw_conversion *one)
{
    pfw_conversions record = {0};

    if (load_own(folder, one->name, &record) &&
        record.list.items[0].stamp_hash != one->stamp_hash) {
        pfw_conversion_remove(folder, one->name);
        pfw_remove_tree(pfw_path_join(folder, PFW_INDEX_FOLDER).text);
    }
    pfw_conversions_free(&record);
}

static pfw_status publish(refresh *job, const pfw_import_job *done, pfw_conversion *one,
                          pfw_error *error)
{
    bool is_alone = !one->failure && !one->names_host && job->used_count == 1;
    const char *folder = is_alone ? job->alone.text : job->converted;

    job->answer->is_alone = is_alone;
    remove_if_stale(is_alone ? job->converted : job->alone.text, one);
    if (is_alone)
        mkdir(folder, FOLDER_MODE);
    if (one->failure)
        pfw_conversion_remove(folder, one->name);
    else if (rename(done->output, pfw_converted_path(folder, one->name).text) != 0)
        return pfw_fail_errno(error, "cannot write in %s", folder);
    one->trace_stamp = trace_stamp_of(folder, one->name);
    return save(&(pfw_conversions){.is_alone = is_alone, .list = {one, 1, 1}}, done->input->readers,
                pfw_conversions_path(folder, pfw_conversion_key(one->name)).text, error);
}

static pfw_status convert(refresh *job, const pfw_import_job *next, pfw_conversion *one,
                          pfw_error *error)
{
    const pfw_import_options *options = job->options;
    pfw_import_stats stats = {0};
    pfw_status status = pfw_import_convert(next, &stats, error);

    one->is_due = false;
    one->events_hash = stats.hash;
    one->names_host = stats.names_host;
    if (status == PFW_SYSTEM && strstr(error->message, job->staging.text))
        return status; /* as on a full disk, which is no fault of this input */
    if (status == PFW_OK)
        options->report(options->run->context,
                        &(pfw_import_result){.path = one->name, .stats = &stats});
    else if (status != PFW_BAD_INPUT && status != PFW_SYSTEM)
        return status;
    else if (!(one->failure = cause_of(job->storage, one->name, error)))
        return pfw_fail_memory(error);

    /* A missing library, say, may be put right while the input stays as it is. */
    job->is_final &= status != PFW_SYSTEM;
    return status == PFW_SYSTEM ? PFW_OK : publish(job, next, one, error);
}

static pfw_status convert_due(refresh *job, uint64_t total_bytes, pfw_error *error)
{
    pfw_path output = pfw_path_join(job->staging.text, "trace");
    pfw_path scratch = pfw_path_join(job->staging.text, "scratch");
    pfw_import_job next = {.options = job->options,
                           .output = output.text,
                           .scratch = scratch.text,
                           .total_bytes = total_bytes,
                           .has_other_inputs = job->used_count > 1};

    for (size_t at = 0; at < job->inputs.list.count; at++) {
        if (!job->answer->list.items[at].is_due)
            continue;
        next.input = &job->inputs.list.items[at];
        PFW_TRY(convert(job, &next, &job->answer->list.items[at], error));
        pfw_remove_tree(output.text);
        next.bytes_before += next.input->bytes;
    }
    job->answer->fingerprint = job->is_final ? job->request->fingerprint : 0;
    return save(job->answer, pfw_import_inputs_readers(&job->inputs),
                pfw_conversions_path(job->converted, job->request->key).text, error);
}

static void remove_if_gone(const char *folder, const char *path)
{
    pfw_conversions record = {0};
    struct stat status;

    if (!pfw_conversions_load(path, &record))
        record.list.count = 0;
    for (size_t at = 0; at < record.list.count; at++) {
        if (stat(record.list.items[at].name, &status) != 0 && errno == ENOENT) {
            pfw_conversion_remove(folder, record.list.items[at].name);
            unlink(path);
        }
    }
    pfw_conversions_free(&record);
}

/* Removes what was kept for inputs that are gone, and what a killed conversion left. */
static void remove_leftovers(const char *folder, bool is_locked)
{
    DIR *entries = opendir(folder);

    if (!entries)
        return;
    for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries)) {
        pfw_path path = pfw_path_join(folder, entry->d_name);

        if (pfw_has_ending(pfw_bytes_of(entry->d_name), PFW_RECORD_ENDING))
            remove_if_gone(folder, path.text);
        else if (is_locked &&
                 pfw_bytes_starts_with(pfw_bytes_of(entry->d_name), PFW_STAGING_PREFIX))
            pfw_remove_tree(path.text);
    }
    closedir(entries);
}

/* Waits for other conversions, whose work may be what this one needs. A file system may have no
 * locks; both then convert, and the later one's traces stay. */
static pfw_status lock_folder(const refresh *job, int *lock, bool *is_locked, pfw_error *error)
{
    pfw_path location = pfw_path_join(job->converted, "");
    const char *parent = dirname(location.text);

    for (;; usleep(LOCK_RETRY_US)) {
        PFW_TRY(pfw_check_cancelled(job->options->run, error));

        /* One that was interrupted may have taken both folders away. */
        mkdir(parent, S_IRWXU);
        mkdir(job->converted, FOLDER_MODE);
        *lock = open(job->converted, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (*lock < 0)
            return pfw_fail_errno(error, "cannot make %s", job->converted);
        *is_locked = flock(*lock, LOCK_EX | LOCK_NB) == 0;
        if (*is_locked ? access(job->converted, F_OK) == 0 : errno != EWOULDBLOCK)
            return PFW_OK;
        close(*lock);
    }
}

static pfw_status update(refresh *job, pfw_error *error)
{
    bool is_locked;
    int lock;

    PFW_TRY(lock_folder(job, &lock, &is_locked, error));
    remove_leftovers(job->converted, is_locked);
    remove_leftovers(job->alone.text, false);
    job->staging = pfw_path_join(job->converted, PFW_STAGING_PREFIX "XXXXXX");

    pfw_status status = mkdtemp(job->staging.text)
                            ? convert_due(job, find_due(job), error)
                            : pfw_fail_errno(error, "cannot write in %s", job->converted);

    pfw_remove_tree(job->staging.text);
    if (status != PFW_OK && rmdir(job->converted) == 0)
        rmdir(dirname(pfw_path_join(job->converted, "").text));
    close(lock);
    return status;
}

pfw_status pfw_import_refresh(const pfw_conversion_request *request, const char *converted,
                              const pfw_import_options *options, pfw_arena *storage,
                              pfw_conversions *answer, pfw_error *error)
{
    refresh job = {request,          options,
                   converted,        pfw_path_join(converted, PFW_ALONE_FOLDER),
                   .is_final = true, .storage = storage,
                   .answer = answer};

    if (chdir(request->trace_folder) != 0)
        return pfw_fail_errno(error, "cannot enter the folder");

    pfw_status status = find_inputs(&job, error);
    if (status == PFW_OK)
        status = list_inputs(&job, error);
    if (status == PFW_OK && request->mode == PFW_CONVERT_NOTHING)
        find_due(&job);
    else if (status == PFW_OK)
        status = update(&job, error);
    pfw_import_inputs_free(&job.inputs);
    return status;
}
