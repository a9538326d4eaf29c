/* No event counts twice: of the paths to one file only one is read, and so is only one of x.pfw
 * and the x.pfw.gz beside it. */
#include <errno.h>

#include "base/buffer.h"
#include "trace/listing_parts.h"

#define TWINS_DIFFER                                                                               \
    "is left out: neither it nor the .pfw beside it holds all of the other's lines; remove or "    \
    "rename one"

enum {
    PLAIN_ENDING = sizeof ".pfw" - 1,
    GZIP_ENDING = sizeof ".pfw.gz" - 1,
};

/* What holds for every path to one file. */
typedef struct {
    const pfw_trace_folder *owner; /* the last trace folder to list it */
    bool is_twin;
    bool is_left_out;
    uint64_t twin_key;
} known_file;

typedef struct {
    pfw_buffer key;
    pfw_dictionary plain_stems; /* a folder's identity, then a name without its ending */
    PFW_ARRAY(pfw_twin) plains; /* by stem */
    PFW_ARRAY(pfw_twins) pairs;
    pfw_dictionary identities;
    PFW_ARRAY(known_file) files; /* by identity */
} repeats;

typedef bool file_step(repeats *state, const pfw_trace_folder *folder, pfw_listed_file *file);

/* Takes each readable file. A step returns false if memory is short. */
static bool for_each_file(repeats *state, pfw_listing *listing, file_step *step)
{
    for (size_t number = 0; number < listing->folders.count; number++) {
        pfw_trace_folder *folder = &listing->folders.items[number];

        /* Links go last, so that a file is known by its real name. */
        for (int links = 0; links < 2; links++) {
            for (size_t at = 0; at < folder->files.count; at++) {
                pfw_listed_file *file = &folder->files.items[at];

                if (!file->failure && file->is_link == links && !step(state, folder, file))
                    return false;
            }
        }
    }
    return !state->key.failed;
}

static pfw_bytes stem_key(repeats *state, const pfw_listed_file *file, size_t ending)
{
    const char *slash = strrchr(file->name, '/');
    const char *name = slash ? slash + 1 : file->name;

    state->key.length = 0;
    pfw_buffer_add(&state->key, PFW_BYTES_OF_VALUE(file->beside));
    pfw_buffer_add(&state->key, (pfw_bytes){name, strlen(name) - ending});
    return pfw_buffer_bytes(&state->key);
}

static bool note_plain(repeats *state, const pfw_trace_folder *folder, pfw_listed_file *file)
{
    if (pfw_trace_ending(file->name) != PLAIN_ENDING)
        return true;

    uint32_t id = pfw_dictionary_add(&state->plain_stems, stem_key(state, file, PLAIN_ENDING));
    if (id != state->plains.count)
        return id != PFW_NO_ID;
    return PFW_PUSH(state->plains, (pfw_twin){folder, file});
}

/* Valid until the next call. NULL if the file is new and memory is short. */
static known_file *look_up(repeats *state, const pfw_listed_file *file)
{
    pfw_identity identity = {file->device, file->stamp.inode};
    uint32_t id = pfw_dictionary_add(&state->identities, PFW_BYTES_OF_VALUE(identity));

    if (id == PFW_NO_ID || (id == state->files.count && !PFW_PUSH(state->files, (known_file){0})))
        return NULL;
    return &state->files.items[id];
}

static bool note_twin(repeats *state, const pfw_trace_folder *folder, pfw_listed_file *file)
{
    if (state->plains.count == 0 || pfw_trace_ending(file->name) != GZIP_ENDING)
        return true;

    uint32_t id = pfw_dictionary_find(&state->plain_stems, stem_key(state, file, GZIP_ENDING));
    if (id == PFW_NO_ID)
        return true;

    pfw_twin plain = state->plains.items[id];
    known_file *known = look_up(state, plain.file);
    if (!known)
        return false;
    known->is_twin = true;

    /* Another path to a file that is paired already, as x.pfw itself may be, makes no new pair. */
    known = look_up(state, file);
    if (!known || known->is_twin)
        return known;
    known->is_twin = true;
    return PFW_PUSH(state->pairs, (pfw_twins){.plain = plain, .gzip = {folder, file}});
}

static const pfw_twin *unread_of(const pfw_twins *pair)
{
    return pair->reads_gzip ? &pair->plain : &pair->gzip;
}

