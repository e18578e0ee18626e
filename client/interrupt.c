#include "client/interrupt.h"

#include "base/macros.h"

#include <poll.h>
#include <signal.h>
#include <stddef.h>

static volatile sig_atomic_t caught;

static void on_signal(int number)
{
    caught = number;
}

void interrupt_catch(void)
{
    static const int signals[] = {SIGINT, SIGTERM};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        /* A script's background commands ignore Ctrl-C, and should go on doing so. */
        struct sigaction before;
        if (sigaction(signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    }
}

int interrupt_signal(void)
{
    return caught;
}

void interrupt_sleep(double seconds)
{
    if (!caught && seconds > 0)
        poll(NULL, 0, (int)(1000 * seconds));
}

void interrupt_pass_on(void)
{
    if (caught)
        raise(caught);
}
