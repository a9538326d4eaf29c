/* What the writers need to know of each format. */
#ifndef PFW_WRITE_FORMAT_H
#define PFW_WRITE_FORMAT_H

#include "pfw/write.h"

const char *pfw_format_name(pfw_format format);

/* Whether its text is JSON, in one document or in many. */
bool pfw_format_is_json(pfw_format format);

/* The length of the ending that tells a path's format, with any ".gz"; 0 if it has neither. */
size_t pfw_format_ending_length(const char *path);

/* Whether a search for traces could take the file for one, by its format or by its name. */
bool pfw_output_is_dftracer(const pfw_output *output);

#endif
