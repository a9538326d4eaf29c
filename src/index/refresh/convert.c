#include "index/refresh/convert.h"

#include <stdio.h>
#include <unistd.h>

#include "base/endings.h"
#include "base/hash.h"
#include "index/refresh/converter.h"
#include "index/refresh/folder_index.h"
#include "trace/foreign.h"

typedef struct {
    pfw_listing *listing;
    const pfw_run_options *options;
    pfw_conversion_mode mode;
    pfw_dictionary inputs; /* the stamp hashes of those that the run has already */
    pfw_dictionary events; /* the hashes of their events */
    pfw_dictionary paths;  /* by the same ids */

    /* Of the trace folder at hand. */
    const pfw_trace_folder *folder;
    pfw_store store;
    pfw_conversion_request request;
    pfw_conversions answer;
    pfw_path traces; /* the folder of the answer's traces */
} converting;

static bool may_be_foreign(const pfw_listed_file *file)
{
    return !file->failure && !pfw_trace_ending(file->name);
}

/* It may have subfolders that cannot be read. */
static bool is_foreign_folder(const pfw_trace_folder *folder)
{
    for (size_t at = 0; at < folder->files.count; at++) {
        if (!folder->files.items[at].failure || pfw_trace_ending(folder->files.items[at].name))
            return false;
    }
    return folder->is_whole;
}

/* Sets the request's key, and its fingerprint if asked. False if nothing may be foreign. */
static bool describe_request(converting *job, bool takes_stamps)
{
    const pfw_trace_folder *folder = job->folder;
    pfw_conversion_request *request = &job->request;
    pfw_trace_path path;

    request->key = request->fingerprint = 0;
    for (size_t at = 0; at < folder->files.count; at++) {
        const char *name = folder->files.items[at].name;

        if (!may_be_foreign(&folder->files.items[at]))
            continue;
        request->key += pfw_hash(pfw_bytes_of(name), 1);
        if (takes_stamps)
            request->fingerprint += pfw_hash(
                pfw_bytes_of(name), pfw_input_stamp(pfw_trace_path_of(folder, name, &path), NULL));
    }
    if (takes_stamps && is_foreign_folder(folder))
        request->fingerprint = pfw_input_stamp(folder->path, NULL);
    return request->key || is_foreign_folder(folder);
}

static void set_traces(converting *job, const char *converted)
{
    job->traces = pfw_path_join(converted, job->answer.is_alone ? PFW_ALONE_FOLDER : "");
}

static bool has_trace(const pfw_conversion *conversion)
{
    return !conversion->failure && !conversion->is_output && !conversion->is_due;
}

static bool has_all_traces(const converting *job)
{
    for (size_t at = 0; at < job->answer.list.count; at++) {
        const pfw_conversion *one = &job->answer.list.items[at];
        struct stat status;

        if (has_trace(one) &&
            (stat(pfw_converted_path(job->traces.text, one->name).text, &status) != 0 ||
             pfw_converted_stamp(&status) != one->trace_stamp))
            return false;
    }
    return true;
}

static bool load_answer(converting *job, pfw_location location)
{
    pfw_error ignored;

    if (pfw_store_locate(&job->store, location, &ignored) != PFW_OK)
        return false;

    pfw_path converted = pfw_path_join(job->store.paths[location], PFW_CONVERTED_FOLDER);
    if (!pfw_conversions_load(pfw_conversions_path(converted.text, job->request.key).text,
                              &job->answer))
        return false;
    set_traces(job, converted.text);
    if (!job->options->no_refresh &&
        !(describe_request(job, true) && job->answer.fingerprint == job->request.fingerprint))
        return false;
    return has_all_traces(job);
}

static bool find_stored_answer(converting *job)
{
    const pfw_run_options *options = job->options;

    if (options->force || options->no_index || options->share)
        return false;
    return (!options->index_dir && load_answer(job, PFW_LOCATION_BESIDE)) ||
           load_answer(job, PFW_LOCATION_EXTERNAL);
}

/* Looks into the files that may be foreign. PFW_END if none is. */
static pfw_status name_inputs(converting *job, pfw_error *error)
{
    const pfw_trace_folder *folder = job->folder;
    pfw_trace_path path;

    job->request.names.count = 0;
    if (is_foreign_folder(folder))
        return pfw_foreign_is_under(folder->path) ? PFW_OK : PFW_END;
    for (size_t at = 0; at < folder->files.count; at++) {
        const pfw_listed_file *file = &folder->files.items[at];

        pfw_foreign format =
            may_be_foreign(file)
                ? pfw_foreign_detect_file(pfw_trace_path_of(folder, file->name, &path))
                : PFW_FOREIGN_NONE;

        if (format && format != PFW_FOREIGN_CTF && !PFW_PUSH(job->request.names, file->name))
            return pfw_fail_memory(error);
    }
    return job->request.names.count ? PFW_OK : PFW_END;
}

