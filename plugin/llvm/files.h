/* files.h: keeps LLVM's runtimes from leaving files behind, however the process ends.
 *
 * The host sub-plugin writes each image that it loads to /tmp and never removes it. libomp keeps a
 * file in /dev/shm until its destructor runs, to notice a second copy of itself in the process.
 */
#pragma once

/* Once, after td_stock_load(). Both get memory files without a name instead. */
void td_llvm_files_init(void);
