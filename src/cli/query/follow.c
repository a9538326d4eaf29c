/* Events, and buckets in a pipe, are printed as they come. Any other answer is drawn again and
 * again on a terminal, and is written once at the end, as without --follow. */
#include "cli/query/follow.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/human.h"
#include "cli/query/names.h"
#include "cli/query/reply.h"
#include "cli/query/screen.h"
#include "cli/remarks.h"
#include "exec/plan.h"
#include "exec/sensitivity.h"
#include "model/claims.h"

const pfw_option PFW_FOLLOW_OPTIONS[] = {
    {"follow", 'f', NULL, pfw_option_flag, offsetof(pfw_follow_settings, is_wanted),
     "keep answering as the run grows, until it ends"},
    {"interval", 0, "TIME", pfw_option_duration, offsetof(pfw_follow_settings, times.interval_ns),
     "with --follow: how often to poll; the default is 250ms"},
    {"wait", 0, "TIME", pfw_option_duration, offsetof(pfw_follow_settings, times.wait_ns),
     "with --follow: how long to wait for a silent process or an undeclared name; the default is "
     "10s"},
    {0},
};

typedef struct {
    pfw_question *question;
    pfw_run *run;
    pfw_follower *follower;
    pfw_plan *streamed; /* NULL if the answer is whole */
    pfw_printer *printer;
    bool is_drawn;
    pfw_live_screen screen;
    bool is_stale;
    int64_t due_ns;
    bool has_told_stats;
    bool has_told_wait;
    uint64_t failed_files;
    void (*notice)(void *tool, const char *line); /* the tool's own */
} session;

/* When the first signal came, or 0. A signal handler can reach nothing but a global. */
static _Atomic int64_t interrupted_ns; // NOLINT(*-avoid-non-const-global-variables)

