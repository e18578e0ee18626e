/* The warm worker: it holds its device for as long as simqd lives, and runs each job in a thread of its own. */
#pragma once

/* Never returns. */
_Noreturn void serve(int device_index, int threads);
