/* From a batch of one series to slices. */
#ifndef PFW_CONTEXT_SLICES_H
#define PFW_CONTEXT_SLICES_H

#include "context/nest.h"
#include "context/process.h"

enum {
    PFW_SLICE_FIELD_COUNT = 7 + sizeof(pfw_process) / sizeof(pfw_cell)
};

/* Sets the fields that slices are made of, and those of their process. */
void pfw_slice_fields(pfw_field *fields);

/* It lasts as long as its batch. */
typedef struct {
    pfw_slice model; /* what all the rows share */
    bool is_outer_first;
    const pfw_cell *starts;
    const pfw_cell *durations; /* NULL for slices of no length */
    const uint64_t *addresses;
    const bool *are_async; /* NULL if none is */
} pfw_slice_columns;

/* The batch has those fields from this column on. */
PFW_MUST_USE pfw_status pfw_slice_columns_load(pfw_batch *batch, size_t first_column,
                                               pfw_slice_columns *columns, pfw_error *error);

static inline void pfw_slice_load(const pfw_slice_columns *columns, uint32_t row, pfw_slice *slice)
{
    int64_t start_ns = columns->starts[row];

    *slice = columns->model;
    slice->start_ns = start_ns;
    slice->end_ns = start_ns + (columns->durations ? PFW_MAX(columns->durations[row], 0) : 0);
    slice->address = columns->is_outer_first ? ~columns->addresses[row] : columns->addresses[row];
    slice->row = row;
    if (columns->are_async && columns->are_async[row])
        slice->is_leaf = true;
}

#endif
