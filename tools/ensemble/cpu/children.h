/* children.h: processes that an instance starts. They get its streams, folder and environment. */
#pragma once

#include "instance.h"

/* Ends a process that fork has made. */
_Noreturn void td_end_child(int status, int number, bool flushes_streams);
