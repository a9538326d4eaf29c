#include "cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/human.h"
#include "cli/tty.h"

#define ERASE_TO_END "\x1b[K"

enum {
    FIRST_DRAWN_AFTER_NS = 200000000,
    REDRAWN_AFTER_NS = 100000000,
    BAR_WIDTH = 24
};

void pfw_progress_erase(pfw_progress *progress)
{
    if (progress->is_shown)
        fputs("\r" ERASE_TO_END, stderr);
    progress->is_shown = false;
}

static void draw(pfw_progress *progress, double done_bytes, double total_bytes, unsigned width)
{
    double rate = done_bytes * PFW_SECOND_NS / (double)(progress->drawn_ns - progress->began_ns);
    double seconds_left = ceil((total_bytes - done_bytes) / rate);
    char bar[BAR_WIDTH + 1] = "";
    char line[256];

    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < BAR_WIDTH * done_bytes / total_bytes ? '#' : '-';
    snprintf(line, sizeof line, "%s [%s] %2.0f%% of %s, %s, %s left",
             progress->label ? progress->label : "indexing", bar,
             floor(100 * done_bytes / total_bytes), pfw_human_bytes(total_bytes).text,
             pfw_human_bandwidth(rate).text, pfw_human_time(seconds_left * PFW_SECOND_NS).text);

    /* A line that wrapped could not be erased. */
    fprintf(stderr, "\r%.*s" ERASE_TO_END, (int)width - 1, line);
    progress->is_shown = true;
}

void pfw_progress_update(pfw_progress *progress, uint64_t done_bytes, uint64_t total_bytes)
{
    int64_t now_ns = pfw_clock_ns();

    if (done_bytes >= total_bytes) {
        pfw_progress_erase(progress);
        progress->began_ns = 0;
        return;
    }
    if (!progress->began_ns)
        progress->began_ns = now_ns;
    if (!done_bytes || now_ns - progress->began_ns < FIRST_DRAWN_AFTER_NS ||
        now_ns - progress->drawn_ns < REDRAWN_AFTER_NS)
        return;

    unsigned width = pfw_terminal_width(STDERR_FILENO);

    progress->drawn_ns = now_ns;
    if (width && !pfw_terminal_is_dumb())
        draw(progress, (double)done_bytes, (double)total_bytes, width);
}
