/* kept_images.h: files of device code that outlast the process, for tools that look up names and
 * lines afterwards. Any thread.
 *
 * They lie in TD_IMAGE_DIR, or under perf beside its own copies of the profiled binaries. Each is
 * named after its content, so all ranks and runs of one build share it.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

bool td_images_are_kept(void);

/* Gives the path of a file with these bytes that the process has not been given before, since the
 * loader would not load one twice. False if the code is to be loaded from memory. */
bool td_image_keep(const char *bytes, size_t size, char path[static PATH_MAX]);
