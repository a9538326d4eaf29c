/* A report as text, in each format. */
#ifndef PFW_REPORT_WRITE_H
#define PFW_REPORT_WRITE_H

#include "base/buffer.h"
#include "report/result.h"

typedef enum {
    PFW_REPORT_TABLE,
    PFW_REPORT_JSON,
    PFW_REPORT_CSV,
    PFW_REPORT_TSV,
    PFW_REPORT_HTML,
    PFW_REPORT_FOLDED, /* of tree */
    PFW_REPORT_SVG,    /* of tree */
    PFW_REPORT_YAML,   /* of dlio */
} pfw_report_format;

typedef struct {
    pfw_report_format format;
    const char *table;       /* write this one alone; NULL for all */
    const char *subject;     /* html: the run, as it was named */
    const char *selection;   /* html: what was selected, or NULL */
    unsigned terminal_width; /* 0 if the text is not for a terminal */
    bool colour;
} pfw_report_style;

/* Those of replay, ending in NULL, so that a slip is found before its folder is written. */
extern const char *const PFW_REPLAY_TABLES[];

/* Table holds the findings and methods; json, html and yaml hold the warnings too. Call it once. */
PFW_MUST_USE pfw_status pfw_report_write(pfw_buffer *out, pfw_report *report,
                                         const pfw_report_style *style, pfw_error *error);

/* The formats for people. A failed allocation is remembered in out. */
void pfw_write_screen(pfw_buffer *out, const pfw_result *result, const pfw_report_style *style);
void pfw_write_page(pfw_buffer *out, const pfw_result *result, const pfw_report_style *style);

static inline bool pfw_style_wants(const pfw_report_style *style, const pfw_section *section)
{
    return !style->table || strcmp(style->table, section->spec.name) == 0;
}

#endif
