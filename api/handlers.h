/* The handlers that routes.c lists. */
#pragma once

#include "api/request.h"

/* jobs.c */
bool submit_job(struct request *request);
bool list_jobs(struct request *request);
bool get_job(struct request *request);
bool cancel_job(struct request *request);
bool delete_job(struct request *request);

/* files.c */
bool get_log(struct request *request);
bool get_file(struct request *request);

/* results.c */
bool list_results(struct request *request);
bool get_array(struct request *request);

/* status.c */
bool get_status(struct request *request);
bool get_health(struct request *request);
