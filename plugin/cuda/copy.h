/* copy.h: copies to, from and between GPUs. Any thread that holds no lock.
 *
 * LLVM's own lose the error of a copy that fails after it was queued. A GPU copies beside a running
 * kernel only from pinned memory, so other memory passes through two pinned buffers in turn.
 */
#pragma once

#include "cuda/driver.h"
#include "support/status.h"

/* TD_NO_GPU stands for the host, on at most one side. Returns when the bytes have arrived. Fails
 * with TD_ERR_INVALID if the driver refuses the addresses, and otherwise TD_ERR_DEVICE. */
td_status_t td_cuda_copy(int to_gpu, void *to, int from_gpu, const void *from, size_t size);

/* Whether the driver lets the two copy without the host's memory. Does not wait. */
bool td_cuda_are_peers(int to_gpu, int from_gpu);
