#include "cli/query/screen.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/io.h"
#include "base/output_file.h"

#define UP "\033[%zuA"
#define CLEAR_LINE "\033[2K"
#define CLEAR_BELOW "\033[J"
#define NO_WRAP "\033[?7l"
#define WRAP "\033[?7h"

enum {
    OTHER_LINES = 2 /* the last line, and the cursor's */
};

void pfw_live_screen_free(pfw_live_screen *screen)
{
    pfw_buffer_free(&screen->answer);
    pfw_buffer_free(&screen->shown);
}

static pfw_status read_back(pfw_buffer *text, int descriptor, pfw_error *error)
{
    size_t length = (size_t)lseek(descriptor, 0, SEEK_END);

    text->length = 0;

    char *room = pfw_buffer_room(text, length);
    if (!room)
        return pfw_fail_memory(error);
    if (pfw_read_at(descriptor, room, length, 0) != (ssize_t)length)
        return pfw_fail_errno(error, "cannot read the answer back");
    text->length = length;
    return PFW_OK;
}

pfw_status pfw_live_screen_ask(pfw_live_screen *screen, const pfw_question *question, pfw_run *run,
                               pfw_query_stats *stats, pfw_error *error)
{
    pfw_output output = question->output;

    output.terminal_width = pfw_terminal_width(STDOUT_FILENO);
    output.descriptor = memfd_create("answer", MFD_CLOEXEC);
    if (output.descriptor < 0)
        return pfw_fail_errno(error, "cannot make room for the answer");
    screen->keeps_end = output.format != PFW_FORMAT_CHART &&
                        pfw_follow_mode_of(question->plan) == PFW_FOLLOW_BUCKETS;

    pfw_status status = pfw_output_plan(&output, run, question->plan, stats, error);

    if (status == PFW_OK)
        status = read_back(&screen->answer, output.descriptor, error);
    close(output.descriptor);
    return status;
}

static pfw_bytes take_line(pfw_bytes *text)
{
    const char *newline = memchr(text->data, '\n', text->length);
    pfw_bytes line = {text->data, newline ? (size_t)(newline - text->data) : text->length};

    *text = pfw_bytes_after(*text, line.length + (newline != NULL));
    return line;
}

static void add_line(pfw_buffer *out, pfw_bytes line)
{
    pfw_buffer_add_text(out, CLEAR_LINE);
    pfw_buffer_add(out, line);
    pfw_buffer_add_byte(out, '\n');
}

/* The first line heads the others, so it always stays. Gives the number of lines. */
static size_t add_answer(pfw_buffer *out, const pfw_live_screen *screen, size_t room)
{
    size_t count = 0;

    for (pfw_bytes rest = pfw_buffer_bytes(&screen->answer); rest.length; count++)
        take_line(&rest);

    size_t hidden = count - PFW_MIN(count, room);
    size_t first_hidden = screen->keeps_end ? 1 : room;
    pfw_bytes rest = pfw_buffer_bytes(&screen->answer);

    for (size_t at = 0; at < count; at++) {
        pfw_bytes line = take_line(&rest);

        if (at < first_hidden || at >= first_hidden + hidden)
            add_line(out, line);
    }
    return count - hidden;
}

static pfw_status replace(const pfw_live_screen *screen, pfw_bytes frame, pfw_error *error)
{
    pfw_buffer out = {0};

    if (screen->shown_lines)
        pfw_buffer_format(&out, "\r" UP, screen->shown_lines);
    pfw_buffer_add_text(&out, NO_WRAP);
    pfw_buffer_add(&out, frame);
    pfw_buffer_add_text(&out, WRAP CLEAR_BELOW);

    pfw_status status = pfw_buffer_status(&out, error);

    if (status == PFW_OK)
        status = pfw_output_file_save(NULL, pfw_buffer_bytes(&out), error);
    pfw_buffer_free(&out);
    return status;
}

pfw_status pfw_live_screen_draw(pfw_live_screen *screen, const char *last_line, pfw_error *error)
{
    size_t room = PFW_MAX(pfw_terminal_height(STDOUT_FILENO), OTHER_LINES + 1U) - OTHER_LINES;
    pfw_buffer frame = {0};
    size_t lines = add_answer(&frame, screen, room) + 1;

    add_line(&frame, pfw_bytes_of(last_line));

    pfw_status status = pfw_buffer_status(&frame, error);

    if (status == PFW_OK &&
        !pfw_bytes_equal(pfw_buffer_bytes(&frame), pfw_buffer_bytes(&screen->shown)))
        status = replace(screen, pfw_buffer_bytes(&frame), error);
    pfw_buffer_free(&screen->shown);
    screen->shown = frame;
    screen->shown_lines = lines;
    return status;
}

void pfw_live_screen_erase(pfw_live_screen *screen)
{
    pfw_error ignored;

    if (screen->shown_lines && replace(screen, PFW_LITERAL(""), &ignored) == PFW_OK)
        screen->shown_lines = screen->shown.length = 0;
}
