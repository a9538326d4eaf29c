/* Columns that no extent holds, since their values depend on other events of the run. A scan asks a
 * deriver for them, and then prunes and reads them as it does the others. */
#ifndef PFW_SCAN_DERIVED_H
#define PFW_SCAN_DERIVED_H

#include "expr/batch.h"
#include "expr/filter.h"
#include "index/format/head.h"
#include "index/format/summary.h"

/* In a summary, a derived column's id is this plus its place among the scan's columns. */
#define PFW_COLUMN_FIRST_DERIVED (UINT32_C(1) << 31)

/* One series' events in a node of an extent. */
typedef struct {
    const pfw_resolved_series *series;
    const pfw_series_summary *summary;
    uint64_t first_chunk; /* in the extent */
    uint64_t chunks;
    uint64_t first_address; /* no event of the node has a lower one */
} pfw_derived_node;

/* All the rows of one series in a chunk. */
typedef struct {
    pfw_derived_node node;
    size_t count;
    pfw_vector starts;         /* of ts, if the column wants them */
    const uint64_t *addresses; /* likewise */
    const pfw_integer_kernels *kernels;
} pfw_derived_rows;

/* The start of a derived column's summary, to which its numbers and texts are then added. */
static inline pfw_column_summary pfw_derived_summary(bool has_missing)
{
    return (pfw_column_summary){.flags = PFW_COLUMN_IS_UNHASHED |
                                         (has_missing ? PFW_COLUMN_HAS_MISSING : 0),
                                .numbers = PFW_NO_BOUNDS,
                                .texts = PFW_NO_BOUNDS};
}

/* Of a derived field among the consumer's; NULL if no event of the part has a value. A scan's entry
 * is the first member of its summary. */
static inline const pfw_column_summary *pfw_part_derived(const pfw_part *part,
                                                         const pfw_field *field)
{
    return pfw_summary_column((const pfw_series_summary *)part->entry,
                              PFW_COLUMN_FIRST_DERIVED + (uint32_t)(field - part->fields));
}

/* The texts that the cells of such a field stand for; NULL if it has none. */
const pfw_text_list *pfw_part_derived_texts(const pfw_part *part, const pfw_field *field);

typedef struct pfw_derived_column pfw_derived_column;

/* Each may be called on any thread. */
typedef struct {
    /* These two may be NULL. The others get the state of the extent. */
    pfw_status (*open_extent)(const pfw_derived_column *self, size_t trace, const pfw_head *head,
                              void **state, pfw_error *error);
    void (*close_extent)(void *state);
    /* Sets the flags and the bounds; or false if no row has a value. Where the rows' values are
     * those of a stored column, it may copy that one's summary, which is then read in its place. */
    bool (*summarise)(const pfw_derived_column *self, const void *state,
                      const pfw_derived_node *node, pfw_column_summary *summary);
    /* cells has room for PFW_INTEGER_STEP more than the rows. */
    pfw_status (*read)(const pfw_derived_column *self, void *state, const pfw_derived_rows *rows,
                       pfw_cell *cells, pfw_error *error);
} pfw_derived_methods;

/* The first member of each column's own struct. */
struct pfw_derived_column {
    const pfw_derived_methods *methods;
    const pfw_text_list *texts; /* NULL if it has none */
    pfw_field_set needs;        /* of the series' own */
    bool wants_starts;
    bool wants_addresses;
};

/* An extent that the catalog could not rule out. */
typedef struct {
    size_t trace;
    const pfw_extent *extent;
} pfw_extent_place;

/* Values are needed only for the series of these extents that may pass the filter. */
typedef struct {
    const pfw_extent_place *extents;
    size_t extent_count;
    const pfw_filter *filter;
    bool is_shared; /* other processes scan the rest of the run */
} pfw_derived_demand;

typedef struct pfw_deriver {
    /* Sets the item of each field that is derived. They must last for the scan. demand is NULL for
     * the whole run. */
    pfw_status (*derive)(void *context, const pfw_derived_demand *demand, const pfw_field *fields,
                         size_t count, const pfw_derived_column **columns, pfw_error *error);
    void *context;
} pfw_deriver;

#endif
