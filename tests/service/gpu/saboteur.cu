/* A library to preload into the GPU's worker. At a signal it launches a bad kernel in the context that the jobs use,
 * which is the card's primary one: SIGUSR1 a kernel that traps, and SIGUSR2 one that takes the whole card. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

/* For ever, as far as any test goes. The bound is for the card's sake, should the worker not be killed. */
static const long long SPIN_CYCLES = 300LL * 1000 * 1000 * 1000;

static __global__ void trap()
{
    __trap();
}

static __global__ void spin()
{
    for (long long began = clock64(); clock64() - began < SPIN_CYCLES;)
        continue;
}

static sigset_t triggers;

static void *await_triggers(void *)
{
    for (int received = 0; sigwait(&triggers, &received) == 0;) {
        cudaDeviceProp card = {};
        cudaStream_t stream = nullptr;
        cudaGetDeviceProperties(&card, 0);
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
        /* As many threads as the card can hold at once, so that no other kernel finds room. */
        if (received == SIGUSR2)
            spin<<<card.multiProcessorCount * card.maxThreadsPerMultiProcessor / 256, 256, 0, stream>>>();
        else
            trap<<<1, 1, 0, stream>>>();
        fprintf(stderr, "The saboteur launched its kernel: %s.\n", cudaGetErrorString(cudaGetLastError()));
    }
    return nullptr;
}

/* The thread takes no other signal, and no other thread takes these. */
__attribute__((constructor)) static void start()
{
    sigset_t all;
    sigset_t before;
    pthread_t thread;
    sigemptyset(&triggers);
    sigaddset(&triggers, SIGUSR1);
    sigaddset(&triggers, SIGUSR2);
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &triggers, nullptr);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pthread_create(&thread, nullptr, await_triggers, nullptr);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}
