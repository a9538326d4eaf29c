/* The reports, each in the file of its name. */
#ifndef PFW_REPORT_MAKERS_H
#define PFW_REPORT_MAKERS_H

#include "report/reporter.h"

pfw_report_maker pfw_make_summary;
pfw_report_maker pfw_make_diagnose;
pfw_report_maker pfw_make_budget;
pfw_report_maker pfw_make_steps;
pfw_report_maker pfw_make_phases;
pfw_report_maker pfw_make_ranks;
pfw_report_maker pfw_make_overlap;
pfw_report_maker pfw_make_io;
pfw_report_maker pfw_make_dataflow;
pfw_report_maker pfw_make_histogram;
pfw_report_maker pfw_make_tree;
pfw_report_maker pfw_make_compare;
pfw_report_maker pfw_make_scaling;
pfw_report_maker pfw_make_fit;
pfw_report_maker pfw_make_dlio;
pfw_report_maker pfw_make_replay;
pfw_report_maker pfw_make_latency;
pfw_report_maker pfw_make_idle;
pfw_report_maker pfw_make_gpu;

/* What only a page of every report holds. */
pfw_report_maker pfw_make_compute_fit;
pfw_report_maker pfw_make_budget_with_heat_maps;
pfw_report_maker pfw_make_slowest_calls;

/* Usage errors in the options of one report. */
PFW_MUST_USE pfw_status pfw_check_compare(const pfw_report_options *options, pfw_error *error);
PFW_MUST_USE pfw_status pfw_check_dlio(const pfw_report_options *options, pfw_error *error);
PFW_MUST_USE pfw_status pfw_check_latency(const pfw_report_options *options, pfw_error *error);
PFW_MUST_USE pfw_status pfw_check_replay(const pfw_report_options *options, pfw_error *error);

#endif
