#include "cli/tty.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    USUAL_WIDTH = 80, /* of a terminal that does not say */
    USUAL_HEIGHT = 24
};

unsigned pfw_terminal_width(int descriptor)
{
    struct winsize size;

    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : USUAL_WIDTH;
}

unsigned pfw_terminal_height(int descriptor)
{
    struct winsize size;

    return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_row ? size.ws_row : USUAL_HEIGHT;
}

bool pfw_terminal_is_dumb(void)
{
    const char *kind = getenv("TERM");

    return kind && strcmp(kind, "dumb") == 0;
}

bool pfw_terminal_wants_colour(int descriptor)
{
    const char *refusal = getenv("NO_COLOR");

    return isatty(descriptor) && !(refusal && *refusal) && !pfw_terminal_is_dumb();
}

bool pfw_locale_is_utf8(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG", NULL};

    for (const char *const *variable = variables; *variable; variable++) {
        const char *name = getenv(*variable);

        if (name && *name)
            return strcasestr(name, "utf-8") || strcasestr(name, "utf8");
    }
    return false;
}
