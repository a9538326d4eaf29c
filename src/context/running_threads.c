#include "context/running_threads.h"

struct pfw_step_thread {
    bool is_known;
    pfw_cell tid;
};

void pfw_running_threads_free(pfw_running_threads *running)
{
    for (size_t at = 0; at < running->threads.count; at++)
        free(running->threads.items[at].frames.items);
    free(running->threads.items);
    pfw_dictionary_free(&running->places);
    free(running->step_threads.items);
}

pfw_running_thread *pfw_running_threads_get(pfw_running_threads *running, pfw_running_key key)
{
    uint32_t place = pfw_dictionary_add(&running->places, PFW_BYTES_OF_VALUE(key));

    if (place == PFW_NO_ID || (place == running->threads.count &&
                               !PFW_PUSH(running->threads, (pfw_running_thread){.key = key})))
        return NULL;
    return &running->threads.items[place];
}

/* An autograd thread stays until the last window, since it must be known as one. */
bool pfw_running_threads_drop_idle(pfw_running_threads *running, int64_t now_ns)
{
    size_t count = running->threads.count;
    bool has_room = true;

    running->threads.count = 0;
    pfw_dictionary_clear(&running->places);
    for (size_t at = 0; at < count; at++) {
        pfw_running_thread old = running->threads.items[at];
        bool is_running = old.frames.count && old.frames.items[0].end_ns > now_ns;
        bool is_needed = is_running || (old.is_autograd && now_ns < INT64_MAX);
        pfw_running_thread *kept = is_needed ? pfw_running_threads_get(running, old.key) : NULL;

        has_room &= kept || !is_needed;
        if (kept)
            *kept = old;
        else
            free(old.frames.items);
    }
    return has_room;
}

bool pfw_running_threads_note_step(pfw_running_threads *running, pfw_running_key key)
{
    if (!PFW_EXTEND(running->step_threads, (size_t)key.process + 1))
        return false;
    running->step_threads.items[key.process] = (struct pfw_step_thread){true, key.tid};
    return true;
}

pfw_running_thread *pfw_running_threads_main(const pfw_running_threads *running, uint32_t process,
                                             pfw_cell pid)
{
    bool has_step =
        process < running->step_threads.count && running->step_threads.items[process].is_known;
    pfw_running_key key = {process, has_step ? running->step_threads.items[process].tid : pid};
    uint32_t place = pfw_dictionary_find(&running->places, PFW_BYTES_OF_VALUE(key));

    return place == PFW_NO_ID ? NULL : &running->threads.items[place];
}
