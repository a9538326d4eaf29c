/* Babeltrace refuses a whole trace for one stream that is cut, or one file that is no stream. It is
 * then given a folder of links, in which those are trimmed or left out. */
#ifndef PFW_IMPORT_CTF_LINKS_H
#define PFW_IMPORT_CTF_LINKS_H

#include "pfw/common.h"

/* Makes a folder with links to the metadata and the streams of another. */
PFW_MUST_USE pfw_status pfw_ctf_links_make(const char *folder, const char *link_folder,
                                           pfw_error *error);

/* Replaces the link to the stream that Babeltrace's message names by a copy without its last
 * packet. PFW_END if the message names none that is still a link. */
PFW_MUST_USE pfw_status pfw_ctf_links_trim(const char *link_folder, const char *message,
                                           pfw_error *error);

#endif
