#include "view/track_choice.h"

#include "base/units.h"

pfw_status pfw_call_check_version(pfw_call *call, pfw_error *error)
{
    int64_t version;

    PFW_TRY(pfw_call_integer(call, "version", 0, UINT32_MAX, &version, error));
    call->is_outdated = version != call->viewer->tracks_hash;
    return call->is_outdated ? pfw_fail(error, PFW_USAGE, "the run has changed; reload the page")
                             : PFW_OK;
}

pfw_status pfw_list_next_number(const char **list, int64_t *number, pfw_error *error)
{
    pfw_bytes word = {*list, strcspn(*list, ",_-")};

    *list += word.length;
    return pfw_whole_parse(word, PFW_QUANTITY_COUNT, 0, number, error);
}

static pfw_status add_thread(pfw_track_choice *choice, pfw_thread thread, uint32_t strip,
                             pfw_error *error)
{
    pfw_cell pid = thread.cells[PFW_THREAD_PID];
    uint32_t id = pfw_dictionary_add(&choice->threads, pfw_thread_key(&thread));

    if (id < choice->strips.count)
        return pfw_fail(error, PFW_USAGE, "tracks lists a track twice");
    if (id == PFW_NO_ID || !PFW_PUSH(choice->strips, strip) ||
        pfw_dictionary_add(&choice->processes, pfw_process_key(&thread)) == PFW_NO_ID)
        return pfw_fail_memory(error);
    pfw_bounds_add(&choice->pids[strip], (pfw_bounds){pid, pid});
    return PFW_OK;
}

/* Adds a track, or a range of them, to the picture's last strip. */
static pfw_status add_range(pfw_track_choice *choice, const pfw_table *tracks, const char **list,
                            pfw_picture *picture, pfw_error *error)
{
    uint32_t strip = (uint32_t)picture->strip_count - 1;
    int64_t first;
    int64_t last;

    PFW_TRY(pfw_list_next_number(list, &first, error));
    last = first;
    if (**list == '-' && picture->is_summary) {
        ++*list;
        PFW_TRY(pfw_list_next_number(list, &last, error));
    }
    if (last < first || (uint64_t)last >= tracks->row_count)
        return pfw_fail(error, PFW_USAGE, "tracks must list numbers below %zu", tracks->row_count);

    picture->strips[strip].track = PFW_MIN(picture->strips[strip].track, (size_t)first);
    for (int64_t track = first; track <= last; track++)
        PFW_TRY(add_thread(choice, pfw_thread_of_row(tracks, (size_t)track), strip, error));
    return PFW_OK;
}

pfw_status pfw_track_choice_read(pfw_track_choice *choice, pfw_call *call, pfw_picture *picture,
                                 pfw_error *error)
{
    const char *list = pfw_call_text(call, "tracks");

    PFW_TRY(pfw_call_check_version(call, error));
    for (char separator = ','; separator; separator = *list++) {
        bool is_joined = separator == '_' && picture->is_summary;

        if (!list || (!is_joined && (separator != ',' || picture->strip_count == PFW_MAX_TRACKS)))
            return pfw_fail(error, PFW_USAGE, "tracks must list 1 to %d tracks, as in tracks=0,1,2",
                            PFW_MAX_TRACKS);
        if (!is_joined) {
            choice->pids[picture->strip_count] = PFW_NO_BOUNDS;
            picture->strips[picture->strip_count++].track = SIZE_MAX;
        }
        PFW_TRY(add_range(choice, call->viewer->tracks, &list, picture, error));
    }
    return PFW_OK;
}

void pfw_track_choice_free(pfw_track_choice *choice)
{
    pfw_dictionary_free(&choice->threads);
    pfw_dictionary_free(&choice->processes);
    free(choice->strips.items);
}
