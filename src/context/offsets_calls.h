/* What each recorded call does to the position of an open file. */
#ifndef PFW_CONTEXT_OFFSETS_CALLS_H
#define PFW_CONTEXT_OFFSETS_CALLS_H

#include "pfw/common.h"

typedef enum {
    PFW_EFFECT_NONE,
    PFW_EFFECT_TRANSFER,    /* at the position, which it moves */
    PFW_EFFECT_TRANSFER_AT, /* at args.offset */
    PFW_EFFECT_TELL,        /* its result is the position, which it may have moved */
    PFW_EFFECT_SEEK,        /* by args.offset and args.whence */
    PFW_EFFECT_REWIND,
    PFW_EFFECT_MOVE, /* to a place that is not recorded */
    PFW_EFFECT_OPEN,
    PFW_EFFECT_OPEN_STREAM_OF_DESCRIPTOR,
    PFW_EFFECT_CLOSE,
    PFW_EFFECT_SHARE,   /* with another layer */
    PFW_EFFECT_LOSE,    /* the tracer does not follow what becomes of the file */
    PFW_EFFECT_CONTROL, /* fcntl, of which some commands do that */
    /* These are not about one file. */
    PFW_EFFECT_FORK,
    PFW_EFFECT_COPY,
    PFW_EFFECT_START, /* of a program, whose tracer knows no earlier descriptor */
    PFW_EFFECT_HIDE,  /* an aggregated row stands for calls that are not known one by one */
} pfw_effect;

typedef struct {
    uint8_t effect; /* a pfw_effect */
    bool is_stream;
    bool is_write;
    bool counts_items;
} pfw_file_call;

pfw_file_call pfw_file_call_of(pfw_bytes cat, pfw_bytes name, bool is_aggregated);

#endif
