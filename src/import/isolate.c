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

#include "base/cancel.h"

enum {
    POLL_NS = 20000000
};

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
    return pfw_fail(error, PFW_BAD_INPUT,
                    "%s: crashes %s (%s); either it is damaged, or that library has a fault", path,
                    library, WIFSIGNALED(ending) ? strsignal(WTERMSIG(ending)) : "it exited");
}

/* SIGCHLD is blocked, so that the wait for it ends at once. */
static pfw_status await_end(pid_t child, const sigset_t *ended, const pfw_run_options *run,
                            int *ending, pfw_error *error)
{
    pfw_status status = PFW_OK;

    while (waitpid(child, ending, WNOHANG) == 0) {
        if (run && status == PFW_OK && (status = pfw_check_cancelled(run, error)) != PFW_OK)
            kill(child, SIGKILL);
        sigtimedwait(ended, NULL, &(struct timespec){.tv_nsec = POLL_NS});
    }
    return status;
}

pfw_status pfw_isolate(pfw_isolated_work *work, const void *context, void *result,
                       size_t result_size, const char *path, const char *library,
                       const pfw_run_options *run, pfw_error *error)
{
    size_t size = sizeof(outcome) + result_size;
    outcome *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sigset_t ended;
    sigset_t before;
    int ending = 0;

    if (shared == MAP_FAILED)
        return pfw_fail_memory(error);

    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &ended, &before);

    pid_t child = fork();
    if (child == 0)
        work_as_child(work, context, shared);

    pfw_status status = child < 0 ? pfw_fail_errno(error, "%s: cannot start its reader", path)
                                  : await_end(child, &ended, run, &ending, error);
    if (status == PFW_OK && !shared->is_complete) {
        status = describe_end(ending, path, library, error);
    } else if (status == PFW_OK) {
        status = shared->status;
        *error = shared->error;
        memcpy(result, shared->result, result_size);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    munmap(shared, size);
    return status;
}
