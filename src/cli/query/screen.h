/* An answer that is drawn again in place on the terminal, with messages scrolling above it. */
#ifndef PFW_CLI_QUERY_SCREEN_H
#define PFW_CLI_QUERY_SCREEN_H

#include "base/buffer.h"
#include "cli/question.h"

/* Empty when zeroed. */
typedef struct {
    pfw_buffer answer;
    bool keeps_end; /* if it is too long for the terminal */
    pfw_buffer shown;
    size_t shown_lines;
} pfw_live_screen;

void pfw_live_screen_free(pfw_live_screen *screen);

/* Replaces the answer, and draws nothing. */
PFW_MUST_USE pfw_status pfw_live_screen_ask(pfw_live_screen *screen, const pfw_question *question,
                                            pfw_run *run, pfw_query_stats *stats, pfw_error *error);

/* Draws the answer and a last line, unless those are what it shows. */
PFW_MUST_USE pfw_status pfw_live_screen_draw(pfw_live_screen *screen, const char *last_line,
                                             pfw_error *error);

/* Leaves the cursor where the answer began. */
void pfw_live_screen_erase(pfw_live_screen *screen);

#endif
