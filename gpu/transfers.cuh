/* A device's operations that move bytes or wait. sim/device.h has their contracts. */
#pragma once

#include "gpu/gpu.cuh"

/* Once the device has its stream. They are closed with its arena. */
bool gpu_open_transfers(gpu_device *gpu);

bool gpu_upload(device *device, void *to, const void *from, size_t bytes);
bool gpu_download(device *device, void *to, const void *from, size_t bytes);
bool gpu_download_later(device *device, void *to, const void *from, size_t bytes);
bool gpu_collect(device *device);
bool gpu_wait(device *device);
