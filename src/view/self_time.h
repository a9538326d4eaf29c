/* Puts the self time of a summary's spans where it was spent. */
#ifndef PFW_VIEW_SELF_TIME_H
#define PFW_VIEW_SELF_TIME_H

#include "view/picture.h"

/* Replaces each span by density: its self time, spread over what no span inside it covers. */
void pfw_picture_spread_spans(pfw_picture *picture);

#endif
