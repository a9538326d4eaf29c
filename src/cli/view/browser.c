#include "cli/view/browser.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io.h"

#define ENDING ".html"

static const char *setting(const char *name, const char *otherwise)
{
    const char *value = getenv(name);

    return value && *value ? value : otherwise;
}

static bool is_remote(void)
{
    return setting("SSH_CONNECTION", NULL);
}

bool pfw_browser_is_near(void)
{
    bool has_display = setting("DISPLAY", NULL) || setting("WAYLAND_DISPLAY", NULL);

    return setting("BROWSER", NULL) || (has_display && !is_remote());
}

/* mkostemps gives it mode 0600. */
static pfw_status write_redirect(pfw_redirect_file *redirect, const char *url, pfw_error *error)
{
    const char *folder = setting("XDG_RUNTIME_DIR", pfw_temporary_folder());

    snprintf(redirect->path, sizeof redirect->path, "%s/pfw-view-XXXXXX" ENDING, folder);

    int descriptor = mkostemps(redirect->path, strlen(ENDING), O_CLOEXEC);

    if (descriptor < 0) {
        redirect->path[0] = '\0';
        return pfw_fail_errno(error, "%s", folder);
    }

    int written = dprintf(descriptor,
                          "<!doctype html><meta http-equiv=\"refresh\" content=\"0;url=%s\">"
                          "<title>pfw-view</title><a href=\"%s\">Open pfw-view</a>\n",
                          url, url);

    close(descriptor);
    return written < 0 ? pfw_fail_errno(error, "%s", redirect->path) : PFW_OK;
}

/* The browser outlives the server, so it shares no terminal, output or signal with it. Nobody
 * waits for it, yet SIGCHLD is not ignored: a converter that is started later would inherit that.
 */
static int spawn_apart(char *const *command)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;
    pid_t browser;

    posix_spawn_file_actions_init(&actions);
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        posix_spawn_file_actions_addopen(&actions, descriptor, "/dev/null", O_RDWR, 0);

    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);

    int fault = posix_spawnp(&browser, command[0], &actions, &attributes, command, environ);

    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return fault;
}

pfw_status pfw_browser_open(pfw_redirect_file *redirect, const char *url, pfw_error *error)
{
    char *const command[] = {(char *)setting("BROWSER", "xdg-open"), redirect->path, NULL};

    PFW_TRY(write_redirect(redirect, url, error));
    errno = spawn_apart(command);
    return errno ? pfw_fail_errno(error, "%s", command[0]) : PFW_OK;
}

void pfw_redirect_file_remove(const pfw_redirect_file *redirect)
{
    if (redirect->path[0])
        unlink(redirect->path);
}

void pfw_browser_advise_tunnel(pfw_tool *tool, unsigned port)
{
    char host[HOST_NAME_MAX + 1] = "";

    if (!is_remote() || gethostname(host, HOST_NAME_MAX) != 0)
        return;

    const struct passwd *user = getpwuid(getuid());

    pfw_tool_say(tool, "to open that URL on your own machine, first run this there:");
    fprintf(stderr, "    ssh -N -L %u:127.0.0.1:%u %s%s%s\n", port, port, user ? user->pw_name : "",
            user ? "@" : "", host);
}
