/* One table as text in a buffer. */
#ifndef PFW_WRITE_RENDER_H
#define PFW_WRITE_RENDER_H

#include "write/cell.h"
#include "write/readable.h"

/* Appends the header, if the format has one, and every row. */
PFW_MUST_USE pfw_status pfw_render_table(pfw_buffer *out, const pfw_table *table,
                                         const pfw_style *style, pfw_error *error);

#endif
