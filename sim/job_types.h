/* The one list of job types. A type NAME has:
 *
 *     sim/NAME/   const struct job_type NAME_type, and ops.h, which declares struct NAME_ops
 *     cpu/NAME/   const struct NAME_ops NAME_ops
 *     gpu/NAME/   the same
 */
#pragma once

#define JOB_TYPES(X) X(wave) X(diffraction) X(heat) X(descriptors)