static pfw_status choose_location(converting *job, pfw_location *location, pfw_error *error)
{
    pfw_store *store = &job->store;
    struct stat status;

    *location = PFW_LOCATION_EXTERNAL;
    PFW_TRY(pfw_store_locate(store, PFW_LOCATION_BESIDE, error));
    if (!store->index_dir && pfw_store_can_write_beside(store) &&
        (lstat(store->paths[PFW_LOCATION_BESIDE], &status) != 0 || status.st_uid == geteuid()))
        *location = PFW_LOCATION_BESIDE;
    else if (!store->index_dir && job->options->share)
        return pfw_fail(error, PFW_SYSTEM,
                        "cannot share the index of %s, since it cannot be written there",
                        job->folder->path);
    return pfw_store_locate(store, *location, error);
}

/* Sets the request's mode and location. */
static pfw_status prepare_location(converting *job, pfw_error *error)
{
    pfw_conversion_request *request = &job->request;
    pfw_folder made = {.descriptor = -1};
    pfw_location location;
    bool is_open;

    request->mode = job->options->no_index ? PFW_CONVERT_IN_SCRATCH : job->mode;
    request->location = NULL;
    if (request->mode == PFW_CONVERT_IN_SCRATCH)
        return PFW_OK;

    pfw_status status = choose_location(job, &location, error);
    if (status == PFW_OK && request->mode == PFW_CONVERT_AND_STORE)
        status = pfw_store_make_folder(&job->store, location, &made, error);
    pfw_folder_close(&made);
    if (status == PFW_OK && job->options->share)
        status = pfw_store_share_folder(&job->store, location, &is_open, error);
    if (status == PFW_OK)
        request->location = job->store.paths[location];
    return status;
}

static pfw_status ask(converting *job, pfw_error *error)
{
    const char *converted;
    pfw_status status = pfw_converter_ask(&job->request, job->folder, job->listing, job->options,
                                          &job->answer, &converted, error);

    if (status == PFW_OK)
        set_traces(job, converted);
    else if (job->request.mode == PFW_CONVERT_AND_STORE)
        rmdir(job->request.location);
    return status;
}

/* The error says why nothing could be stored. */
static pfw_status ask_in_scratch(converting *job, pfw_error *error)
{
    pfw_error cause = *error;

    job->request.mode = PFW_CONVERT_IN_SCRATCH;
    job->request.location = NULL;
    PFW_TRY(ask(job, error));
    pfw_notice(job->options, "%s; converted for this answer only", cause.message);
    return PFW_OK;
}

/* PFW_END if nothing is foreign. */
static pfw_status find_answer(converting *job, pfw_error *error)
{
    if (!describe_request(job, false))
        return PFW_END;
    if (find_stored_answer(job))
        return PFW_OK;
    PFW_TRY(name_inputs(job, error));
    describe_request(job, true);

    pfw_status status = prepare_location(job, error);
    if (status == PFW_OK)
        status = ask(job, error);
    if (status != PFW_SYSTEM || job->options->must_store ||
        job->request.mode == PFW_CONVERT_IN_SCRATCH)
        return status;
    return ask_in_scratch(job, error);
}

/* PFW_END if the input is left out. Says why, unless the run has the very same file by another
 * path.
 */
static pfw_status admit_input(converting *job, const pfw_trace_folder *folder,
                              const pfw_conversion *one, pfw_error *error)
{
    uint32_t known = (uint32_t)job->inputs.keys.count;
    pfw_trace_path path;

    pfw_trace_path_of(folder, one->name, &path);
    if (one->is_output) {
        pfw_notice(job->options, "%s is left out: pfw wrote it", path.text);
        return PFW_END;
    }

    uint32_t id = one->stamp_hash
                      ? pfw_dictionary_add(&job->inputs, PFW_BYTES_OF_VALUE(one->stamp_hash))
                      : known;

    if (id != known)
        return id == PFW_NO_ID ? pfw_fail_memory(error) : PFW_END;
    if (!has_trace(one))
        return PFW_OK;

    id = pfw_dictionary_add(&job->events, PFW_BYTES_OF_VALUE(one->events_hash));
    if (id < job->paths.keys.count) {
        pfw_notice(job->options, "%s is left out: it holds the same events as %s", path.text,
                   job->paths.keys.items[id].data);
        return PFW_END;
    }
    if (id == PFW_NO_ID ||
        !pfw_dictionary_append(&job->paths, (pfw_bytes[]){pfw_bytes_of(path.text)}, 1, &id))
        return pfw_fail_memory(error);
    return PFW_OK;
}

