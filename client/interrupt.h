/* Ctrl-C and SIGTERM only leave a mark, which makes the request at hand fail. So the command unwinds as it does after
 * any error, and can say what has become of the job. */
#pragma once

/* A second signal ends the program at once. */
void interrupt_catch(void);

/* 0 if none has come. */
int interrupt_signal(void);

/* A signal cuts it short. */
void interrupt_sleep(double seconds);

/* Dies of the signal, if one has come: only then does a shell stop the loop or the script that it is in. */
void interrupt_pass_on(void);
