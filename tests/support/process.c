#include "tests/support/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_ARGUMENTS = 32, STATUS_NOT_STARTED = 127, STATUS_SIGNALLED = 128 };

const char *program_path(const char *name)
{
    return text_of("%s/%s", program_directory(&test_arena), name);
}

static int open_for_child(const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    assert_true(descriptor >= 0);
    return descriptor;
}

struct process process_start(const char *program, const char *const *arguments)
{
    char *words[MOST_ARGUMENTS] = {arena_copy(&test_arena, program[0] == '/' ? program : program_path(program))};
    for (int i = 0; arguments[i]; i++) {
        assert_true(i + 2 < MOST_ARGUMENTS);
        words[i + 1] = arena_copy(&test_arena, arguments[i]);
    }

    static int started;
    started++;
    struct process process = {.output_path = scratch_path(text_of("output-%d", started)),
                              .errors_path = scratch_path(text_of("errors-%d", started))};
    int output = open_for_child(process.output_path);
    int errors = open_for_child(process.errors_path);
    process.pid = fork();
    if (process.pid == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && dup2(output, STDOUT_FILENO) >= 0 &&
            dup2(errors, STDERR_FILENO) >= 0)
            execv(words[0], words);
        _exit(STATUS_NOT_STARTED);
    }
    close(output);
    close(errors);
    assert_true(process.pid > 0);
    return process;
}

bool process_has_ended(struct process *process)
{
    int status = 0;
    if (process->pid != 0 && waitpid(process->pid, &status, WNOHANG) == process->pid) {
        process->pid = 0;
        process->status = WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
    }
    return process->pid == 0;
}

void process_end(struct process *process, int signal)
{
    if (process->pid != 0)
        kill(process->pid, signal);
    for (double since = clock_seconds(); !process_has_ended(process); usleep(2000))
        if (clock_seconds() - since > PATIENCE_SECONDS)
            kill(process->pid, SIGKILL);
}

struct process process_run(const char *program, const char *const *arguments)
{
    struct process process = process_start(program, arguments);
    process_end(&process, 0);
    if (process.status >= STATUS_NOT_STARTED || process_has_sanitizer_report(&process))
        fail_test("%s did not start, crashed or hung (status %d):\n%s", program, process.status,
                  process_errors(&process));
    return process;
}

const char *process_output(const struct process *process)
{
    return read_file(process->output_path)->data;
}

const char *process_errors(const struct process *process)
{
    return read_file(process->errors_path)->data;
}

bool process_has_sanitizer_report(const struct process *process)
{
    const char *errors = process_errors(process);
    return strstr(errors, "Sanitizer") || strstr(errors, "runtime error:");
}

/* The end of the line "PID (NAME) STATE PARENT ...", from STATE on. */
static const char *state_and_parent(pid_t pid)
{
    char line[512] = "";
    int descriptor = open(text_of("/proc/%d/stat", pid), O_RDONLY | O_CLOEXEC);
    ssize_t length = descriptor < 0 ? 0 : read(descriptor, line, sizeof line - 1);
    if (descriptor >= 0)
        close(descriptor);
    const char *name_end = length > 0 ? strrchr(line, ')') : NULL;
    return name_end ? arena_copy(&test_arena, name_end + 2) : "X 0";
}

pid_t process_parent(pid_t pid)
{
    /* A zombie has ended, though nobody has collected it yet. */
    const char *fields = state_and_parent(pid);
    return fields[0] == 'Z' || fields[0] == 'X' ? 0 : (pid_t)strtol(fields + 1, NULL, 10);
}

void process_freeze(pid_t pid)
{
    assert_int_equal(kill(pid, SIGSTOP), 0);
    wait_until(state_and_parent(pid)[0] == 'T');
}
