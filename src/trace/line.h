/* Reads any line, however broken, with the general scanner: the reference for the fast path. */
#ifndef PFW_TRACE_LINE_H
#define PFW_TRACE_LINE_H

#include "trace/meaning.h"

/* Empty when zeroed. After PFW_LINE_ONE_EVENT, it describes that event. */
typedef struct {
    pfw_json json;
    pfw_members members;
    pfw_meaning meaning;
    pfw_buffer scratch;
} pfw_line_reader;

typedef enum {
    PFW_LINE_ONE_EVENT, /* valid JSON, with only blanks and a newline around it */
    PFW_LINE_CHANGED_UNITS,
    PFW_LINE_OTHER,
} pfw_line_outcome;

void pfw_line_reader_free(pfw_line_reader *reader);

/* Adds the records of a line, which includes its newline unless it is the open last one. */
pfw_line_outcome pfw_line_read(pfw_line_reader *reader, pfw_bytes line, pfw_parsed *parsed);

static inline pfw_bytes pfw_line_trim(pfw_bytes line)
{
    while (line.length && pfw_json_is_space(line.data[line.length - 1]))
        line.length--;
    return pfw_json_skip_space(line);
}

#endif
