/* numbering.h: the numbers that LLVM gives its devices, and which GPUs the program has code for.
 *
 * LLVM cannot be asked what a device is. It numbers devices as it meets images that suit them, so
 * the same is done here, and checked against its count.
 */
#pragma once

#include "analysis/image.h"
#include "llvm/abi.h"

#include <stdbool.h>

static inline td_image_t td_image_of(const llvm_image_t *image)
{
    return (td_image_t){image->begin, image->end - image->begin};
}

/* Whether LLVM should not see the binary's CPU image. Its host devices would come first, and take
 * the numbers that the GPUs have in a build for GPUs alone. */
bool td_numbering_hides_cpu(const llvm_binary_t *binary);

/* Around LLVM's own registration of the binary. Warns of images that LLVM would silently ignore. */
void td_numbering_add(const llvm_binary_t *binary);
void td_numbering_check(void);

/* Any thread. Negative unless every module has code for the device. */
int td_numbering_of_gpu(int gpu);
int td_numbering_of_emulated(int index);
int td_numbering_of_host_device(void); /* the first */

/* Any thread. The driver's number for one of LLVM's, or TD_NO_GPU. */
int td_numbering_gpu_at(int llvm_number);

/* Any thread. With the driver's error, if the GPU has refused a context. */
void td_numbering_note_opening(int gpu, int error);

/* Any thread. Whether the GPU will get no number, whatever is registered later. */
bool td_numbering_rules_out(int gpu);

/* Any thread. The devices that the program sees, which is one under TD_DEFAULT_DEVICE. */
int td_numbering_shown_count(void);

/* Warns, with the remedy, of a GPU that has no number. */
void td_numbering_explain(int gpu);
