#include "import/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/notice.h"
#include "write/file_set.h"

#define STAGING_FOLDER ".pfw-importing"
/* A line a trace: the hashes of its entry in hexadecimal, then its name. */
#define MANIFEST_FILE ".pfw-imported"
#define TRACE_ENDING ".pfw.gz"

static bool exists_in(const char *folder, const char *name)
{
    struct stat status;

    return lstat(pfw_path_join(folder, name).text, &status) == 0;
}

static pfw_status make_folders(pfw_destination *destination, pfw_error *error)
{
    const char *folder = destination->folder;
    size_t length = strlen(folder);
    pfw_path part = pfw_path_join(folder, "");

    for (size_t end = 1; end <= length && end < PATH_MAX; end++) {
        if (part.text[end] != '/')
            continue;
        part.text[end] = '\0';
        if (pfw_privacy_make_folder(destination->readers, part.text) == 0)
            destination->existing_length = PFW_MIN(destination->existing_length, end - 1);
        else if (errno != EEXIST && access(part.text, F_OK) != 0)
            return pfw_fail_errno(error, "cannot make the folder %s", folder);
        part.text[end] = '/';
    }
    return PFW_OK;
}

static void unmake_folders(const pfw_destination *destination)
{
    pfw_path part = pfw_path_join(destination->folder, "");

    for (size_t end = strlen(part.text); end-- > 0 && end > destination->existing_length;) {
        if (part.text[end] == '/') {
            part.text[end] = '\0';
            rmdir(part.text);
        }
    }
}

static bool add_entry(pfw_destination *destination, const char *trace, pfw_import_entry entry)
{
    uint32_t id = pfw_dictionary_add(&destination->names, pfw_bytes_of(trace));

    if (id == PFW_NO_ID)
        return false;
    entry.trace = destination->names.keys.items[id].data;
    return PFW_PUSH(destination->manifest, entry);
}

static bool add_link(pfw_destination *destination, uint64_t hash)
{
    uint32_t *last = pfw_number_map_add(&destination->last_links, PFW_BYTES_OF_VALUE(hash), 0);

    if (!last || !PFW_PUSH(destination->previous_links, *last))
        return false;
    *last = (uint32_t)destination->previous_links.count;
    return true;
}

static bool add_stored_entry(pfw_destination *destination, const char *trace,
                             pfw_import_entry entry)
{
    if (pfw_dictionary_find(&destination->names, pfw_bytes_of(trace)) != PFW_NO_ID)
        return true;
    if (!entry.file_hash)
        destination->release_0_1_count = destination->manifest.count + 1;
    return add_entry(destination, trace, entry) && add_link(destination, entry.hash) &&
           add_link(destination, entry.source_hash);
}

static bool read_entry(FILE *file, pfw_import_entry *entry, char trace[NAME_MAX + 1])
{
    *entry = (pfw_import_entry){0};
    if (fscanf(file, "%16" SCNx64 " %16" SCNx64, &entry->source_hash, &entry->hash) != 2)
        return false;
    /* Where these two are absent, nothing is read. */
    if (fscanf(file, "%16" SCNx64 " %16" SCNx64, &entry->file_hash, &entry->replaced_hash) == 1)
        return false;
    return fscanf(file, " ./%255[^/\n]", trace) == 1;
}

static pfw_status read_manifest(pfw_destination *destination, pfw_error *error)
{
    pfw_path path = pfw_path_join(destination->folder, MANIFEST_FILE);
    FILE *file = fopen(path.text, "re");
    pfw_import_entry entry = {0};
    char trace[NAME_MAX + 1];
    bool has_memory = true;

    if (!file)
        return errno == ENOENT ? PFW_OK : pfw_fail_errno(error, "cannot read %s", path.text);
    while (has_memory && read_entry(file, &entry, trace)) {
        if (exists_in(destination->folder, trace))
            has_memory = add_stored_entry(destination, trace, entry);
    }

    bool is_whole = feof(file);
    (void)fclose(file);
    if (!has_memory)
        return pfw_fail_memory(error);
    return is_whole ? PFW_OK
                    : pfw_fail(error, PFW_BAD_INPUT,
                               "%s: is damaged, so what was imported before "
                               "cannot be told; import into a new folder",
                               path.text);
}

