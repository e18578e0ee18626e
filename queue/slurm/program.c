#include "queue/slurm/program.h"

#include "base/clock.h"
#include "base/files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONGEST_SECONDS 120.0
#define SECONDS_WHEN_CLOSING 3.0

enum { MOST_OUTPUT_BYTES = 64 * MIB, MOST_QUOTED_BYTES = 500, EXIT_NOT_RUN = 127 };

/* Any other variable could change what Slurm's programs do, as SBATCH_* and SQUEUE_* do, and sbatch would pass it on to
 * the node, where CUDA_VISIBLE_DEVICES would mean other cards. */
static const char *const kept_variables[] = {"PATH", "LD_LIBRARY_PATH", "SLURM_CONF", "SLURM_CONF_SERVER"};

static char **environment_of_programs(struct arena *arena)
{
    char **environment = arena_alloc(arena, (COUNT_OF(kept_variables) + 1) * sizeof *environment);
    for (size_t i = 0, count = 0; i < COUNT_OF(kept_variables); i++) {
        const char *value = getenv(kept_variables[i]);
        if (value)
            environment[count++] = arena_printf(arena, "%s=%s", kept_variables[i], value);
    }
    return environment;
}

/* Not posix_spawn(), which cannot tie a child to its parent's life. An sbatch that outlived a killed daemon could
 * submit its job long after the next daemon had given up on it. */
static pid_t start(const char *const *argv, char **environment, int output, int errors)
{
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid != 0)
        return pid;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(errors, STDERR_FILENO) >= 0 && dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0) {
        closefrom(STDERR_FILENO + 1);
        execvpe(argv[0], (char *const *)argv, environment);
    }
    _exit(EXIT_NOT_RUN);
}

/* False at the end of the stream. */
static bool read_some(int descriptor, struct buffer *text)
{
    char piece[16 * KIB];
    ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, piece, sizeof piece));
    buffer_add(text, piece, (size_t)GREATER(count, 0));
    return count > 0;
}

/* False unless both streams ended in time. */
static bool gather(int output, int errors, int closing, struct buffer *const texts[2])
{
    struct pollfd watched[] = {{output, POLLIN}, {errors, POLLIN}, {closing, POLLIN}};
    double deadline = clock_seconds() + LONGEST_SECONDS;
    while (watched[0].fd >= 0 || watched[1].fd >= 0) {
        double left = deadline - clock_seconds();
        if (left <= 0 || TEMP_FAILURE_RETRY(poll(watched, COUNT_OF(watched), (int)ceil(1000 * left))) < 0)
            return false;
        for (int i = 0; i < 2; i++)
            if (watched[i].revents && !read_some(watched[i].fd, texts[i]))
                watched[i].fd = -1;
        if (watched[2].revents) {
            watched[2].fd = -1;
            deadline = fmin(deadline, clock_seconds() + SECONDS_WHEN_CLOSING);
        }
    }
    return !texts[0]->overflowed;
}

const char *last_words(struct arena *arena, const char *text)
{
    struct buffer *line = buffer_new(arena, BUFFER_NO_CEILING);
    size_t length = strlen(text);
    for (const char *c = text + length - LESSER(length, MOST_QUOTED_BYTES); *c; c++) {
        if (!isspace((unsigned char)*c))
            buffer_add_char(line, *c);
        else if (line->length > 0 && c[1] && !isspace((unsigned char)c[1]))
            buffer_add_char(line, ' ');
    }
    return line->data;
}

static const char *describe_failure(struct arena *arena, const char *name, int status)
{
    if (!WIFEXITED(status))
        return arena_printf(arena, "%s gave no answer.", name);
    if (WEXITSTATUS(status) == EXIT_NOT_RUN)
        return arena_printf(arena, "%s cannot be run. It must be in the daemon's PATH.", name);
    return arena_printf(arena, "%s exited with status %d.", name, WEXITSTATUS(status));
}

static bool make_pipe(struct arena *reading, struct arena *writing, int ends[2])
{
    return pipe2(ends, O_CLOEXEC) == 0 && file_own(reading, ends[0]) >= 0 && file_own(writing, ends[1]) >= 0;
}

struct program_result program_run(struct arena *arena, const char *const *argv, int closing)
{
    struct buffer *const texts[] = {buffer_new(arena, MOST_OUTPUT_BYTES), buffer_new(arena, MOST_OUTPUT_BYTES)};
    struct arena writing = {0};
    int output[2];
    int errors[2];
    bool has_pipes = make_pipe(arena, &writing, output) && make_pipe(arena, &writing, errors);
    pid_t pid = has_pipes ? start(argv, environment_of_programs(arena), output[1], errors[1]) : -1;
    int cause = errno;
    arena_release(&writing);
    if (pid < 0)
        return (struct program_result){PROGRAM_CUT_SHORT, texts[0]->data,
                                       arena_printf(arena, "Cannot start %s: %s.", argv[0], strerrordesc_np(cause))};

    bool is_whole = gather(output[0], errors[0], closing, texts);
    if (!is_whole)
        kill(-pid, SIGKILL);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    struct program_result result = {status == 0 ? PROGRAM_SUCCEEDED : PROGRAM_FAILED, texts[0]->data,
                                    last_words(arena, texts[1]->data)};
    if (!is_whole || !WIFEXITED(status) || WEXITSTATUS(status) == EXIT_NOT_RUN)
        result.fate = PROGRAM_CUT_SHORT;
    if (!*result.complaint)
        result.complaint = describe_failure(arena, argv[0], status);
    return result;
}
