/* What the terminal can do, if there is one. */
#ifndef PFW_CLI_TTY_H
#define PFW_CLI_TTY_H

#include <stdbool.h>

/* 0 if the descriptor is no terminal. */
unsigned pfw_terminal_width(int descriptor);

/* Its lines; the usual number if it does not say. */
unsigned pfw_terminal_height(int descriptor);

/* Whether TERM says that escape sequences are not understood. */
bool pfw_terminal_is_dumb(void);

/* Whether it is a terminal, and neither NO_COLOR nor TERM=dumb forbids colour. */
bool pfw_terminal_wants_colour(int descriptor);

/* By the locale's name, which describes the terminal even where that locale is not installed. */
bool pfw_locale_is_utf8(void);

#endif