/* Why data may be missing without the unread twin, or NULL. */
static const char *failure_of(const pfw_twins *pair)
{
    if (pair->relation == PFW_TWINS_DIFFER)
        return TWINS_DIFFER;
    if (pair->relation != PFW_TWIN_UNREADABLE || pair->cause == ENOENT)
        return NULL; /* gzip removes its input when it is done */
    return pair->cause ? strerror(pair->cause) : "changed while it was being read";
}

static bool choose_twins(repeats *state, pfw_arena *storage)
{
    for (size_t at = 0; at < state->pairs.count; at++) {
        const pfw_twins *pair = &state->pairs.items[at];
        pfw_listed_file *unread = unread_of(pair)->file;
        const char *failure = failure_of(pair);

        look_up(state, pair->reads_gzip ? pair->gzip.file : pair->plain.file)->twin_key = pair->key;
        look_up(state, unread)->is_left_out = true;
        if (failure && !(unread->failure = pfw_arena_copy(storage, pfw_bytes_of(failure))))
            return false;
    }
    return true;
}

/* A file of two trace folders stays in both, so that neither's index depends on what else was
 * named. */
static bool mark_repeat(repeats *state, const pfw_trace_folder *folder, pfw_listed_file *file)
{
    known_file *known = look_up(state, file);

    if (!known)
        return false;
    file->is_repeat = known->owner != NULL;
    file->twin_key = known->twin_key;
    if (known->is_left_out || known->owner == folder)
        file->name = NULL;
    known->owner = folder;
    return true;
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const pfw_listed_file *)a)->name, ((const pfw_listed_file *)b)->name);
}

/* Removes the files without a name, and those whose name comes twice. */
static void compact(pfw_trace_folder *folder)
{
    pfw_listed_file *files = folder->files.items;
    size_t kept = 0;

    for (size_t at = 0; at < folder->files.count; at++) {
        if (files[at].name && (kept == 0 || compare_files(&files[kept - 1], &files[at]) != 0))
            files[kept++] = files[at];
    }
    folder->files.count = kept;
}

static void tell_of_twins(const repeats *state, pfw_twin_relation relation,
                          const pfw_run_options *options)
{
    const pfw_twin *first = NULL;
    size_t count = 0;
    pfw_error line;

    for (size_t at = 0; at < state->pairs.count; at++) {
        if (state->pairs.items[at].relation == relation && count++ == 0)
            first = unread_of(&state->pairs.items[at]);
    }
    if (!first || !options->notice)
        return;
    pfw_error_format(&line, "%s%s is left out: the %s beside it holds all of its lines",
                     first->folder->prefix, first->file->name,
                     relation == PFW_PLAIN_HOLDS_GZIP ? ".pfw" : ".pfw.gz");
    if (count > 1)
        pfw_error_format(&line, "%s (and so for %zu more)", line.message, count - 1);
    options->notice(options->context, line.message);
}

static pfw_status find_repeats(repeats *state, pfw_listing *listing, const pfw_run_options *options,
                               const pfw_twin_cache *cache, pfw_error *error)
{
    if (!for_each_file(state, listing, note_plain) || !for_each_file(state, listing, note_twin))
        return pfw_fail_memory(error);

    PFW_TRY(
        pfw_twins_compare(state->pairs.items, state->pairs.count, listing, options, cache, error));
    tell_of_twins(state, PFW_PLAIN_HOLDS_GZIP, options);
    tell_of_twins(state, PFW_GZIP_HOLDS_PLAIN, options);

    if (!choose_twins(state, &listing->storage) || !for_each_file(state, listing, mark_repeat))
        return pfw_fail_memory(error);
    return PFW_OK;
}

pfw_status pfw_listing_deduplicate(pfw_listing *listing, const pfw_run_options *options,
                                   const pfw_twin_cache *cache, pfw_error *error)
{
    repeats state = {0};

    for (size_t at = 0; at < listing->folders.count; at++) {
        pfw_trace_folder *folder = &listing->folders.items[at];

        if (folder->files.count)
            qsort(folder->files.items, folder->files.count, sizeof *folder->files.items,
                  compare_files);
    }

    pfw_status status = find_repeats(&state, listing, options, cache, error);
    for (size_t at = 0; at < listing->folders.count; at++)
        compact(&listing->folders.items[at]);

    pfw_buffer_free(&state.key);
    pfw_dictionary_free(&state.plain_stems);
    pfw_dictionary_free(&state.identities);
    free(state.plains.items);
    free(state.pairs.items);
    free(state.files.items);
    return status;
}
