/* Every route is a row of one table, which also says who may use it and is what /openapi.json is made from. */
#pragma once

#include <stdbool.h>

struct request;

enum audience {
    FOR_ANYONE,
    FOR_USERS,
    FOR_READERS, /* of the job in the path: its owner, admins, and every user if it is shared */
    FOR_OWNER,   /* of that job, and admins */
    FOR_ADMINS,
};

struct route {
    const char *method;
    const char *path; /* with {id} or {type}, and at its end {name} */
    enum audience audience;
    /* It either replies and returns true, or sets request->error and returns false. */
    bool (*handle)(struct request *request);
    const char *operation;         /* the handler's name */
    const char *const *parameters; /* those that it takes; NULL if the handler checks them itself */
    const char *answer;            /* the name of a set of responses in schemas.json */
    const char *summary;
    enum { BODY_NONE, BODY_JSON, BODY_JOB } body;
};

/* Ends with a row that has no path. */
extern const struct route routes[];
