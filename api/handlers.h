/* The handlers that routes.c lists. */
#pragma once

#include "api/request.h"

/* jobs.c */
bool submit_job(struct request *request);
bool show_job(struct request *request);
bool patch_job(struct request *request);
bool cancel_job(struct request *request);
bool pause_job(struct request *request);
bool resume_job(struct request *request);
bool delete_job(struct request *request);

/* As much of a job as this user may see. */
void describe_job(cJSON *json, const struct job_view *view, const struct user *viewer);
void describe_progress(cJSON *json, const struct job_view *view);

/* lists.c */
bool list_jobs(struct request *request);
bool cancel_jobs(struct request *request);
bool delete_jobs(struct request *request);

/* files.c */
bool get_log(struct request *request);
bool get_file(struct request *request);

/* results.c */
bool list_results(struct request *request);

/* arrays.c */
bool get_array(struct request *request);

/* hdf5.c */
bool get_hdf5(struct request *request);

/* events.c */
bool get_events(struct request *request);

/* users.c */
bool get_me(struct request *request);
bool get_usage(struct request *request);

/* A list with an entry for each user. NULL on failure. */
cJSON *describe_usage(struct request *request);

/* status.c */
bool get_status(struct request *request);
bool get_health(struct request *request);
bool drain(struct request *request);
bool open_up(struct request *request);

/* metrics.c */
bool get_metrics(struct request *request);

/* login.c */
bool sign_in(struct request *request);
bool sign_out(struct request *request);

/* examples.c */
bool list_examples(struct request *request);
bool get_example(struct request *request);

/* openapi.c */
bool get_openapi(struct request *request);

/* dashboard.c */
bool get_dashboard(struct request *request);
bool get_dashboard_file(struct request *request);

/* limits.c */
void describe_limits(const struct request *request, cJSON *limits);
