# CPack runs this on the tree that it is about to pack. A tarball gets the libraries that seine
# needs in lib/seine, but for those of the C and C++ runtimes, which must be the host's own.
cmake_minimum_required(VERSION 3.22)
if(CPACK_SEINE_LACKS_CUDA_LICENSE)
  message(WARNING "CUDA's licence was not found. Set SEINE_CUDA_LICENSE before you share the package.")
endif()
if(CPACK_GENERATOR MATCHES "DEB|RPM")
  return()
endif()
find_program(patchelf patchelf REQUIRED)
set(tree ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})
cmake_path(APPEND tree ${CPACK_SEINE_LIBDIR} seine OUTPUT_VARIABLE bundled)
cmake_path(APPEND tree ${CPACK_SEINE_DOCDIR} licenses OUTPUT_VARIABLE licenses)
file(MAKE_DIRECTORY ${bundled} ${licenses})

file(GET_RUNTIME_DEPENDENCIES RESOLVED_DEPENDENCIES_VAR libraries
     LIBRARIES ${CPACK_SEINE_BUILD}/libseine.so EXECUTABLES ${CPACK_SEINE_BUILD}/seine-bench
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(seine|c|m|dl|rt|pthread|gcc_s|stdc[+][+])[.]so")
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${library} ${bundled}/${name})
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" owner "${owner}")
  file(COPY_FILE /usr/share/doc/${owner}/copyright ${licenses}/${owner} RESULT failed)
  if(failed)
    message(WARNING "No Debian package has the licence of ${name}. Add it before you share the tarball.")
  endif()
endforeach()
# Debian's copyright files refer to these texts.
file(GLOB shared_texts /usr/share/common-licenses/*GPL-*)
file(COPY ${shared_texts} DESTINATION ${licenses})

file(GLOB binaries ${bundled}/* ${bundled}/../libseine.so.*.*
     ${tree}/${CPACK_SEINE_BINDIR}/seine ${tree}/${CPACK_SEINE_BINDIR}/seine-bench)
foreach(binary IN LISTS binaries)
  cmake_path(GET binary PARENT_PATH folder)
  file(RELATIVE_PATH to_bundled ${folder} ${bundled})
  execute_process(COMMAND ${patchelf} --add-rpath $ORIGIN/${to_bundled} ${binary}
                  COMMAND_ERROR_IS_FATAL ANY)
endforeach()
