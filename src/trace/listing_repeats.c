/* No event counts twice: of the paths to one file only one is read, and x.pfw stands for the
 * x.pfw.gz beside it, which the tracer may have been killed while writing. */
#include "base/buffer.h"
#include "trace/listing_parts.h"

enum {
    PLAIN_ENDING = sizeof ".pfw" - 1,
    GZIP_ENDING = sizeof ".pfw.gz" - 1,
};

typedef struct {
    pfw_buffer key;
    pfw_dictionary plain_stems; /* a folder's identity, then a name without its ending */
    PFW_ARRAY(uint64_t) plain_inodes;
    pfw_dictionary files;               /* identities */
    PFW_ARRAY(const pfw_home *) owners; /* by file: the last home to list it; NULL for a twin */
    size_t twin_count;
    const pfw_home *twin_home; /* of the first */
    const char *twin_name;
} repeats;

typedef bool file_step(repeats *state, const pfw_home *home, pfw_listed_file *file);

/* Takes each readable file. A step returns false if memory is short. */
static bool for_each_file(repeats *state, pfw_listing *listing, file_step *step)
{
    for (size_t number = 0; number < listing->homes.count; number++) {
        pfw_home *home = &listing->homes.items[number];

        /* Links go last, so that a file is known by its real name. */
        for (int links = 0; links < 2; links++) {
            for (size_t at = 0; at < home->files.count; at++) {
                pfw_listed_file *file = &home->files.items[at];

                if (!file->failure && file->is_link == links && !step(state, home, file))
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
    pfw_buffer_add(&state->key, (pfw_bytes){(const char *)&file->beside, sizeof file->beside});
    pfw_buffer_add(&state->key, (pfw_bytes){name, strlen(name) - ending});
    return pfw_buffer_bytes(&state->key);
}

static bool note_plain(repeats *state, const pfw_home *home, pfw_listed_file *file)
{
    (void)home;
    if (pfw_trace_ending(file->name) != PLAIN_ENDING)
        return true;

    uint32_t id = pfw_dictionary_add(&state->plain_stems, stem_key(state, file, PLAIN_ENDING));
    if (id != state->plain_inodes.count)
        return id != PFW_NO_ID;
    return PFW_PUSH(state->plain_inodes, file->stamp.inode);
}

/* The place that holds a file's owner, which is this one if the file is new. */
static const pfw_home **owner_of(repeats *state, const pfw_listed_file *file, const pfw_home *home,
                                 bool *is_new)
{
    pfw_identity identity = {file->device, file->stamp.inode};
    uint32_t id =
        pfw_dictionary_add(&state->files, (pfw_bytes){(const char *)&identity, sizeof identity});

    *is_new = id == state->owners.count;
    if (id == PFW_NO_ID || (*is_new && !PFW_PUSH(state->owners, home)))
        return NULL;
    return &state->owners.items[id];
}

static bool note_twin(repeats *state, const pfw_home *home, pfw_listed_file *file)
{
    if (state->plain_inodes.count == 0 || pfw_trace_ending(file->name) != GZIP_ENDING)
        return true;

    uint32_t id = pfw_dictionary_find(&state->plain_stems, stem_key(state, file, GZIP_ENDING));
    bool is_new;

    if (id == PFW_NO_ID || state->plain_inodes.items[id] == file->stamp.inode)
        return true;
    if (!owner_of(state, file, NULL, &is_new))
        return false;
    if (is_new && state->twin_count++ == 0) {
        state->twin_home = home;
        state->twin_name = file->name;
    }
    return true;
}

/* A file of two homes stays in both, so that neither's index depends on what else was named. */
static bool mark_repeat(repeats *state, const pfw_home *home, pfw_listed_file *file)
{
    bool is_new;
    const pfw_home **owner = owner_of(state, file, home, &is_new);

    if (!owner)
        return false;
    file->is_repeat = !is_new;
    if (!is_new && (!*owner || *owner == home))
        file->name = NULL;
    else
        *owner = home;
    return true;
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const pfw_listed_file *)a)->name, ((const pfw_listed_file *)b)->name);
}

/* Removes the files without a name, and those whose name comes twice. */
static void compact(pfw_home *home)
{
    pfw_listed_file *files = home->files.items;
    size_t kept = 0;

    for (size_t at = 0; at < home->files.count; at++) {
        if (files[at].name && (kept == 0 || compare_files(&files[kept - 1], &files[at]) != 0))
            files[kept++] = files[at];
    }
    home->files.count = kept;
}

static void tell_of_twins(const repeats *state, const pfw_run_options *options)
{
    pfw_error line;

    if (state->twin_count == 0 || !options->notice)
        return;
    pfw_error_format(&line, "%s%s is left out: the .pfw beside it holds the same events",
                     state->twin_home->prefix, state->twin_name);
    if (state->twin_count > 1)
        pfw_error_format(&line, "%s (and so for %zu more)", line.message, state->twin_count - 1);
    options->notice(options->context, line.message);
}

pfw_status pfw_listing_settle(pfw_listing *listing, const pfw_run_options *options,
                              pfw_error *error)
{
    repeats state = {0};

    for (size_t at = 0; at < listing->homes.count; at++) {
        pfw_home *home = &listing->homes.items[at];

        if (home->files.count)
            qsort(home->files.items, home->files.count, sizeof *home->files.items, compare_files);
    }

    bool has_memory = for_each_file(&state, listing, note_plain) &&
                      for_each_file(&state, listing, note_twin) &&
                      for_each_file(&state, listing, mark_repeat);
    for (size_t at = 0; at < listing->homes.count; at++)
        compact(&listing->homes.items[at]);
    if (has_memory)
        tell_of_twins(&state, options);

    pfw_buffer_free(&state.key);
    pfw_dictionary_free(&state.plain_stems);
    pfw_dictionary_free(&state.files);
    free(state.plain_inodes.items);
    free(state.owners.items);
    return has_memory ? PFW_OK : pfw_fail_memory(error);
}
