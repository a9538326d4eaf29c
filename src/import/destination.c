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
#include "base/output_file.h"
#include "import/inputs.h"

#define STAGING_FOLDER ".pfw-importing"
/* A line a trace: the hashes of its input's path and of its text, in hexadecimal, then its name. */
#define LEDGER_FILE ".pfw-imported"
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
        if (mkdir(part.text, ACCESSPERMS) == 0)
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

static bool add_entry(pfw_destination *destination, const char *trace, pfw_ledger_entry entry)
{
    uint32_t id = pfw_dictionary_add(&destination->names, pfw_bytes_of(trace));

    if (id != destination->ledger.count)
        return id != PFW_NO_ID;
    entry.trace = destination->names.keys.items[id].data;
    return PFW_PUSH(destination->ledger, entry);
}

static pfw_status read_ledger(pfw_destination *destination, pfw_error *error)
{
    pfw_path path = pfw_path_join(destination->folder, LEDGER_FILE);
    FILE *file = fopen(path.text, "re");
    pfw_ledger_entry entry = {0};
    char trace[NAME_MAX + 1];
    bool has_memory = true;

    if (!file)
        return errno == ENOENT ? PFW_OK : pfw_fail_errno(error, "cannot read %s", path.text);
    while (has_memory && fscanf(file, "%16" SCNx64 " %16" SCNx64 " ./%255[^/\n]",
                                &entry.source_hash, &entry.hash, trace) == 3) {
        if (exists_in(destination->folder, trace))
            has_memory = add_entry(destination, trace, entry);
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

pfw_status pfw_destination_open(pfw_destination *destination, const char *folder, pfw_error *error)
{
    *destination = (pfw_destination){.folder = folder, .existing_length = SIZE_MAX, .lock = -1};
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
    if (mkdir(destination->staging.text, ACCESSPERMS) != 0)
        return pfw_fail_errno(error, "cannot import into %s", folder);
    return read_ledger(destination, error);
}

void pfw_destination_close(pfw_destination *destination)
{
    if (destination->staging.text[0])
        pfw_remove_tree(destination->staging.text);
    unmake_folders(destination);
    if (destination->lock >= 0)
        close(destination->lock);
    free(destination->ledger.items);
    pfw_dictionary_free(&destination->names);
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

static bool add_named_after(pfw_destination *destination, const char *stem, pfw_ledger_entry entry)
{
    char name[NAME_MAX + 1];

    (void)snprintf(name, sizeof name, "%s" TRACE_ENDING, stem);
    for (size_t number = 2; !is_free(destination, name); number++)
        (void)snprintf(name, sizeof name, "%s-%zu" TRACE_ENDING, stem, number);
    return add_entry(destination, name, entry);
}

pfw_status pfw_destination_enter(pfw_destination *destination, size_t number,
                                 const pfw_import_input *input, pfw_import_result *result,
                                 pfw_error *error)
{
    pfw_ledger_entry entry = {.source_hash = pfw_hash(pfw_bytes_of(input->source), 0),
                              .hash = result->tally->hash,
                              .staged_by = input->path,
                              .staged_number = number};
    pfw_ledger_entry *earlier = NULL;

    for (size_t at = 0; at < destination->ledger.count; at++) {
        pfw_ledger_entry *other = &destination->ledger.items[at];

        if (other->staged_by && other->hash == entry.hash) {
            result->same_as = other->staged_by;
        } else if (!other->staged_by &&
                   (other->hash == entry.hash || other->source_hash == entry.source_hash)) {
            other->is_superseded = true;
            earlier = earlier ? earlier : other;
        }
    }
    if (result->same_as)
        return PFW_OK;

    result->replaces = earlier != NULL;
    if (earlier) {
        entry.trace = earlier->trace;
        *earlier = entry;
    } else if (add_named_after(destination, input->stem, entry)) {
        earlier = &destination->ledger.items[destination->ledger.count - 1];
    } else {
        return pfw_fail_memory(error);
    }
    result->trace = earlier->trace;
    return PFW_OK;
}

/* Superseded traces stay listed until they are gone, so that a crash cannot orphan one. */
static pfw_status write_ledger(const pfw_destination *destination, pfw_error *error)
{
    pfw_buffer text = {0};

    for (size_t at = 0; at < destination->ledger.count; at++) {
        const pfw_ledger_entry *entry = &destination->ledger.items[at];

        pfw_buffer_format(&text, "%016" PRIx64 " %016" PRIx64 " ./%s\n", entry->source_hash,
                          entry->hash, entry->trace);
    }

    pfw_status status = pfw_buffer_status(&text, error);
    if (status == PFW_OK)
        status = pfw_output_file_save(pfw_path_join(destination->folder, LEDGER_FILE).text,
                                      pfw_buffer_bytes(&text), error);
    pfw_buffer_free(&text);
    return status;
}

pfw_status pfw_destination_publish(pfw_destination *destination, pfw_error *error)
{
    PFW_TRY(write_ledger(destination, error));
    for (size_t at = 0; at < destination->ledger.count; at++) {
        const pfw_ledger_entry *entry = &destination->ledger.items[at];
        pfw_path target = pfw_path_join(destination->folder, entry->trace);

        if (entry->is_superseded && unlink(target.text) != 0)
            return pfw_fail_errno(error, "cannot remove %s", target.text);
        if (entry->staged_by &&
            rename(pfw_destination_staged(destination, entry->staged_number, "").text,
                   target.text) != 0)
            return pfw_fail_errno(error, "cannot write %s", target.text);
    }
    return PFW_OK;
}
