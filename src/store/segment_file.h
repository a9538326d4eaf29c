/* The inside of a segment, for src/store alone. A table's file is held as a segment too. */
#ifndef PFW_STORE_SEGMENT_FILE_H
#define PFW_STORE_SEGMENT_FILE_H

#include "store/manifest.h"
#include "store/segment.h"

struct pfw_segment {
    pfw_file_label label;
    const char *folder_path; /* NULL for scratch */
    int descriptor;          /* -1 if each read opens the file */
    /* A scratch segment starts in memory, and goes on in a temporary file. */
    char *memory;
    size_t memory_bytes;
    char path[];
};

/* An empty one, or NULL. folder_path must outlive it. */
pfw_segment *pfw_segment_new(const char *folder_path, const pfw_file_name *name);
void pfw_segment_close(pfw_segment *segment);

/* PFW_END if the file is gone. */
PFW_MUST_USE pfw_status pfw_segment_open(const pfw_folder *folder, const pfw_file_label *label,
                                         pfw_segment **segment, pfw_error *error);

/* Closes the descriptor if they are running short, as when a run has hundreds of folders. */
void pfw_segment_spare_descriptor(pfw_segment *segment);

#endif
