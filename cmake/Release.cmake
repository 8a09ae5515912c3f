# Finds clang, and sets a variable for each fact of its release in plugin/llvm/release.h.
set(facts ${PROJECT_SOURCE_DIR}/plugin/llvm/release.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${facts})
file(STRINGS ${facts} range REGEX "^#define LLVM_(OLDEST|NEWEST)_RELEASE ")
list(TRANSFORM range REPLACE "^.* " "")
set(releases "")
foreach(release RANGE ${range})
    list(APPEND releases ${release})
endforeach()

list(TRANSFORM releases PREPEND clang- OUTPUT_VARIABLE names)
find_program(TARGETDART_CLANG NAMES ${names} clang REQUIRED
             DOC "The clang that compiles targetDART programs")
find_program(clang_path ${TARGETDART_CLANG} NO_CACHE)
execute_process(COMMAND ${TARGETDART_CLANG} -dumpversion OUTPUT_VARIABLE TARGETDART_CLANG_VERSION
                OUTPUT_STRIP_TRAILING_WHITESPACE)
string(REGEX MATCH "^[0-9]+" TARGETDART_LLVM_VERSION "${TARGETDART_CLANG_VERSION}")
if(NOT TARGETDART_LLVM_VERSION IN_LIST releases)
    set(found "${TARGETDART_CLANG} is version ${TARGETDART_CLANG_VERSION}")
    if(NOT clang_path)
        set(found "${TARGETDART_CLANG} was not found")
    endif()
    unset(TARGETDART_CLANG CACHE)
    list(JOIN range " to " range)
    message(FATAL_ERROR "targetDART knows the offload ABI of clang ${range}, but ${found}. "
                        "Install clang-19, or set TARGETDART_CLANG.")
endif()
add_compile_definitions(TD_LLVM_RELEASE=${TARGETDART_LLVM_VERSION})

execute_process(COMMAND ${clang_path} -E -dM -ffreestanding -DTD_LLVM_RELEASE=${TARGETDART_LLVM_VERSION}
                        -include ${facts} -x c /dev/null
                OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "#define LLVM_[A-Z0-9_]+ [^\n]*" macros "${macros}")
foreach(macro IN LISTS macros)
    string(REGEX MATCH "^#define ([^ ]+) \"?([^\"]*)" macro "${macro}")
    set(TARGETDART_${CMAKE_MATCH_1} "${CMAKE_MATCH_2}")
endforeach()

execute_process(COMMAND ${clang_path} -dumpmachine OUTPUT_VARIABLE TARGETDART_CPU_TRIPLE
                OUTPUT_STRIP_TRAILING_WHITESPACE)
file(REAL_PATH ${clang_path} clang_file)
cmake_path(GET clang_file PARENT_PATH TARGETDART_LLVM_BIN)
foreach(tool clang-linker-wrapper ${TARGETDART_LLVM_PACKAGER})
    if(NOT EXISTS ${TARGETDART_LLVM_BIN}/${tool})
        message(FATAL_ERROR "clang needs ${tool} for offloading, which is not in "
            "${TARGETDART_LLVM_BIN}. Install clang-tools-${TARGETDART_LLVM_VERSION} and "
            "llvm-${TARGETDART_LLVM_VERSION}, or conda's clang-tools and llvm-tools.")
    endif()
endforeach()
