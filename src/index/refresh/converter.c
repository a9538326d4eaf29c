#include "index/refresh/converter.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <link.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/interrupt.h"
#include "base/peers.h"
#include "index/refresh/folder_index.h"

#define PROGRAM "pfw-import"

enum {
    POLL_MS = 20
};

/* Finds the file that this code was loaded from. */
static int find_own_file(struct dl_phdr_info *object, size_t size, void *path)
{
    uintptr_t own = (uintptr_t)find_own_file - object->dlpi_addr;

    (void)size;
    for (size_t at = 0; at < object->dlpi_phnum; at++) {
        const ElfW(Phdr) *part = &object->dlpi_phdr[at];

        if (part->p_type == PT_LOAD && own - part->p_vaddr < part->p_memsz)
            return realpath(object->dlpi_name[0] ? object->dlpi_name : "/proc/self/exe", path) ? 1
                                                                                               : -1;
    }
    return 0;
}

/* The one that was installed with this code, since a notebook or a batch job often has another on
 * its PATH, or none. Otherwise the bare name. */
static pfw_path find_program(void)
{
    /* From a tool, from lib, from lib/ARCH or a build's Python package, and from site-packages. */
    static const char *const places[] = {PROGRAM, "../bin/" PROGRAM, "../../bin/" PROGRAM,
                                         "../../../../bin/" PROGRAM};
    char own[PATH_MAX];
    struct stat own_status;
    struct stat status;

    if (dl_iterate_phdr(find_own_file, own) == 1 && stat(own, &own_status) == 0) {
        const char *folder = dirname(own);

        for (size_t at = 0; at < PFW_COUNT_OF(places); at++) {
            pfw_path path = pfw_path_join(folder, places[at]);

            /* The way up can lead to a folder such as /tmp, where anyone can leave a program. */
            if (stat(path.text, &status) == 0 && status.st_uid == own_status.st_uid)
                return path;
        }
    }
    return (pfw_path){PROGRAM};
}

/* 0, or errno. The child has a process group of its own: it ends when the run hangs up, and not at
 * a Ctrl-C that the program handles. */
static int spawn(pfw_path *program, int socket, pid_t *child)
{
    char argument[] = PFW_CONVERTER_ARGUMENT;
    char *arguments[] = {program->text, argument, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;

    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawn_file_actions_init(&actions);

    int cause = posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    if (!cause)
        cause = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (!cause)
        cause = posix_spawnp(child, program->text, &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

static pfw_status start(pfw_child_process *child, const char *subject, pfw_error *error)
{
    pfw_path program = find_program();
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return pfw_fail_errno(error, "%s: cannot start " PROGRAM, subject);
    *child = (pfw_child_process){.socket = ends[0], .parent = getpid()};

    int cause = spawn(&program, ends[1], &child->pid);
    close(ends[1]);
    if (!cause)
        return PFW_OK;
    close(ends[0]);
    return pfw_fail(error, PFW_SYSTEM, "%s: needs converting, and %s cannot be run: %s", subject,
                    program.text, strerror(cause));
}

/* PFW_END if the child has gone. */
static pfw_status receive(int socket, const pfw_run_options *options, pfw_buffer *message,
                          pfw_error *error)
{
    do {
        PFW_TRY(pfw_interrupt_check(error));
        PFW_TRY(pfw_check_cancelled(options, error));
    } while (poll(&(struct pollfd){socket, POLLIN, 0}, 1, POLL_MS) <= 0);
    return pfw_message_receive(socket, message) ? PFW_OK : PFW_END;
}

static void pass_on(pfw_message_kind kind, pfw_wire *in, const pfw_trace_folder *folder,
                    const pfw_run_options *options)
{
    if (kind == PFW_MESSAGE_PROGRESS) {
        uint64_t done_bytes = pfw_get_unsigned(in);

        if (options->progress)
            options->progress(options->context, done_bytes, pfw_get_unsigned(in));
    } else {
        const char *name = pfw_get_text(in);
        const char *text = pfw_get_text(in);

        if (name && text)
            pfw_notice(options, "warning: %s%s: %s", folder->prefix, name, text);
    }
}

/* The child works inside the trace folder, and calls that ".". */
static pfw_status fail_in(const pfw_trace_folder *folder, pfw_status status, pfw_error *error)
{
    const char *message = error->message;

    if (strncmp(message, "./", 2) == 0)
        return pfw_fail(error, status, "%s%s", folder->prefix, message + 2);
    return pfw_fail(error, status, "%s: %s", folder->path,
                    strncmp(message, ".: ", 3) == 0 ? message + 3 : message);
}

static pfw_status await_answer(int socket, const pfw_trace_folder *folder,
                               const pfw_run_options *options, pfw_conversions *answer,
                               const char **converted, pfw_error *error)
{
    for (;;) {
        PFW_TRY(receive(socket, options, &answer->bytes, error));

        pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&answer->bytes));
        pfw_message_kind kind = (pfw_message_kind)pfw_get_unsigned(&in);
        if (kind != PFW_MESSAGE_ANSWER) {
            pass_on(kind, &in, folder, options);
            continue;
        }

        pfw_status status = pfw_get_outcome(&in, error);
        if (status != PFW_OK)
            return fail_in(folder, status, error);
        *converted = pfw_get_text(&in);
        return pfw_conversions_get(&in, answer) && *converted ? PFW_OK : PFW_END;
    }
}

pfw_status pfw_converter_ask(const pfw_conversion_request *request, const pfw_trace_folder *folder,
                             pfw_listing *listing, const pfw_run_options *options,
                             pfw_conversions *answer, const char **converted, pfw_error *error)
{
    pfw_trace_path path;
    const char *subject = request->names.count
                              ? pfw_trace_path_of(folder, request->names.items[0], &path)
                              : folder->path;
    pfw_buffer message = {0};
    pfw_child_process child;
    sigset_t blocked;

    PFW_TRY(start(&child, subject, error));

    /* After Ctrl-C the prompt comes back only once the child has removed what it had half made. */
    pfw_interrupts_block(&blocked);
    pfw_conversion_request_put(&message, request);

    pfw_status status = pfw_message_send(child.socket, &message)
                            ? await_answer(child.socket, folder, options, answer, converted, error)
                            : PFW_END;
    bool stays = status == PFW_OK && request->mode == PFW_CONVERT_IN_SCRATCH;

    if (stays && !PFW_PUSH(listing->children, child))
        status = pfw_fail_memory(error);
    if (!stays || status != PFW_OK)
        pfw_child_process_close(&child);
    pfw_interrupts_unblock(&blocked);
    pfw_buffer_free(&message);

    if (status == PFW_END)
        return pfw_fail(error, PFW_SYSTEM,
                        "%s: " PROGRAM " did not convert it: it was killed, or is of another "
                        "version than " PFW_VERSION,
                        subject);
    return status;
}
