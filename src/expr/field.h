/* The fields of an event, by name. */
#ifndef PFW_EXPR_FIELD_H
#define PFW_EXPR_FIELD_H

#include "base/arena.h"
#include "base/units.h"
#include "pfw/table.h"

typedef enum {
    /* The same for all the events of a series. */
    PFW_FIELD_NAME,
    PFW_FIELD_CAT,
    PFW_FIELD_HOST,
    PFW_FIELD_PROCESS,
    PFW_FIELD_TRACE,
    PFW_FIELD_KIND, /* call, instant, aggregated or counter */
    PFW_FIELD_PID,
    PFW_FIELD_RANK,
    PFW_FIELD_UNIT, /* how long one unit of the recorded ts and dur is */
    /* Each event's own. */
    PFW_FIELD_TID,
    PFW_FIELD_TS,
    PFW_FIELD_START,
    PFW_FIELD_END,
    PFW_FIELD_DUR,
    PFW_FIELD_SIZE,
    PFW_FIELD_CALLS,
    PFW_FIELD_FILE,
    PFW_FIELD_ARGUMENT,
} pfw_field_id;

typedef struct {
    pfw_field_id id;
    pfw_type type;
    const char *name; /* as a column is headed: "dur", "args.ret" */
    const char *key;  /* of an argument, dots and all: "ret", "cfg.io"; else NULL */
} pfw_field;

/* By id, ending in NULL. The last is the pattern "args.KEY". */
extern const char *const PFW_FIELD_NAMES[];

/* Any field but an argument. */
pfw_field pfw_field_of(pfw_field_id id);

/* The field of this name, which must outlive it. Any other name is that of a column which a plan
 * makes: it comes back as an argument with no key. */
pfw_field pfw_field_named(const char *name);

/* An unknown name is PFW_USAGE, with the nearest known one. The field lives as long as storage. */
PFW_MUST_USE pfw_status pfw_field_parse(pfw_bytes name, pfw_arena *storage, pfw_field *field,
                                        pfw_error *error);

/* Whether it is "args." and a key. */
bool pfw_names_argument(pfw_bytes name);

/* For a field that is a number by its type. */
pfw_quantity pfw_field_quantity(pfw_field field);

/* A value typed for such a field: an amount, or for a timestamp also a date. */
PFW_MUST_USE pfw_status pfw_field_amount(pfw_field field, pfw_bytes text, pfw_amount *amount,
                                         pfw_error *error);

#endif
