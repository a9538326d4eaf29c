/* A selection as it was typed, for saving it, repeating it and explaining it. */
#ifndef PFW_EXPR_SELECTION_H
#define PFW_EXPR_SELECTION_H

#include "expr/flags.h"

typedef struct {
    pfw_flag flag;
    const char *value;    /* NULL for counters */
    const char *document; /* the text of a view file, or NULL */
} pfw_setting;

/* What was added to this selection, in order; not what it narrows. Accepts NULL. Valid until the
 * selection changes. */
const pfw_setting *pfw_selection_settings(const pfw_selection *selection, size_t *count);

#endif
