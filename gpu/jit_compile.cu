/* From a kernel's source to code for a card. */
#include "gpu/jit.cuh"

#include <nvrtc.h>

struct embedded_file {
    const char *name, *text;
};

static const embedded_file headers[] = {
#include "jit_headers.inc"
    /* NVRTC has the functions of these built in, but not the headers. */
    {"stdbool.h", ""},
    {"stddef.h", ""},
    {"stdint.h", "#pragma once\ntypedef long int64_t;\ntypedef unsigned long uint64_t;\ntypedef unsigned uint32_t;\n"},
    {"math.h", "#pragma once\n"
               "#define M_PI 3.14159265358979323846\n"
               "#define M_PI_2 (M_PI / 2)\n"
               "#define M_LOG10E 0.43429448190325182765\n"
               "#define HUGE_VAL __longlong_as_double(0x7ff0000000000000)\n"
               "#define NAN __longlong_as_double(0x7ff8000000000000)\n"},
};

/* A card that is newer than the toolkit gets PTX for the newest that it knows, which the driver finishes. */
static int newest_known(int capability)
{
    int count = 0;
    nvrtcGetNumSupportedArchs(&count);
    std::vector<int> known(size_t(GREATER(count, 1)));
    nvrtcGetSupportedArchs(known.data());
    int newest = known[0];
    for (int candidate : known)
        newest = candidate <= capability ? GREATER(newest, candidate) : newest;
    return newest;
}

template <class Size, class Get>
static std::string output_of(nvrtcProgram program, Size get_size, Get get)
{
    size_t size = 0;
    get_size(program, &size);
    std::string output(size, '\0');
    get(program, output.data());
    return output;
}

std::string jit_compile(const std::string &source, int capability, error *error)
{
    std::vector<const char *> names, texts;
    for (const embedded_file &header : headers) {
        names.push_back(header.name);
        texts.push_back(header.text);
    }
    int target = newest_known(capability);
    std::string architecture = (target == capability ? "-arch=sm_" : "-arch=compute_") + std::to_string(target);
    const char *options[] = {architecture.c_str(), "-std=c++17", "-default-device"};

    nvrtcProgram program = nullptr;
    nvrtcResult status =
        nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", int(names.size()), texts.data(), names.data());
    if (status == NVRTC_SUCCESS)
        status = nvrtcCompileProgram(program, COUNT_OF(options), options);
    std::string code;
    if (status != NVRTC_SUCCESS)
        error_set(error, ERROR_SYSTEM, nullptr, "A kernel could not be compiled: %s. %.600s",
                  nvrtcGetErrorString(status),
                  program ? output_of(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str() : "");
    else if (target == capability)
        code = output_of(program, nvrtcGetCUBINSize, nvrtcGetCUBIN);
    else
        code = output_of(program, nvrtcGetPTXSize, nvrtcGetPTX);
    if (program)
        nvrtcDestroyProgram(&program);
    return code;
}
