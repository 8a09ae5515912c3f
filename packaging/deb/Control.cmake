# Run by cpack. Completes the package's version and dependencies.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
    return()
endif()

# apt upgrades only to a higher version, so a checkout's has the time of its commit.
if(EXISTS "${CPACK_TARGETDART_SOURCE}/.git")
    execute_process(COMMAND ${CMAKE_COMMAND} -E env TZ=UTC git -C "${CPACK_TARGETDART_SOURCE}" log -1
                            --no-show-signature --date=format-local:%Y%m%d%H%M%S --format=+git%cd.%h
                    OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(CPACK_DEBIAN_PACKAGE_VERSION ${CPACK_PACKAGE_VERSION}${commit})
endif()

# dpkg-shlibdeps sees only libraries; this adds the owners of what the wrappers need.
# A link and its target may be in different packages, and a link of the alternatives is in none.
set(packages "")
foreach(file IN LISTS CPACK_TARGETDART_NEEDED_FILES)
    file(REAL_PATH "${file}" real_file)
    execute_process(COMMAND dpkg-query --search "${file}" "${real_file}" OUTPUT_VARIABLE owners
                    ERROR_QUIET)
    string(REGEX MATCHALL "(^|\n)[a-z0-9.+-]+[:,]" owners "${owners}")
    list(TRANSFORM owners REPLACE "[\n:,]" "")
    if(owners)
        list(GET owners 0 owner)
        list(APPEND packages ${owner})
    else()
        message(WARNING "${file} is from no Debian package, so the package cannot depend on it.")
    endif()
endforeach()
list(APPEND packages ${CPACK_DEBIAN_PACKAGE_DEPENDS})
list(REMOVE_DUPLICATES packages)
list(JOIN packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
