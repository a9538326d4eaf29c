/* The limits that Linux control groups, of version 1 or 2, put on this process. */
#ifndef PFW_BASE_CGROUP_H
#define PFW_BASE_CGROUP_H

#include "pfw/common.h"

/* The CPUs that the tightest quota of its group and those above allows, rounded up. UINT64_MAX if
 * there is none, or none can be read. root goes before /proc and /sys, and is "" but in tests. */
uint64_t pfw_cgroup_cpus(const char *root);

/* The same for the bytes of memory. */
uint64_t pfw_cgroup_memory(const char *root);

#endif
