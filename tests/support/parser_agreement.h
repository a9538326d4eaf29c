/* Checks the fast parsers against the general scanner. */
#ifndef PFW_TESTS_PARSER_AGREEMENT_H
#define PFW_TESTS_PARSER_AGREEMENT_H

#include "pfw/common.h"

/* Parses the text with every parser that this processor has, twice, so that the second reading
 * meets learnt shapes. Returns the name of one that disagrees, or NULL, and sets the number of
 * rows. */
const char *disagreeing_parser(pfw_bytes text, size_t *rows);

#endif
