/* A .pcf: the labels of states, of event types and of their values. An EVENT_TYPE block lists
 * types, and then VALUES that all of them share. Where a number has two labels, the last holds. */
#ifndef PFW_PARAVER_LABELS_H
#define PFW_PARAVER_LABELS_H

#include "base/dictionary.h"
#include "paraver/files.h"

/* In a type that is listed in this many blocks, a further listing is a fault, and is left out. */
enum {
    PFW_PRV_MAX_LISTINGS = 64
};

/* Views are into the file's text. */
typedef struct {
    pfw_wide number;
    pfw_bytes label;
} pfw_prv_label;

typedef struct {
    uint64_t type;
    pfw_bytes label;
    size_t block;
    size_t listings; /* of this type so far, this one included */
    size_t earlier;  /* the listing before, if there is one */
} pfw_prv_type;

typedef struct {
    size_t first_type;
    size_t type_count;
    size_t first_value;
    size_t value_count;
    pfw_bytes values_text; /* from VALUES to the last of them; if none, empty after the types */
} pfw_prv_block;

typedef struct {
    uint64_t line;
    const char *cause; /* a constant phrase */
} pfw_prv_fault;

/* Empty when zeroed. Once it is read, any thread may look things up. */
typedef struct {
    pfw_prv_companion file;
    PFW_ARRAY(pfw_prv_label) states;
    PFW_ARRAY(pfw_prv_block) blocks;
    PFW_ARRAY(pfw_prv_type) types;
    PFW_ARRAY(pfw_prv_label) values;
    PFW_ARRAY(pfw_prv_fault) faults; /* lines that were left out */
    pfw_dictionary keys;
    PFW_ARRAY(size_t) places; /* by key: in states, types or values */
} pfw_prv_labels;

/* Reads stem followed by ending: pfw_prv_stem(path) and ".pcf". With no such file there are no
 * labels. Free them even after a failure. */
PFW_MUST_USE pfw_status pfw_prv_labels_read(pfw_bytes stem, const char *ending,
                                            pfw_prv_labels *labels, pfw_error *error);

/* The same for text that is already in labels->file. */
PFW_MUST_USE pfw_status pfw_prv_labels_parse(pfw_prv_labels *labels, pfw_error *error);
void pfw_prv_labels_free(pfw_prv_labels *labels);

/* Each gives NULL if the file does not have it. type may be NULL. */
const pfw_prv_label *pfw_prv_find_state(const pfw_prv_labels *labels, uint64_t state);
const pfw_prv_type *pfw_prv_find_type(const pfw_prv_labels *labels, uint64_t type);
const pfw_prv_label *pfw_prv_find_value(const pfw_prv_labels *labels, const pfw_prv_type *type,
                                        pfw_wide value);

#endif
