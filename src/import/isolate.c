#include "import/isolate.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"

typedef struct {
    bool is_complete;
    pfw_status status;
    pfw_error error;
    max_align_t result[];
} outcome;

static _Noreturn void work_as_child(pfw_isolated_work *work, const void *context, outcome *shared)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO); /* libtracecmd prints there */
    shared->status = work(context, shared->result, &shared->error);
    shared->is_complete = true;
    _exit(0);
}

static pfw_status describe_end(int ending, const char *path, const char *library, pfw_error *error)
{
    if (WIFSIGNALED(ending) && (WTERMSIG(ending) == SIGKILL || WTERMSIG(ending) == SIGXFSZ))
        return pfw_fail(error, PFW_SYSTEM, "%s: its reader was stopped: %s", path,
                        strsignal(WTERMSIG(ending)));
    return pfw_fail(error, PFW_BAD_INPUT, "%s: is damaged in a way that crashes %s (%s)", path,
                    library, WIFSIGNALED(ending) ? strsignal(WTERMSIG(ending)) : "it exited");
}

pfw_status pfw_isolate(pfw_isolated_work *work, const void *context, void *result,
                       size_t result_size, const char *path, const char *library, pfw_error *error)
{
    size_t size = sizeof(outcome) + result_size;
    outcome *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pfw_status status;
    int ending = 0;

    if (shared == MAP_FAILED)
        return pfw_fail_memory(error);

    pid_t child = fork();
    if (child == 0)
        work_as_child(work, context, shared);
    while (child > 0 && waitpid(child, &ending, 0) < 0 && errno == EINTR)
        continue;

    if (child < 0) {
        status = pfw_fail_errno(error, "%s: cannot start its reader", path);
    } else if (!shared->is_complete) {
        status = describe_end(ending, path, library, error);
    } else {
        status = shared->status;
        *error = shared->error;
        memcpy(result, shared->result, result_size);
    }
    munmap(shared, size);
    return status;
}
