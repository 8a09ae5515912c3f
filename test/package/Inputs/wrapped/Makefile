# A build that knows nothing of targetDART, and names the system's default MPI.
VPATH = ..
CFLAGS = -O2 -march=native -fopenmp -fopenmp-targets=x86_64-unknown-linux-gnu -fPIC -DHAS_MPI
LDLIBS = -lmpi

all: static shared

libsquares.a: squares.o
	$(AR) rcs $@ $^

libsquares.so: squares.o
	$(CC) -fopenmp -shared $^ -o $@

static: main.o libsquares.a
	$(CC) -fopenmp $^ $(LDFLAGS) $(LDLIBS) -o $@

shared: main.o libsquares.so
	$(CC) -fopenmp main.o -L. -lsquares -Wl,-rpath,'$$ORIGIN' $(LDFLAGS) $(LDLIBS) -o $@
