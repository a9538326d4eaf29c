/* A column to sort by. */
#ifndef PFW_EXEC_SORT_KEY_H
#define PFW_EXEC_SORT_KEY_H

#include "pfw/common.h"

typedef struct {
    size_t column;
    bool is_descending;
} pfw_order_key;

#endif
