/* An export that was saved beside the traces that it was made from would count their events again.
 * It stays in the catalog, since it is the run's own once they are gone. */
#include "index/job/overlaps.h"
#include "index/refresh/folders.h"

#define LEFT_OUT "%s is left out: it is an export of traces that the run holds, such as %s"
#define KEPT                                                                                       \
    "warning: %s is an export that overlaps %s, so events may count twice; keep one of them out "  \
    "of the run"

/* Exports of which one thing is to be said. */
typedef struct {
    size_t count;
    const pfw_export_overlap *first;
} export_count;

static const char *path_of(const pfw_index *index, size_t trace, pfw_trace_path *path)
{
    const pfw_indexed_trace *of = &index->traces.items[trace];

    return pfw_trace_path_of(of->folder, of->record->name, path);
}

static void tell(const pfw_index *index, export_count exports, bool is_left_out)
{
    pfw_trace_path own;
    pfw_trace_path other;
    pfw_error line;

    if (!exports.count)
        return;
    pfw_error_format(&line, is_left_out ? LEFT_OUT : KEPT,
                     path_of(index, exports.first->trace, &own),
                     path_of(index, exports.first->other, &other));
    if (exports.count > 1)
        pfw_error_format(&line, "%s (and so for %zu more)", line.message, exports.count - 1);
    pfw_notice(index->folders->options, "%s", line.message);
}

/* A file that was named is wanted, and a follower may have given the events of a new one. */
static bool may_leave_out(const pfw_index *index, const pfw_export_overlap *overlap)
{
    const pfw_trace_folder *folder = index->traces.items[overlap->trace].folder;

    return overlap->is_repeat && !index->tails &&
           !index->folders->indexes[folder - index->listing.folders.items].has_named_files;
}

/* Clears the record of each trace that is left out. False if memory is short. */
static bool judge(pfw_index *index, const pfw_export_overlaps *overlaps)
{
    struct pfw_index_folders *folders = index->folders;
    export_count news[2] = {0}; /* by whether they are left out */
    pfw_trace_path path;

    for (size_t at = 0; at < overlaps->count; at++) {
        const pfw_export_overlap *overlap = &overlaps->items[at];
        bool is_left_out = may_leave_out(index, overlap);
        pfw_dictionary *told = is_left_out ? &folders->left_out_exports : &folders->kept_exports;
        size_t known = told->keys.count;
        uint32_t id = pfw_dictionary_add(told, pfw_bytes_of(path_of(index, overlap->trace, &path)));

        if (id == PFW_NO_ID)
            return false;
        if (id == known && !news[is_left_out].count++)
            news[is_left_out].first = overlap;
    }
    tell(index, news[true], true);
    tell(index, news[false], false);
    for (size_t at = 0; at < overlaps->count; at++) {
        if (may_leave_out(index, &overlaps->items[at]))
            index->traces.items[overlaps->items[at].trace].record = NULL;
    }
    return true;
}

pfw_status pfw_index_leave_out_exports(pfw_index *index, pfw_error *error)
{
    pfw_processes processes = {0};
    pfw_export_overlaps overlaps = {0};
    size_t count = 0;

    PFW_TRY(pfw_index_load_traces(index, 0, index->traces.count, error));

    pfw_status status =
        pfw_processes_read(&processes, index->traces.items, index->traces.count, error);
    if (status == PFW_OK &&
        !(pfw_export_overlaps_find(&processes, &overlaps) && judge(index, &overlaps)))
        status = pfw_fail_memory(error);
    pfw_processes_free(&processes);
    free(overlaps.items);

    for (size_t at = 0; at < index->traces.count; at++) {
        if (index->traces.items[at].record)
            index->traces.items[count++] = index->traces.items[at];
    }
    index->traces.count = count;
    return status;
}

bool pfw_index_has_left_out(const pfw_index *index, const pfw_trace_folder *folder,
                            const char *name)
{
    const pfw_dictionary *paths = &index->folders->left_out_exports;
    pfw_trace_path path;

    return paths->keys.count &&
           pfw_dictionary_find(paths, pfw_bytes_of(pfw_trace_path_of(folder, name, &path))) !=
               PFW_NO_ID;
}
