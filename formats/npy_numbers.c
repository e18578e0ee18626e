/* The elements of a .npy file, of whatever type, as doubles. This machine is taken to be little-endian. */
#include "formats/npy_input.h"

#include <math.h>
#include <string.h>

/* One number, or one part of a complex one. */
union part {
    unsigned char bytes[sizeof(long double)];
    uint64_t whole;
    float f32;
    double f64;
    long double extended;
};

/* IEEE binary16: a sign, five bits of exponent and ten of fraction. */
static double half_to_double(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double size = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31)
        size = fraction == 0 ? INFINITY : NAN;
    return bits >> 15 ? -size : size;
}

static double part_at(const struct npy_input *input, const unsigned char *at)
{
    int size = (int)(input->kind == 'c' ? input->element_size / 2 : input->element_size);
    union part part = {0};
    if (input->is_big_endian)
        for (int i = 0; i < size; i++)
            part.bytes[i] = at[size - 1 - i];
    else
        memcpy(part.bytes, at, (size_t)size);

    if (input->kind == 'b')
        return part.whole != 0;
    if (input->kind == 'u')
        return (double)part.whole;
    if (input->kind == 'i') {
        uint64_t sign = 1ULL << (8 * LESSER(GREATER(size, 1), 8) - 1);
        return (double)(int64_t)((part.whole ^ sign) - sign);
    }
    if (size == 2)
        return half_to_double(part.whole);
    return size == 4 ? part.f32 : size == 8 ? part.f64 : (double)part.extended;
}

/* Goes through the elements in C order. */
struct walk {
    int64_t index[NPY_MOST_AXES];
    int64_t offset;
};

static const unsigned char *next_element(const struct npy_input *input, struct walk *walk)
{
    const unsigned char *element = input->first + walk->offset;
    for (int axis = input->rank - 1; axis >= 0; axis--) {
        walk->offset += input->strides[axis];
        if (++walk->index[axis] < input->shape[axis])
            break;
        walk->offset -= input->shape[axis] * input->strides[axis];
        walk->index[axis] = 0;
    }
    return element;
}

static bool has_imaginary_part(const struct npy_input *input, int64_t count)
{
    struct walk walk = {0};
    for (int64_t i = 0; input->kind == 'c' && i < count; i++)
        if (part_at(input, next_element(input, &walk) + input->element_size / 2) != 0)
            return true;
    return false;
}

static bool is_usable_in_place(const struct npy_input *input, bool is_complex)
{
    int64_t stride = (int64_t)sizeof(double) * (1 + is_complex);
    if (input->kind != (is_complex ? 'c' : 'f') || input->element_size != stride || input->is_big_endian ||
        (uintptr_t)input->first % sizeof(double) != 0)
        return false;
    for (int axis = input->rank - 1; axis >= 0; axis--) {
        if (input->shape[axis] > 1 && input->strides[axis] != stride)
            return false;
        stride *= input->shape[axis];
    }
    return true;
}

/* In Fortran order, neighbours in the file are in different planes of the copy. Filling several planes at once takes
 * more than one number from each page that is visited. */
static void copy_elements(const struct npy_input *input, int64_t count, bool is_complex, double shift, double *out)
{
    enum { PLANES_AT_ONCE = 16 };
    int64_t planes = input->rank > 1 && input->strides[0] == input->element_size ? input->shape[0] : 1;
    int64_t plane_size = count / planes;
    for (int64_t first = 0; first < planes; first += PLANES_AT_ONCE) {
        struct walk walk = {.offset = first * input->element_size};
        for (int64_t i = 0; i < plane_size; i++) {
            const unsigned char *element = next_element(input, &walk);
            for (int64_t plane = first; plane < LESSER(first + PLANES_AT_ONCE, planes); plane++) {
                double *value = out + (plane * plane_size + i) * (1 + is_complex);
                value[0] = shift == 0 ? part_at(input, element) : part_at(input, element) + shift;
                if (is_complex)
                    value[1] = part_at(input, element + input->element_size / 2);
                element += input->element_size;
            }
        }
    }
}

bool npy_input_numbers(const struct npy_input *input, struct arena *arena, double shift, struct numbers *numbers,
                       struct error *error)
{
    int64_t count = 1;
    for (int axis = 0; axis < input->rank; axis++)
        count *= input->shape[axis];
    bool is_complex = has_imaginary_part(input, count);
    *numbers = (struct numbers){(const void *)input->first, count, is_complex};
    if (shift == 0 && is_usable_in_place(input, is_complex))
        return true;

    double *out = arena_array(arena, (size_t)count, sizeof(double) * (1 + is_complex), error);
    *numbers = (struct numbers){out, count, is_complex, .is_copy = true};
    if (out && count > 0)
        copy_elements(input, count, is_complex, shift, out);
    return out != NULL;
}
