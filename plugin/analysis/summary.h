/* summary.h: reads what the access pass has left in a module's images. Pure. */
#pragma once

#include "analysis/access.h"
#include "analysis/image.h"
#include "analysis/loop.h"
#include "analysis/stay.h"

typedef struct td_summaries td_summaries_t;

/* Never NULL. The result does not refer to the images. */
td_summaries_t *td_summaries_read(const td_image_t *images, size_t count);
void td_summaries_free(td_summaries_t *summaries);

/* Declares an import to be portable, for the kernels that are examined afterwards. */
void td_summaries_trust(td_summaries_t *summaries, const char *name);

/* How some of the CPU's code may change its process without any import, or NULL. Lasts for ever. */
const char *td_summaries_state(const td_summaries_t *summaries);

/* What the kernel may do on any of the images' devices, with all that it calls. NULL if that is
 * unknown. The result is one allocation, and does not refer to the summaries. The obstacle is
 * always set, but without a result there may be others. */
const td_access_t *td_summaries_of_kernel(td_summaries_t *summaries, const char *name,
                                          td_obstacle_t *obstacle_p);

/* The loop of the kernel's CPU code. The caller frees its slots. */
td_loop_t td_summaries_loop(const td_summaries_t *summaries, const char *name);

/* Whether an initialiser or a constructor may have stored the variable's address. */
bool td_summaries_expose_variable(const td_summaries_t *summaries, const char *name);
