/* From Babeltrace's events to lines. */
#ifndef PFW_IMPORT_CTF_EVENT_H
#define PFW_IMPORT_CTF_EVENT_H

#include <babeltrace2/babeltrace.h>

#include "import/sink.h"

/* Empty when zeroed. What holds for all events of a class is worked out once. */
typedef struct {
    pfw_dictionary class_ids; /* by address */
    PFW_ARRAY(struct pfw_ctf_class) classes;
    pfw_arena storage;
    pfw_buffer arguments;
    pfw_buffer host;
    int64_t last_ns;
} pfw_ctf_events;

/* A failed allocation is remembered in lines. */
void pfw_ctf_event_convert(pfw_ctf_events *events, const bt_message *message, pfw_import_sink *sink,
                           pfw_buffer *lines);

/* False if it is no time that the engine reads. */
bool pfw_ctf_time_of(const bt_clock_snapshot *snapshot, int64_t *time_ns);

/* PFW_MISSING if the packet does not say. */
int64_t pfw_ctf_cpu_of(const bt_packet *packet);

#endif
