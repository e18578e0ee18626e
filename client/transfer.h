/* One try at a request, in libcurl. */
#pragma once

#include "client/request.h"

enum transfer_end {
    TRANSFER_ANSWERED, /* in full, with whatever status */
    TRANSFER_BROKEN,   /* another try may do better */
    TRANSFER_FAILED,
};

/* Unless it is answered, simq->error says why not. */
enum transfer_end transfer_run(struct simq *simq, struct request *request);
