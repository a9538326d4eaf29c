/* Moved. */
#include "report/budget/aggregated.h"
