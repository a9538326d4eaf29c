/* The fields of an event, by name. */
#ifndef PFW_EXPR_FIELD_H
#define PFW_EXPR_FIELD_H

#include "base/arena.h"
#include "base/units.h"
#include "pfw/table.h"

/* Each field's id, name and type. The code tells the groups apart by the first id of each. */
#define PFW_EACH_FIELD(X)                                                                          \
    /* The same for all the events of a series. */                                                 \
    X(PFW_FIELD_NAME, "name", PFW_TYPE_TEXT)                                                       \
    X(PFW_FIELD_CAT, "cat", PFW_TYPE_TEXT)                                                         \
    X(PFW_FIELD_HOST, "host", PFW_TYPE_TEXT)                                                       \
    X(PFW_FIELD_PROCESS, "process", PFW_TYPE_TEXT)                                                 \
    X(PFW_FIELD_TRACE, "trace", PFW_TYPE_TEXT)                                                     \
    X(PFW_FIELD_KIND, "kind", PFW_TYPE_TEXT)                                                       \
    X(PFW_FIELD_OP, "op", PFW_TYPE_TEXT)                                                           \
    X(PFW_FIELD_RUN, "run", PFW_TYPE_TEXT)                                                         \
    X(PFW_FIELD_RUN_DIR, "run_dir", PFW_TYPE_TEXT) /* no rank or process is in two */              \
    X(PFW_FIELD_PID, "pid", PFW_TYPE_ID)                                                           \
    X(PFW_FIELD_RANK, "rank", PFW_TYPE_ID)                                                         \
    X(PFW_FIELD_UNIT, "unit", PFW_TYPE_DURATION)                                                   \
    /* Each event's own. */                                                                        \
    X(PFW_FIELD_TID, "tid", PFW_TYPE_ID)                                                           \
    X(PFW_FIELD_TS, "ts", PFW_TYPE_TIMESTAMP)                                                      \
    X(PFW_FIELD_START, "start", PFW_TYPE_OFFSET)                                                   \
    X(PFW_FIELD_END, "end", PFW_TYPE_TIMESTAMP)                                                    \
    X(PFW_FIELD_DUR, "dur", PFW_TYPE_DURATION)                                                     \
    X(PFW_FIELD_SIZE, "size", PFW_TYPE_BYTES)                                                      \
    X(PFW_FIELD_CALLS, "calls", PFW_TYPE_COUNT)                                                    \
    X(PFW_FIELD_FILE, "file", PFW_TYPE_TEXT)                                                       \
    /* Derived from other events (scan/derived.h), and looked up by the event's start. */          \
    X(PFW_FIELD_EPOCH, "epoch", PFW_TYPE_ID)                                                       \
    X(PFW_FIELD_STEP, "step", PFW_TYPE_ID)                                                         \
    X(PFW_FIELD_PROGRAM, "program", PFW_TYPE_TEXT)                                                 \
    X(PFW_FIELD_COMMAND, "command", PFW_TYPE_TEXT)                                                 \
    /* Derived by a sweep of single calls (context/sweep.h). */                                    \
    X(PFW_FIELD_SELF, "self", PFW_TYPE_DURATION)                                                   \
    X(PFW_FIELD_DEPTH, "depth", PFW_TYPE_COUNT)                                                    \
    X(PFW_FIELD_PARENT, "parent", PFW_TYPE_TEXT)                                                   \
    X(PFW_FIELD_STACK, "stack", PFW_TYPE_TEXT)                                                     \
    X(PFW_FIELD_OPERATOR, "operator", PFW_TYPE_TEXT)                                               \
    X(PFW_FIELD_OFFSET, "offset", PFW_TYPE_BYTES)                                                  \
    X(PFW_FIELD_ACCESS, "access", PFW_TYPE_TEXT)                                                   \
    /* The rest have an operand, which ends their name. All but the first are derived. */          \
    X(PFW_FIELD_ARGUMENT, "args.KEY", PFW_TYPE_ANY)                                                \
    X(PFW_FIELD_OF_PARENT, "parent.FIELD", PFW_TYPE_TEXT) /* or else of that field's type */       \
    X(PFW_FIELD_INHERITED, "context.KEY", PFW_TYPE_ANY)                                            \
    /* Only flags make these two. 1 if an ancestor has one of some names, else 0. */               \
    X(PFW_FIELD_INSIDE, NULL, PFW_TYPE_COUNT)                                                      \
    /* 1 for the innermost event of its thread at some moment, else missing. */                    \
    X(PFW_FIELD_INNERMOST, NULL, PFW_TYPE_COUNT)

