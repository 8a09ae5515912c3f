# Lists the functions of LIBRARY that replace others, for targetdart-isolate.
execute_process(COMMAND ${NM} --dynamic --defined-only ${LIBRARY} OUTPUT_VARIABLE symbols
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "td_libc_[A-Za-z0-9_]+\n" names "${symbols}")
file(WRITE ${OUTPUT} ${names})
