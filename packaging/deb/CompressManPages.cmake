# Run by cpack on the staged files: Debian ships man pages compressed.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
    return()
endif()
file(GLOB_RECURSE pages "${CPACK_TEMPORARY_DIRECTORY}/*.[17]")
list(FILTER pages INCLUDE REGEX "/man[17]/[^/]+$")
execute_process(COMMAND gzip -9 --no-name ${pages} COMMAND_ERROR_IS_FATAL ANY)
