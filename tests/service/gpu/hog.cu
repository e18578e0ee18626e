/* Another program on the card. It takes all the free memory but so many MiB, says so, and waits to be killed. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    size_t spared = count > 1 ? strtoull(arguments[1], nullptr, 10) << 20 : 0;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    void *memory = nullptr;
    cudaError_t status = cudaMemGetInfo(&free_bytes, &total_bytes);
    if (status == cudaSuccess && free_bytes > spared)
        status = cudaMalloc(&memory, free_bytes - spared);
    if (status != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(status));
        return EXIT_FAILURE;
    }
    puts("holding");
    fflush(stdout);
    pause();
}
