#include "client/commands.h"

#include "base/suggestion.h"

#include <limits.h>
#include <string.h>

const struct command commands[] = {
    {"run", command_run, "JOB.json [FILE...]", 1, INT_MAX, SUBMISSION_OPTIONS | FROM_TO(OPTION_OUTPUT, OPTION_FORMAT),
     "submit a job, show its progress, and download its results",
     "Submits a job, shows its progress, prints its warnings and summary, and\n"
     "downloads its results. The files that the job names are sent with it, from\n"
     "paths that start at the job's own file. A FILE stands in for the one of its\n"
     "name. Ctrl-C leaves the job running.\n\n"
     "  simq run job.json\n"
     "  simq run job.json --set time.end=5 --set 'name=longer run' -o long\n"
     "  simq run job.json --format h5,png\n"
     "  simq run job.json --dry-run\n"},
    {"submit", command_submit, "JOB.json [FILE...]", 1, INT_MAX, SUBMISSION_OPTIONS, "submit a job, and print its id",
     "Submits a job as run does, prints its id, and does not wait. With - for\n"
     "JOB.json, the job comes from standard input.\n\n"
     "  id=$(simq submit job.json)\n"
     "  simq submit next.json --set \"after=[$id]\" --set 'tags=[\"scan\"]'\n"},
    {"ls", command_ls, "", 0, 0, FILTER_OPTIONS | FROM_TO(OPTION_LIMIT, OPTION_IDS), "list jobs",
     "Lists everyone's jobs, newest first.\n\n"
     "  simq ls --mine --state queued,running\n"
     "  simq ls --queue\n"
     "  simq ls --tag scan --json | jq '.jobs[].summary'\n"},
    {"show", command_show, "ID...", 1, INT_MAX, JUST(OPTION_SPEC), "show a job's state, warnings and summary",
     "Shows a job's state, times, warnings and summary.\n\n"
     "  simq show 7\n"
     "  simq show 7 --spec > again.json\n"},
    {"wait", command_wait, "ID... | FILTER...", 0, INT_MAX, FILTER_OPTIONS, "wait until jobs have ended",
     "Waits for the jobs with these ids, or for those that match the filters now.\n"
     "It exits with 0 if all are done, and with 1 if one failed or was cancelled.\n\n"
     "  simq wait 7 8\n"
     "  simq wait --mine --tag scan && echo all done\n"},
    {"log", command_log, "ID", 1, 1, JUST(OPTION_FOLLOW), "print a job's log",
     "Prints a job's log.\n\n"
     "  simq log 7\n"
     "  simq log 7 --follow\n"},
    {"get", command_get, "ID [NAME...]", 1, INT_MAX, FROM_TO(OPTION_OUTPUT, OPTION_WAIT), "download a job's results",
     "Downloads all of a job's results, or those named. An array's name may end in a\n"
     "format. A download that broke off goes on from there. With -o - one file goes\n"
     "to standard output.\n\n"
     "  simq get 7 --list\n"
     "  simq get 7 --wait -o results\n"
     "  simq get 7 results.h5 density.png\n"
     "  simq get 7 density.csv --slice t=-1 -o -\n"},
    {"cancel", command_cancel, "ID... | FILTER...", 0, INT_MAX, FILTER_OPTIONS, "end jobs, keeping what they have",
     "Cancels jobs. They keep their results so far, and can be resumed. Filters match\n"
     "only your own jobs, unless an admin gives --owner.\n\n"
     "  simq cancel 7\n"
     "  simq cancel --tag scan --state queued\n"},
    {"pause", command_pause, "ID... | FILTER...", 0, INT_MAX, FILTER_OPTIONS, "save jobs and hold them",
     "Saves jobs and holds them, which frees their devices. Filters match your own\n"
     "queued and running jobs, unless --owner or --state says otherwise.\n\n"
     "  simq pause 7\n"
     "  simq pause --mine\n"},
    {"resume", command_resume, "ID... | FILTER...", 0, INT_MAX, FILTER_OPTIONS,
     "queue paused, failed or cancelled jobs again",
     "Queues jobs again, to go on from their checkpoints. Filters match your own\n"
     "paused jobs, unless --owner or --state says otherwise.\n\n"
     "  simq resume 7\n"
     "  simq resume --tag scan --state failed\n"},
    {"change", command_change, "ID... | FILTER...", 0, INT_MAX, FILTER_OPTIONS | JUST(OPTION_SET),
     "change a job's name, tags, priority or time limit",
     "Changes name, tags, priority, time_limit, shared or keep. null restores a\n"
     "default. Filters match your own jobs, unless --owner says otherwise.\n\n"
     "  simq change 7 --set time_limit=3600 && simq resume 7\n"
     "  simq change --tag paper --set keep=true --set shared=true\n"},
    {"rm", command_rm, "ID... | FILTER...", 0, INT_MAX, FILTER_OPTIONS, "delete ended jobs and their results",
     "Deletes ended jobs with their files and results, for good. Filters match only\n"
     "your own jobs, unless an admin gives --owner, and skip those that have not ended.\n\n"
     "  simq rm 7 8\n"
     "  simq rm --state failed,cancelled\n"},
    {"status", command_status, "", 0, 0, 0, "show the devices, the queue and who you are",
     "Shows the daemon's version, your name, the number of jobs in each state, and\n"
     "each device. It is the way to check SIMQ_URL and SIMQ_TOKEN.\n\n"
     "  simq status\n"
     "  simq status --json | jq .queue.queued\n"},
    {"help", command_help, "[COMMAND]", 0, 1, 0, "explain a command, with examples",
     "Explains a command. man simq has more.\n\n"
     "  simq help run\n"},
    {0},
};

const struct command *command_find(struct simq *simq, const char *name)
{
    struct suggestion suggestion = suggestion_start(simq->arena, name);
    for (const struct command *command = commands; command->name; command++) {
        if (strcmp(command->name, name) == 0)
            return command;
        suggestion_offer(&suggestion, command->name);
    }
    error_set(&simq->error, ERROR_INVALID, NULL, "\"%.40s\" is not a command. %s", name,
              suggestion_text(simq->arena, &suggestion, "commands"));
    return NULL;
}
