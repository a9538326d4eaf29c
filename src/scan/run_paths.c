#include "scan/run_paths.h"

static pfw_status fetch_one(const pfw_path_dictionary *dictionary, pfw_path_cursor *cursor,
                            size_t number, pfw_bytes *text, pfw_arena *storage, pfw_error *error)
{
    PFW_TRY(pfw_path_seek(cursor, pfw_path_dictionary_table_of(dictionary, number), number, error));
    *text =
        (pfw_bytes){pfw_arena_copy(storage, pfw_buffer_bytes(&cursor->path)), cursor->path.length};
    return text->data ? PFW_OK : pfw_fail_memory(error);
}

/* The calls on one file mostly come close together, so the last few paths are remembered. */
static pfw_status fetch(const pfw_text_list *list, const pfw_cell *cells, size_t count,
                        pfw_bytes *texts, pfw_arena *storage, pfw_error *error)
{
    enum {
        REMEMBERED = 64
    };
    const pfw_run_paths *paths = (const pfw_run_paths *)list;
    pfw_path_cursor cursor = {0};
    size_t rows[REMEMBERED] = {0};
    pfw_status status = PFW_OK;

    for (size_t row = 0; status == PFW_OK && row < count; row++) {
        if (!pfw_cell_is_text(cells[row]))
            continue;

        size_t number = pfw_text_number(cells[row]);
        size_t *earlier = &rows[number % REMEMBERED];
        if (*earlier < row && cells[*earlier] == cells[row])
            texts[row] = texts[*earlier];
        else
            status = fetch_one(&paths->dictionary, &cursor, number, &texts[row], storage, error);
        *earlier = row;
    }
    pfw_path_cursor_free(&cursor);
    return status;
}

static pfw_status open_paths(pfw_run *run, pfw_error *error)
{
    if (!run->paths_room)
        run->paths_room = pfw_arena_array(&run->storage, 1, sizeof *run->paths_room);

    pfw_run_paths *paths = run->paths_room;
    if (!paths)
        return pfw_fail_memory(error);
    *paths = (pfw_run_paths){0};

    pfw_path_dictionary *dictionary = &paths->dictionary;
    pfw_status status = pfw_index_open_paths(&run->index, dictionary, error);
    if (status != PFW_OK) {
        pfw_path_dictionary_close(dictionary);
        return status;
    }
    paths->list = (pfw_text_list){fetch, .count = pfw_path_dictionary_count(dictionary),
                                  .identity = pfw_text_list_new_identity(),
                                  .is_sorted = !dictionary->tables[PFW_PATHS_DELTA].root.path_count,
                                  .is_lasting = true};
    run->paths = dictionary;
    return PFW_OK;
}

pfw_status pfw_run_paths_get(pfw_run *run, const pfw_run_paths **paths, pfw_error *error)
{
    pthread_mutex_lock(&run->lock);
    pfw_status status = run->paths ? PFW_OK : open_paths(run, error);
    if (status == PFW_OK)
        *paths = (const pfw_run_paths *)((char *)run->paths - offsetof(pfw_run_paths, dictionary));
    pthread_mutex_unlock(&run->lock);
    return status;
}
