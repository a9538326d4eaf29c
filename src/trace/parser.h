/* Turns a chunk's lines into a parsed chunk. One parser a thread. */
#ifndef PFW_TRACE_PARSER_H
#define PFW_TRACE_PARSER_H

#include "trace/kernels.h"
#include "trace/parsed.h"

typedef struct pfw_parser pfw_parser;

/* NULL if memory is short. The parsed chunk is the same whatever the kernels. */
pfw_parser *pfw_parser_open(const pfw_kernels *kernels);
void pfw_parser_close(pfw_parser *parser);

/* Clears the parsed chunk and fills it. The text is shorter than 4 GiB, and is followed
 * by PFW_BUFFER_SLACK zeros. Broken lines are no failure: the parsed chunk lists them. */
PFW_MUST_USE pfw_status pfw_parser_read(pfw_parser *parser, pfw_bytes text, pfw_parsed *parsed,
                                        pfw_error *error);

#endif
