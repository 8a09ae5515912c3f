program: program.c
