/* The files of src/view/page, which the build turns into this table. */
#ifndef PFW_VIEW_PAGE_H
#define PFW_VIEW_PAGE_H

typedef struct {
    const char *name;
    const char *text;
} pfw_page_file;

/* Ends with an entry whose name is NULL. */
extern const pfw_page_file PFW_PAGE_FILES[];

#endif