/* An input that is due gets no stamp, and so counts as new or changed. */
static pfw_status list_input(converting *job, const pfw_conversion *one, pfw_trace_folder *into,
                             pfw_error *error)
{
    const char *name = pfw_arena_copy(&job->listing->storage, pfw_bytes_of(one->name));
    pfw_listed_file file = {.stamp.inode = one->stamp_hash};
    struct stat status;

    if (!name)
        return pfw_fail_memory(error);
    if (one->failure)
        return pfw_listing_add_failure(job->listing, into, name, one->failure, error);
    if (!one->is_due && stat(pfw_converted_path(into->converted, name).text, &status) == 0)
        file = pfw_listed_file_of(&status, false);
    file.name = name;
    return PFW_PUSH(into->files, file) ? PFW_OK : pfw_fail_memory(error);
}

static int compare_with_name(const void *name, const void *conversion)
{
    return strcmp(name, ((const pfw_conversion *)conversion)->name);
}

static bool is_input(const converting *job, pfw_bytes stem, const char *ending)
{
    pfw_path name;

    (void)snprintf(name.text, sizeof name.text, "%.*s%s", (int)stem.length, stem.data, ending);
    return bsearch(name.text, job->answer.list.items, job->answer.list.count,
                   sizeof(pfw_conversion), compare_with_name);
}

/* A pattern such as app.* names a Paraver trace's labels too. */
static bool is_part_of_input(const converting *job, pfw_bytes name)
{
    pfw_bytes stem = pfw_without_ending(pfw_without_ending(name, ".pcf"), ".row");

    return is_input(job, name, "") ||
           (stem.length < name.length &&
            (is_input(job, stem, ".prv") || is_input(job, stem, ".prv.gz")));
}

/* Takes the inputs out of the trace folder with this number, and into one of their own. */
static pfw_status list_answer(converting *job, size_t number, pfw_error *error)
{
    pfw_trace_folder *folder = &job->listing->folders.items[number];
    pfw_trace_folder made = {
        .path = folder->path,
        .prefix = folder->prefix,
        .is_whole = is_foreign_folder(folder),
        .converted = pfw_arena_copy(&job->listing->storage, pfw_bytes_of(job->traces.text))};
    pfw_status status = made.converted ? PFW_OK : pfw_fail_memory(error);
    size_t kept = 0;

    for (size_t at = 0; at < folder->files.count; at++) {
        if (!is_part_of_input(job, pfw_bytes_of(folder->files.items[at].name)))
            folder->files.items[kept++] = folder->files.items[at];
    }
    folder->files.count = kept;
    if (is_foreign_folder(folder) && !made.is_whole)
        return status; /* its search will come to them */

    for (size_t at = 0; at < job->answer.list.count && status == PFW_OK; at++) {
        const pfw_conversion *one = &job->answer.list.items[at];

        status = admit_input(job, &made, one, error);
        if (status == PFW_OK)
            status = list_input(job, one, &made, error);
        else if (status == PFW_END)
            status = PFW_OK;
    }
    if (kept == 0) {
        free(folder->files.items);
        *folder = made;
    } else if (!PFW_PUSH(job->listing->folders, made)) {
        free(made.files.items);
        return pfw_fail_memory(error);
    }
    return status;
}

/* Whoever names the files of a CTF trace means all of it. */
static void widen_to_ctf(pfw_trace_folder *folder)
{
    for (size_t at = 0; at < folder->files.count; at++) {
        if (strcmp(folder->files.items[at].name, PFW_CTF_METADATA) == 0 &&
            pfw_is_ctf_folder(folder->path)) {
            folder->files.count = 0;
            folder->is_whole = true;
        }
    }
}

static pfw_status convert_folder(converting *job, size_t number, bool *has_converted,
                                 pfw_error *error)
{
    widen_to_ctf(&job->listing->folders.items[number]);
    job->folder = &job->listing->folders.items[number];
    job->store = pfw_store_of(job->folder->path, job->options->index_dir);
    job->request.trace_folder = job->folder->path;

    pfw_status status = find_answer(job, error);
    if (status == PFW_OK) {
        *has_converted = true;
        status = list_answer(job, number, error);
    }
    pfw_store_close(&job->store);
    return status;
}

pfw_status pfw_listing_convert(pfw_listing *listing, const pfw_run_options *options,
                               pfw_conversion_mode mode, bool *has_converted, pfw_error *error)
{
    converting job = {listing, options, mode,
                      .request = {.threads = options->threads, .force = options->force}};
    size_t count = listing->folders.count;
    pfw_status status = PFW_OK;

    for (size_t at = 0; at < count && (status == PFW_OK || status == PFW_END); at++) {
        bool had_files = !is_foreign_folder(&listing->folders.items[at]);

        status = convert_folder(&job, at, has_converted, error);
        if (status == PFW_OK && had_files && !listing->folders.items[at].converted &&
            is_foreign_folder(&listing->folders.items[at]))
            status = convert_folder(&job, at, has_converted, error);
    }
    pfw_conversions_free(&job.answer);
    pfw_dictionary_free(&job.inputs);
    pfw_dictionary_free(&job.events);
    pfw_dictionary_free(&job.paths);
    free((void *)job.request.names.items);
    return status == PFW_END ? PFW_OK : status;
}