#define PFW_ID_OF_FIELD(id, name, type) id,

typedef enum {
    PFW_EACH_FIELD(PFW_ID_OF_FIELD) PFW_FIELD_COUNT
} pfw_field_id;

typedef uint64_t pfw_field_set;

#define PFW_FIELD_BIT(id) ((pfw_field_set)1 << (id))
#define PFW_ALL_FIELDS (~(pfw_field_set)0)

static inline bool pfw_field_is_derived(pfw_field_id id)
{
    return id >= PFW_FIELD_EPOCH && id != PFW_FIELD_ARGUMENT;
}

/* Whether the calls of an aggregated row had this field, though the row cannot tell it. The same
 * holds of their file, unless the row names one. */
static inline bool pfw_field_needs_single_calls(pfw_field_id id)
{
    return id == PFW_FIELD_END || (id >= PFW_FIELD_SELF && id < PFW_FIELD_ARGUMENT) ||
           id == PFW_FIELD_OF_PARENT || id == PFW_FIELD_INSIDE;
}

typedef struct {
    pfw_field_id id;
    pfw_type type;
    const char *name; /* as a column is headed: "dur", "args.ret" */
    const char *key;  /* of an argument, dots and all: "ret", "cfg.io"; else NULL */
} pfw_field;

/* By id, ending in NULL. From PFW_FIELD_ARGUMENT on they are patterns, such as "args.KEY". */
extern const char *const PFW_FIELD_NAMES[];

/* Any field that has no operand. */
pfw_field pfw_field_of(pfw_field_id id);

/* The field of this name, which must outlive it. Any other name is that of a column which a plan
 * makes: it comes back as an argument with no key. */
pfw_field pfw_field_named(const char *name);

/* An unknown name is PFW_USAGE, with the nearest known one. The field lives as long as storage. */
PFW_MUST_USE pfw_status pfw_field_parse(pfw_bytes name, pfw_arena *storage, pfw_field *field,
                                        pfw_error *error);

/* It lives as long as storage. */
PFW_MUST_USE pfw_status pfw_field_argument(pfw_bytes key, pfw_arena *storage, pfw_field *field,
                                           pfw_error *error);

/* The tests of --inside and --at are that these fields are 1. They live as long as storage. names
 * is a list as for --name, and clock is PFW_FIELD_TS or PFW_FIELD_START. */
PFW_MUST_USE pfw_status pfw_field_inside(pfw_bytes names, pfw_arena *storage, pfw_field *field,
                                         pfw_error *error);
PFW_MUST_USE pfw_status pfw_field_innermost(pfw_field_id clock, int64_t moment_ns,
                                            pfw_arena *storage, pfw_field *field, pfw_error *error);

/* What follows the prefix in the name of a field that has an operand. */
const char *pfw_field_operand(pfw_field field);

/* The end of its name that is an argument's key, as in args.KEY, context.KEY and parent.args.KEY;
 * else NULL. */
const char *pfw_field_key_read(pfw_field field);

/* Of a PFW_FIELD_INNERMOST. */
int64_t pfw_field_moment(pfw_field field, pfw_field_id *clock);

/* Whether it is "args." and a key. */
bool pfw_names_argument(pfw_bytes name);

/* Whether an argument of this key is shown as the text that it is the hash of. The index then knows
 * only whether an event has it. Accepts NULL. */
bool pfw_is_hash_key(const char *key);

/* For a field that is a number by its type. */
pfw_quantity pfw_field_quantity(pfw_field field);

/* A value typed for such a field: an amount, or for a timestamp also a date. */
PFW_MUST_USE pfw_status pfw_field_amount(pfw_field field, pfw_bytes text, pfw_amount *amount,
                                         pfw_error *error);

#endif
