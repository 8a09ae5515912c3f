#include "openmp.h"
