# Instruments the plugin, the command and the tests. The wrappers then instrument host code too.
set(TARGETDART_SANITIZER "" CACHE STRING "asan (with UBSan and the fuzzers) or tsan; for testing")

# For code that runs inside clang, or is itself a step of a compilation.
function(targetdart_leave_unsanitized target)
    foreach(property COMPILE_OPTIONS LINK_OPTIONS)
        get_property(options TARGET ${target} PROPERTY ${property})
        list(FILTER options EXCLUDE REGEX "^-fsanitize|libclang_rt")
        set_property(TARGET ${target} PROPERTY ${property} "${options}")
    endforeach()
endfunction()

if(NOT TARGETDART_SANITIZER)
    return()
elseif(NOT CMAKE_C_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "TARGETDART_SANITIZER needs the programs' clang as CMAKE_C_COMPILER")
elseif(TARGETDART_SANITIZER STREQUAL "asan")
    set(checks -fsanitize=address)
    # Not for programs: with UBSan, clang 19 makes invalid code of some map clauses.
    add_compile_options(-fsanitize=undefined,fuzzer-no-link)
elseif(TARGETDART_SANITIZER STREQUAL "tsan")
    set(checks -fsanitize=thread)
else()
    message(FATAL_ERROR "TARGETDART_SANITIZER takes asan or tsan, not ${TARGETDART_SANITIZER}")
endif()

function(targetdart_find_runtime variable name suffix)
    execute_process(OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND
        ${CMAKE_C_COMPILER} -print-file-name=libclang_rt.${name}-${CMAKE_SYSTEM_PROCESSOR}.${suffix})
    set(${variable} ${path} PARENT_SCOPE)
endfunction()

targetdart_find_runtime(TARGETDART_LIBFUZZER fuzzer a)
targetdart_find_runtime(TARGETDART_SANITIZER_RUNTIME ${TARGETDART_SANITIZER} so)
cmake_path(GET TARGETDART_SANITIZER_RUNTIME PARENT_PATH runtime_folder)
set(runtime -Wl,${TARGETDART_SANITIZER_RUNTIME} -Wl,-rpath,${runtime_folder}/)
if(TARGETDART_SANITIZER STREQUAL "tsan")
    # Its own atexit() would call a library's handlers after dlclose(). libc's stub tells it whose.
    list(PREPEND runtime -Wl,-u,atexit,-l:libc_nonshared.a)
endif()
add_compile_options(${checks} -fno-omit-frame-pointer)
add_link_options(${runtime})

# Clang would link its own choice of runtime into the CPU's device image too, which fails.
set(TARGETDART_SANITIZER_COMPILE "-Xarch_host ${checks} -fno-sanitize-link-runtime")
list(JOIN runtime " " TARGETDART_SANITIZER_LINK)
