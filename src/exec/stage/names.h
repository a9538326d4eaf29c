/* What the words of a stage's lists mean. A name stands for an expression, which becomes a column
 * of the plan only once a step reads it. So the scan's own columns stay until the rows are grouped,
 * and no step is spent on a name that is only shown. All of it lasts as long as the plan. */
#ifndef PFW_EXEC_STAGE_NAMES_H
#define PFW_EXEC_STAGE_NAMES_H

#include "exec/steps.h"
#include "expr/parse.h"

typedef struct pfw_made_column pfw_made_column;

/* The events, a table or some groups, with the columns that have been made for them. */
typedef struct {
    pfw_plan *plan;
    bool are_events;
    pfw_made_column *first;
    pfw_made_column *last;
} pfw_stage_rows;

typedef struct pfw_stage_name {
    const char *name;
    const pfw_expression *value;
    struct pfw_stage_name *next;
} pfw_stage_name;

typedef struct pfw_stage_names {
    pfw_stage_rows *rows;
    pfw_stage_name *first;
    pfw_stage_name *last;
    const struct pfw_stage_names *outer; /* may be NULL; those that these hide */
    bool has_fields;                     /* any other word may be a field of events */
} pfw_stage_names;

/* These two are NULL if memory is short. */
pfw_stage_rows *pfw_stage_rows_new(pfw_plan *plan, bool are_events);
pfw_stage_names *pfw_stage_names_new(pfw_stage_rows *rows, const pfw_stage_names *outer);

/* A column that a step gives the rows. Its name is the hint, unless that is taken or a field's. */
PFW_MUST_USE pfw_status pfw_stage_rows_add(pfw_stage_rows *rows, const char *hint, pfw_type type,
                                           pfw_field *column, pfw_error *error);

/* The same under exactly this name, which must last. */
PFW_MUST_USE pfw_status pfw_stage_rows_take(pfw_stage_rows *rows, const char *name, pfw_type type,
                                            pfw_field *column, pfw_error *error);

/* The column that holds a value. Equal values have one. */
PFW_MUST_USE pfw_status pfw_stage_rows_compute(pfw_stage_rows *rows, const char *hint,
                                               const pfw_expression *value, pfw_field *column,
                                               pfw_error *error);

/* Forgets the columns that were made since a copy of the rows was taken. */
void pfw_stage_rows_restore(pfw_stage_rows *rows, pfw_stage_rows earlier);

/* Adds the columns that are yet to be computed to the plan. */
void pfw_stage_rows_flush(pfw_stage_rows *rows);

/* A name that it has already is PFW_USAGE. */
PFW_MUST_USE pfw_status pfw_stage_names_add(pfw_stage_names *names, const char *name,
                                            const pfw_expression *value, pfw_error *error);
PFW_MUST_USE pfw_status pfw_stage_names_add_column(pfw_stage_names *names, const char *name,
                                                   pfw_field column, pfw_error *error);

/* Among the names, and not the fields. NULL if it is not there. */
const pfw_stage_name *pfw_stage_names_find(const pfw_stage_names *names, pfw_bytes word);

/* The column of a name or a field. PFW_USAGE suggests the nearest. */
PFW_MUST_USE pfw_status pfw_stage_names_resolve(const pfw_stage_names *names, pfw_bytes word,
                                                pfw_field *column, pfw_error *error);

/* For lists that take no aggregates. */
pfw_scope pfw_stage_names_scope(const pfw_stage_names *names);

/* PFW_USAGE if it reads args.*. */
PFW_MUST_USE pfw_status pfw_refuse_wildcard(const pfw_expression *node, pfw_error *error);

/* As pfw_parse_list and pfw_parse_test. Only if allowed may args.* be there, as a whole item. */
PFW_MUST_USE pfw_status pfw_stage_parse_list(pfw_plan *plan, const char *text, pfw_list_kind kind,
                                             const pfw_scope *scope, bool allows_wildcard,
                                             pfw_value_list *list, pfw_error *error);
PFW_MUST_USE pfw_status pfw_stage_parse_test(pfw_plan *plan, const char *text,
                                             const pfw_scope *scope, pfw_expression **test,
                                             pfw_error *error);

#endif
