/* The events of a pfw cut. Lines stay as recorded, except where the cut would otherwise disagree
 * with its run: a hash that names different things in different traces gets a new value, and an
 * event whose pid does not tell its host gets an hhash. */
#ifndef PFW_WRITE_CUT_LINE_H
#define PFW_WRITE_CUT_LINE_H

#include "write/dialect.h"

/* Adds the hashes that the line uses to the writer's needs. */
PFW_MUST_USE pfw_status pfw_cut_write_line(pfw_event_writer *writer, const pfw_export_event *event,
                                           pfw_error *error);

#endif
