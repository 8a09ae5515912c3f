# The compiler wrapper defines the flags of a targetDART program; all else asks it.

# Sets the variable to the wrapper's flags for a step, compile or link, and problem to its error.
function(_targetdart_ask_wrapper variable wrapper step)
    execute_process(COMMAND "${wrapper}" ${ARGN} --showme:${step} RESULT_VARIABLE status
                    OUTPUT_VARIABLE flags ERROR_VARIABLE error)
    separate_arguments(flags UNIX_COMMAND "${flags}")
    set(${variable} "${flags}" PARENT_SCOPE)
    if(NOT status EQUAL 0)
        list(JOIN ARGN " " options)
        set(problem "${wrapper} ${options} failed (${status}):\n${error}" PARENT_SCOPE)
    endif()
endfunction()

# Sets the variable to the remaining arguments as one string, quoted for the shell where needed.
function(_targetdart_shell_words variable)
    set(words "")
    foreach(word IN LISTS ARGN)
        if(NOT word MATCHES "^[-A-Za-z0-9_./,:=+@%]+$")
            string(REPLACE "'" "'\\''" word "${word}")
            # CMake takes a link item for a flag only if it starts with a dash.
            string(REGEX REPLACE "^(-?)(.+)$" "\\1'\\2'" word "${word}")
        endif()
        list(APPEND words "${word}")
    endforeach()
    list(JOIN words " " words)
    set(${variable} "${words}" PARENT_SCOPE)
endfunction()
