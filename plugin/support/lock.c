#include "support/lock.h"

_Thread_local unsigned td_locks_held;
