#include "base/interrupt.h"

#include "base/error.h"

static const int INTERRUPTS[] = {SIGINT, SIGTERM, SIGHUP};

static bool would_end_process(int number)
{
    struct sigaction action;

    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL;
}

void pfw_interrupts_block(sigset_t *blocked)
{
    sigset_t before;

    pthread_sigmask(SIG_BLOCK, NULL, &before);
    sigemptyset(blocked);
    for (size_t at = 0; at < PFW_COUNT_OF(INTERRUPTS); at++)
        if (would_end_process(INTERRUPTS[at]) && !sigismember(&before, INTERRUPTS[at]))
            sigaddset(blocked, INTERRUPTS[at]);
    pthread_sigmask(SIG_BLOCK, blocked, NULL);
}

void pfw_interrupts_unblock(const sigset_t *blocked)
{
    pthread_sigmask(SIG_UNBLOCK, blocked, NULL);
}

bool pfw_interrupt_is_pending(void *context)
{
    sigset_t pending;

    (void)context;
    sigpending(&pending);
    for (size_t at = 0; at < PFW_COUNT_OF(INTERRUPTS); at++)
        if (sigismember(&pending, INTERRUPTS[at]) && would_end_process(INTERRUPTS[at]))
            return true;
    return false;
}

pfw_status pfw_interrupt_check(pfw_error *error)
{
    return pfw_interrupt_is_pending(NULL) ? pfw_fail(error, PFW_CANCELLED, "interrupted") : PFW_OK;
}
