/* The mark by which pfw knows a file that it wrote. It is no part of the contents, so no reader of
 * any format meets it, and writing to the file voids it.
 *
 * It is kept twice, since NFS 3 has no extended attributes and Lustre keeps times in whole seconds:
 * the attribute user.pfw.written holds the size and the time of modification, and that time's
 * digits below the millisecond are a checksum of the size and the seconds. */
#ifndef PFW_BASE_OUTPUT_MARK_H
#define PFW_BASE_OUTPUT_MARK_H

typedef enum {
    PFW_MARK_ABSENT,
    PFW_MARK_VALID,
    PFW_MARK_RESIZED, /* pfw wrote the file, and something else has changed its length since */
} pfw_output_mark;

/* Marks a file after its last write, as far as the file system allows. */
void pfw_output_mark_set(int descriptor);

/* Follows links. */
pfw_output_mark pfw_output_mark_of(const char *path);

#endif
