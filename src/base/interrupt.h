/* Delays the signals that ask a process to end, so that it can first remove what it has half made.
 * Work that runs meanwhile polls for them, and gives up. */
#ifndef PFW_BASE_INTERRUPT_H
#define PFW_BASE_INTERRUPT_H

#include <signal.h>

#include "pfw/common.h"

/* Blocks them in this thread and in those that it starts later. One that the program handles,
 * ignores or blocks is left alone. */
void pfw_interrupts_block(sigset_t *blocked);

/* On the same thread. One that came meanwhile ends the process here. */
void pfw_interrupts_unblock(const sigset_t *blocked);

/* Fits cancelled in pfw_run_options, and does not use the context. Safe on any thread. */
bool pfw_interrupt_is_pending(void *context);

/* PFW_CANCELLED if one is pending. */
PFW_MUST_USE pfw_status pfw_interrupt_check(pfw_error *error);

#endif