/* A later signal ends the process at once. timeout(1) sends two together, which count as one. */
static void note_interrupt(int number)
{
    int64_t first_ns = 0;
    int64_t now_ns = pfw_clock_ns();

    if (atomic_compare_exchange_strong(&interrupted_ns, &first_ns, now_ns) ||
        now_ns - first_ns < PFW_SECOND_NS / 2)
        return;
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

/* One that is ignored, as under nohup, stays so. */
static void catch_interrupts(void)
{
    static const int numbers[] = {SIGINT, SIGTERM};
    const struct sigaction noted = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
    struct sigaction before;

    for (size_t at = 0; at < PFW_COUNT_OF(numbers); at++) {
        if (sigaction(numbers[at], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[at], &noted, NULL);
    }
}

static bool has_reader_gone(void)
{
    struct pollfd out = {.fd = STDOUT_FILENO};

    return poll(&out, 1, 0) > 0 && out.revents & (POLLERR | POLLHUP);
}

static void show_notice(void *tool, const char *line)
{
    session *self = ((pfw_tool *)tool)->context;

    pfw_live_screen_erase(&self->screen);
    self->notice(tool, line);
}

static pfw_status settle(session *self, pfw_error *error)
{
    pfw_question *question = self->question;
    const pfw_output *output = &question->output;

    if (question->tool->run_options.no_refresh)
        return pfw_fail(error, PFW_USAGE, "--follow looks at the traces; leave --no-refresh out");
    question->follows = true;
    PFW_TRY(pfw_question_settle(question, pfw_terminal_width(STDOUT_FILENO), error));

    pfw_follow_mode mode = pfw_follow_mode_of(question->plan);
    bool has_rows = !output->path && output->format <= PFW_FORMAT_TSV;
    bool can_draw = output->terminal_width && !pfw_terminal_is_dumb();

    self->is_drawn =
        can_draw && (has_rows ? mode != PFW_FOLLOW_EVENTS : output->format == PFW_FORMAT_CHART);
    if (self->is_drawn || !has_rows || mode == PFW_FOLLOW_WHOLE)
        return PFW_OK;

    self->streamed = pfw_plan_extend(question->plan);
    if (output->format == PFW_FORMAT_LINES)
        pfw_plan_keep_lines(self->streamed);
    return pfw_follow_check(self->streamed, error);
}

static void tell_stats(session *self, const pfw_query_stats *stats)
{
    if (self->has_told_stats || !(stats->left_out || stats->estimated))
        return;
    pfw_live_screen_erase(&self->screen);
    pfw_tool_report_stats(self->question->tool, stats);
    self->has_told_stats = true;
}

static void tell_failure(void *context, const pfw_problem *problem)
{
    session *self = context;
    pfw_buffer line = {0};

    pfw_problem_describe(&line, problem);
    if (problem->kind == PFW_PROBLEM_FAILED && !self->failed_files++ && pfw_buffer_string(&line))
        show_notice(self->question->tool, line.data);
    pfw_buffer_free(&line);
}

static pfw_status ask_again(session *self, pfw_error *error)
{
    int64_t began_ns = pfw_clock_ns();
    pfw_query_stats stats = {0};

    if (!self->is_stale || began_ns < self->due_ns)
        return PFW_OK;
    PFW_TRY(pfw_live_screen_ask(&self->screen, self->question, self->run, &stats, error));
    tell_stats(self, &stats);
    self->is_stale = false;
    self->due_ns = pfw_follow_due_ns(began_ns);
    return PFW_OK;
}

static pfw_status draw(session *self, const pfw_follow_update *update, pfw_error *error)
{
    pfw_buffer line = {0};

    self->is_stale |= update->is_due;
    PFW_TRY(ask_again(self, error));

    pfw_buffer_add_text(&line, "following ");
    pfw_count_describe(&line, pfw_run_describe(self->run)->files, "trace");
    pfw_buffer_add_text(&line, " with ");
    pfw_count_describe(&line, pfw_run_describe(self->run)->events, "event");
    pfw_buffer_format(&line, "; processes: %s running, %s ended; Ctrl-C stops",
                      pfw_human_count((int64_t)(update->processes - update->ended_processes)).text,
                      pfw_human_count((int64_t)update->ended_processes).text);

    pfw_status status = pfw_buffer_string(&line)
                            ? pfw_live_screen_draw(&self->screen, line.data, error)
                            : pfw_fail_memory(error);

    pfw_buffer_free(&line);
    return status;
}

static pfw_status show(session *self, const pfw_follow_update *update, pfw_error *error)
{
    if (!self->failed_files && pfw_run_describe(self->run)->failed_files)
        pfw_run_problems(self->run, tell_failure, self);
    if (self->is_drawn)
        return draw(self, update, error);
    if (!self->streamed && !self->has_told_wait && update->ended_processes < update->processes) {
        pfw_tool_say(self->question->tool,
                     "this answer is written when the job ends, or on Ctrl-C");
        self->has_told_wait = true;
    }
    tell_stats(self,
               &(pfw_query_stats){.left_out = update->left_out, .estimated = update->estimated});
    if (update->rows)
        PFW_TRY(pfw_printer_add(self->printer, update->rows, error));
    return !self->question->output.path && has_reader_gone() ? PFW_END : PFW_OK;
}

/* PFW_END if the reader has closed the pipe. */
static pfw_status follow(session *self, pfw_error *error)
{
    for (bool has_stopped = false;;) {
        pfw_follow_update update;

        if (interrupted_ns && !has_stopped) {
            pfw_follower_stop(self->follower);
            has_stopped = true;
        }

        pfw_status status = pfw_follower_next(self->follower, &update, error);
        if (status != PFW_OK)
            return status == PFW_END ? PFW_OK : status;
        PFW_TRY(show(self, &update, error));
    }
}

static pfw_status start(session *self, pfw_follow_times times, pfw_error *error)
{
    const pfw_output *output = &self->question->output;
    pfw_tool *tool = self->question->tool;

    tool->run_options.may_be_empty = true;
    tool->run_options.notice = show_notice;
    tool->context = self;
    PFW_TRY(pfw_tool_open_run(tool, tool->words.items, tool->words.count, &self->run, error));
    if (output->path) /* hours should not pass before it is refused */
        PFW_TRY(pfw_run_check_output(self->run, output->path, output->force, error));
    if (self->streamed)
        PFW_TRY(pfw_printer_open(output, self->run, &self->printer, error));
    PFW_TRY(pfw_follower_open(self->run, self->streamed, times, &self->follower, error));

    catch_interrupts();
    if (!pfw_run_describe(self->run)->files)
        pfw_tool_say(tool, "no traces yet; waiting for some");
    return PFW_OK;
}

/* Only now, since a live trace is always cut short, and a name may have been yet to come. */
static void remark(const session *self)
{
    pfw_tool *tool = self->question->tool;

    pfw_tool_report_problems(tool, self->run, pfw_plan_sensitivity(self->streamed));
    pfw_warn_of_missing_names(tool, self->run, self->question);
    pfw_warn_of_near_names(tool, self->run);
}

pfw_status pfw_question_follow(pfw_question *question, pfw_follow_times times, pfw_error *error)
{
    session self = {question, .notice = question->tool->run_options.notice};
    pfw_status status = settle(&self, error);

    if (status == PFW_OK)
        status = start(&self, times, error);
    if (status == PFW_OK)
        status = follow(&self, error);
    pfw_live_screen_erase(&self.screen);
    pfw_follower_close(self.follower);

    if (status == PFW_OK && self.streamed)
        remark(&self);
    else if (status == PFW_OK)
        status = pfw_question_answer(question, self.run, error);

    pfw_printer_close(self.printer);
    pfw_run_close(self.run);
    pfw_plan_close(self.streamed);
    pfw_live_screen_free(&self.screen);
    return status;
}
