#include "openmp.h"
void td_openmp_wake_idle(td_instance_t *instance) { (void)instance; }
void td_openmp_release(td_instance_t *instance) { (void)instance; }
void td_openmp_end_thread(void) {}
unsigned td_openmp_workers(void) { return 0; }
