/* A kernel that opens files or raises signals stays on its rank. Tests that need one to do so on
 * another rank have it call errand(). That is linked as a portable function which nothing else
 * uses, and the test program stands in for that function by defining run_errand(). */
#pragma once

int errand(int argument) __asm__("thrd_sleep");
int run_errand(int argument) __asm__("thrd_sleep");
