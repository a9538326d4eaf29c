/* The tracks that a call names, by their numbers in the viewer's list. */
#ifndef PFW_VIEW_TRACK_CHOICE_H
#define PFW_VIEW_TRACK_CHOICE_H

#include "base/dictionary.h"
#include "exec/threads.h"
#include "view/picture.h"

/* Empty when zeroed. */
typedef struct {
    pfw_dictionary threads;     /* by pfw_thread_key */
    PFW_ARRAY(uint32_t) strips; /* by a thread's id */
    pfw_dictionary processes;
    pfw_bounds pids[PFW_MAX_TRACKS]; /* by strip */
} pfw_track_choice;

/* Fails if the parameter version is not that of the viewer's list. */
PFW_MUST_USE pfw_status pfw_call_check_version(pfw_call *call, pfw_error *error);

/* Reads the number at the start of a list, and moves past it. */
PFW_MUST_USE pfw_status pfw_list_next_number(const char **list, int64_t *number, pfw_error *error);

/* Gives the picture a strip for each item of the parameter tracks, as in 0,1,4-7_9. The last of
 * those is one strip of five tracks, which only a summary may have. */
PFW_MUST_USE pfw_status pfw_track_choice_read(pfw_track_choice *choice, pfw_call *call,
                                              pfw_picture *picture, pfw_error *error);

/* Its id, or PFW_NO_ID if it was not chosen. */
static inline uint32_t pfw_track_choice_find(const pfw_track_choice *choice, pfw_thread thread)
{
    return pfw_dictionary_find(&choice->threads, pfw_thread_key(&thread));
}

void pfw_track_choice_free(pfw_track_choice *choice);

#endif
