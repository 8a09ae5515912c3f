# Checks a project's own offload flags, which clang would override with targetDART's or misapply.

# Sets the variable to the first flag in the text that asks for a GPU, or to nothing.
function(_targetdart_gpu_flag variable text)
    get_property(architecture GLOBAL PROPERTY targetDART_GPU)
    string(REGEX REPLACE "[; \t]+" " " text " ${text} ")
    if(architecture)
        # These repeat what the target adds.
        string(REGEX REPLACE "-fopenmp-targets=((nvptx64|x86_64)[-a-z]*,?)+([ >])" "\\3"
               text "${text}")
        string(REGEX REPLACE "-Xopenmp-target=nvptx64-nvidia-cuda -march=${architecture}([ >])"
               "\\1" text "${text}")
    endif()
    string(JOIN "|" flags "-fopenmp-targets=[^ ]*(nvptx|amdgcn|spir)" "-march=(sm_|gfx)"
           "--offload-arch=" "--cuda-gpu-arch=" "-foffload=" "-mp=gpu" "-gpu=" "-qoffload")
    set(${variable} "" PARENT_SCOPE)
    if(text MATCHES "[ :,]((${flags})[^ >]*)")
        set(${variable} "${CMAKE_MATCH_1}" PARENT_SCOPE)
    endif()
endfunction()

# Sets the variable to the flags that the project gives to the target's sources in C and C++.
function(_targetdart_own_flags variable target directory)
    set(flags "")
    get_directory_property(configurations DIRECTORY "${directory}" DEFINITION CMAKE_BUILD_TYPE)
    string(TOUPPER "${configurations};${CMAKE_CONFIGURATION_TYPES}" configurations)
    list(TRANSFORM configurations PREPEND _)
    foreach(language C CXX)
        foreach(suffix "" ${configurations})
            get_directory_property(more DIRECTORY "${directory}"
                                   DEFINITION CMAKE_${language}_FLAGS${suffix})
            list(APPEND flags "${more}")
        endforeach()
    endforeach()
    get_property(sources TARGET ${target} PROPERTY SOURCES)
    list(FILTER sources INCLUDE REGEX "^[^$]*\\.(c|C|cc|cpp|cxx)$")
    foreach(property COMPILE_OPTIONS COMPILE_FLAGS)
        get_property(more TARGET ${target} PROPERTY ${property})
        list(APPEND flags "${more}")
        foreach(source IN LISTS sources)
            cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${directory}")
            get_property(more SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY ${property})
            list(APPEND flags "${more}")
        endforeach()
    endforeach()
    _targetdart_libraries_of(libraries ${target})
    list(REMOVE_ITEM libraries targetDART::targetDART)
    foreach(library IN LISTS libraries)
        if(TARGET "${library}")
            get_property(more TARGET "${library}" PROPERTY INTERFACE_COMPILE_OPTIONS)
            list(APPEND flags "${more}")
        endif()
    endforeach()
    set(${variable} "${flags}" PARENT_SCOPE)
endfunction()

function(_targetdart_check_offload_flags target directory)
    _targetdart_is_used_by(is_used ${target})
    # The wrappers translate such flags.
    if(NOT is_used OR "${CMAKE_C_COMPILER};${CMAKE_CXX_COMPILER}" MATCHES "targetdart-c[c+]")
        return()
    endif()
    _targetdart_own_flags(flags ${target} "${directory}")
    string(GENEX_STRIP "${flags}" unconditional)
    _targetdart_gpu_flag(flag "${unconditional}")
    set(level FATAL_ERROR)
    if(NOT flag)
        # A generator expression may reserve it for another compiler.
        _targetdart_gpu_flag(flag "${flags}")
        set(level WARNING)
    endif()
    if(flag)
        set(architecture sm_90)
        if(flags MATCHES "(sm_|-gpu=cc)([0-9]+)")
            set(architecture sm_${CMAKE_MATCH_2})
        endif()
        message(${level} "The target ${target} has the flag ${flag}, but targetDART::targetDART "
                "chooses the devices. Remove the project's offload flags; for an NVIDIA GPU, "
                "configure with -DTARGETDART_OFFLOAD_ARCH=${architecture}. Or keep them, and "
                "make targetdart-cc and targetdart-c++ the compilers.")
    endif()
endfunction()