pfw_status pfw_destination_open(pfw_destination *destination, const pfw_import_options *options,
                                const pfw_import_inputs *inputs, pfw_error *error)
{
    const char *folder = options->folder;

    *destination = (pfw_destination){.folder = folder,
                                     .options = options,
                                     .inputs = inputs,
                                     .readers = pfw_import_inputs_readers(inputs),
                                     .existing_length = SIZE_MAX,
                                     .lock = -1};
    if (pfw_is_ctf_folder(folder))
        return pfw_fail(error, PFW_USAGE,
                        "-o %s: a CTF trace would be spoiled by other files in "
                        "its folder; choose another",
                        folder);
    PFW_TRY(make_folders(destination, error));

    destination->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (destination->lock < 0)
        return pfw_fail_errno(error, "cannot import into %s", folder);
    /* Some network file systems have no locks, and imports must work there too. */
    if (flock(destination->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return pfw_fail(error, PFW_SYSTEM, "another import into %s is under way", folder);

    destination->staging = pfw_path_join(folder, STAGING_FOLDER);
    pfw_remove_tree(destination->staging.text);
    if (mkdir(destination->staging.text, S_IRWXU) != 0)
        return pfw_fail_errno(error, "cannot import into %s", folder);
    return read_manifest(destination, error);
}

void pfw_destination_close(pfw_destination *destination)
{
    if (destination->staging.text[0])
        pfw_remove_tree(destination->staging.text);
    unmake_folders(destination);
    if (destination->lock >= 0)
        close(destination->lock);
    free(destination->manifest.items);
    free(destination->previous_links.items);
    pfw_dictionary_free(&destination->names);
    pfw_number_map_free(&destination->name_counts);
    pfw_number_map_free(&destination->staged);
    pfw_number_map_free(&destination->last_links);
}

pfw_path pfw_destination_staged(const pfw_destination *destination, size_t number,
                                const char *ending)
{
    char name[NAME_MAX + 1];

    (void)snprintf(name, sizeof name, "%zu%s", number, ending);
    return pfw_path_join(destination->staging.text, name);
}

/* Whether a trace could have this name: x.pfw would hide an x.pfw.gz. */
static bool is_free(const pfw_destination *destination, char *name)
{
    if (pfw_dictionary_find(&destination->names, pfw_bytes_of(name)) != PFW_NO_ID ||
        exists_in(destination->folder, name))
        return false;

    char *dot = strrchr(name, '.');
    *dot = '\0';
    bool has_twin = exists_in(destination->folder, name);
    *dot = '.';
    return !has_twin;
}

static bool add_named_after(pfw_destination *destination, const char *stem, pfw_import_entry entry)
{
    uint32_t *count = pfw_number_map_add(&destination->name_counts, pfw_bytes_of(stem), 0);
    char name[NAME_MAX + 1];

    if (!count)
        return false;
    (void)snprintf(name, sizeof name, "%s" TRACE_ENDING, stem);
    while (!is_free(destination, name))
        (void)snprintf(name, sizeof name, "%s-%" PRIu32 TRACE_ENDING, stem, 2 + (*count)++);
    return add_entry(destination, name, entry);
}

/* Whether the entry's file is still the trace that an import wrote. If not, it is forgotten. */
static bool may_replace(const pfw_destination *destination, pfw_import_entry *entry)
{
    pfw_path path = pfw_path_join(destination->folder, entry->trace);
    uint64_t found = pfw_file_hash(path.text);
    bool is_intact = entry->file_hash
                         ? found && (found == entry->file_hash || found == entry->replaced_hash)
                         : pfw_begins_with_written_metadata(path.text);
    struct stat status;

    entry->replaced_hash = found;
    entry->is_changed = !(is_intact || destination->options->force) ||
                        pfw_input_set_has(&destination->inputs->files, path.text) ||
                        (lstat(path.text, &status) == 0 && S_ISDIR(status.st_mode));
    return !entry->is_changed;
}

/* Release 0.1.0 converted some inputs to other lines, so its hash does not show that an input which
 * has moved since is the same. The events of the traces that are named after it do. */
static pfw_import_entry *find_old_import(const pfw_destination *destination,
                                         const pfw_import_input *input, const char *staged)
{
    const char *namesake = NULL;
    uint64_t own_hash = 0;

    for (size_t at = 0; at < destination->release_0_1_count; at++) {
        pfw_import_entry *old = &destination->manifest.items[at];
        pfw_bytes name = pfw_bytes_of(old->trace);

        if (old->file_hash || old->staged_by || old->is_changed || old->is_superseded ||
            !pfw_bytes_starts_with(name, input->stem))
            continue;
        if (!own_hash)
            own_hash = pfw_hash_of_starts(staged);
        if (!old->starts_hash)
            old->starts_hash =
                pfw_hash_of_starts(pfw_path_join(destination->folder, old->trace).text);
        if (own_hash && own_hash == old->starts_hash && may_replace(destination, old))
            return old;
        if (pfw_bytes_is(pfw_bytes_after(name, strlen(input->stem)), TRACE_ENDING))
            namesake = old->trace;
    }
    if (namesake)
        pfw_notice(destination->options->run,
                   "warning: %s stays, since it has other events than %s. If pfw 0.1.0 made it "
                   "of that input, remove it",
                   pfw_path_join(destination->folder, namesake).text, input->path);
    return NULL;
}

/* Marks the stored entries that have this hash or source hash, and keeps the first of all that are
 * marked in *earlier. False if memory is short. */
static bool supersede(pfw_destination *destination, uint64_t hash, pfw_import_entry **earlier)
{
    const uint32_t *last =
        pfw_number_map_add(&destination->last_links, PFW_BYTES_OF_VALUE(hash), 0);

    if (!last)
        return false;
    for (size_t link = *last; link; link = destination->previous_links.items[link - 1]) {
        pfw_import_entry *other = &destination->manifest.items[(link - 1) / 2];

        if (other->staged_by || other->is_changed ||
            !(other->is_superseded || may_replace(destination, other)))
            continue;
        other->is_superseded = true;
        if (!*earlier || other < *earlier)
            *earlier = other;
    }
    return true;
}

pfw_status pfw_destination_enter(pfw_destination *destination, size_t number,
                                 const pfw_import_input *input, pfw_import_result *result,
                                 pfw_error *error)
{
    pfw_path staged = pfw_destination_staged(destination, number, "");
    pfw_import_entry entry = {.source_hash = pfw_hash(pfw_bytes_of(input->source), 0),
                              .hash = result->stats->hash,
                              .file_hash = pfw_file_hash(staged.text),
                              .staged_by = input->path,
                              .staged_number = number};
    pfw_import_entry *earlier = NULL;
    uint32_t *place = pfw_number_map_add(&destination->staged, PFW_BYTES_OF_VALUE(entry.hash), 0);

    if (!place || !supersede(destination, entry.hash, &earlier) ||
        !supersede(destination, entry.source_hash, &earlier))
        return pfw_fail_memory(error);
    if (*place) {
        result->same_as = destination->manifest.items[*place - 1].staged_by;
        return PFW_OK;
    }

    if (!earlier)
        earlier = find_old_import(destination, input, staged.text);
    result->replaces = earlier != NULL;
    if (earlier) {
        entry.trace = earlier->trace;
        entry.replaced_hash = earlier->replaced_hash;
        *earlier = entry;
    } else if (add_named_after(destination, input->stem, entry)) {
        earlier = &destination->manifest.items[destination->manifest.count - 1];
    } else {
        return pfw_fail_memory(error);
    }
    *place = (uint32_t)(earlier - destination->manifest.items) + 1;
    result->trace = earlier->trace;
    return PFW_OK;
}

static void describe_manifest(const pfw_destination *destination, pfw_buffer *text)
{
    for (size_t at = 0; at < destination->manifest.count; at++) {
        const pfw_import_entry *entry = &destination->manifest.items[at];

        if (!entry->is_changed && !entry->is_superseded)
            pfw_buffer_format(text,
                              "%016" PRIx64 " %016" PRIx64 " %016" PRIx64 " %016" PRIx64 " ./%s\n",
                              entry->source_hash, entry->hash, entry->file_hash,
                              entry->replaced_hash, entry->trace);
    }
}

static pfw_status add_manifest(const pfw_destination *destination, pfw_file_set *files,
                               pfw_error *error)
{
    pfw_path path = pfw_path_join(destination->folder, MANIFEST_FILE);
    pfw_output_file *file = NULL;
    pfw_buffer text = {0};

    describe_manifest(destination, &text);

    pfw_status status = pfw_buffer_status(&text, error);
    if (status == PFW_OK)
        status = pfw_privacy_open_file(destination->readers, path.text, &file, error);
    if (status == PFW_OK)
        status = pfw_output_file_write(file, pfw_buffer_bytes(&text), error);
    if (status == PFW_OK)
        status = pfw_file_set_add(files, file, NULL, error);
    pfw_output_file_close(file);
    pfw_buffer_free(&text);
    return status;
}

/* It is named after the inputs, so that only the same import takes it away. */
static pfw_status add_sentinel(const pfw_destination *destination, pfw_file_set *files,
                               pfw_error *error)
{
    const pfw_import_inputs *inputs = destination->inputs;
    char name[NAME_MAX + 1];
    uint64_t hash = 0;

    for (size_t at = 0; at < inputs->list.count; at++)
        hash ^= pfw_hash(pfw_bytes_of(inputs->list.items[at].source), 0);
    (void)snprintf(name, sizeof name, "unfinished-import-%016" PRIx64 ".pfw", hash);
    return pfw_file_set_sentinel(files, pfw_path_join(destination->folder, name).text, "", error);
}

static pfw_status publish(const pfw_destination *destination, pfw_file_set *files, pfw_error *error)
{
    PFW_TRY(add_sentinel(destination, files, error));
    /* The manifest comes after the removals and before the new traces, so a kill orphans none. */
    PFW_TRY(add_manifest(destination, files, error));
    for (size_t at = 0; at < destination->manifest.count; at++) {
        const pfw_import_entry *entry = &destination->manifest.items[at];
        pfw_path target = pfw_path_join(destination->folder, entry->trace);
        pfw_path staged = pfw_destination_staged(destination, entry->staged_number, "");

        if (entry->is_superseded)
            PFW_TRY(pfw_file_set_remove(files, target.text, error));
        if (entry->staged_by)
            PFW_TRY(pfw_file_set_move(files, staged.text, target.text, error));
    }
    return pfw_file_set_commit(files, error);
}

pfw_status pfw_destination_publish(pfw_destination *destination, pfw_error *error)
{
    pfw_file_set *files;

    PFW_TRY(pfw_file_set_open(&files, error));

    pfw_status status = publish(destination, files, error);
    pfw_file_set_close(files);
    return status;
}
