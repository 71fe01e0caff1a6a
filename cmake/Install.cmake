set(shared_folder ${CMAKE_INSTALL_DATADIR}/seine)

if(SEINE_LINK_SHARED)
  set_property(TARGET seine seine-bench APPEND PROPERTY INSTALL_RPATH $ORIGIN/${bin_to_lib})
endif()
install(TARGETS seine seine-bench)
install(DIRECTORY config slurm examples DESTINATION ${shared_folder} PATTERN __pycache__ EXCLUDE)
install(FILES packaging/completion.bash RENAME seine
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
if(TARGET seine_python AND SEINE_PYTHON_DIR)
  cmake_path(ABSOLUTE_PATH SEINE_PYTHON_DIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE packages)
  file(RELATIVE_PATH package_to_lib ${packages}/seine ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET seine_python APPEND PROPERTY INSTALL_RPATH $ORIGIN/${package_to_lib})
  install(DIRECTORY scripts/seine_plot DESTINATION ${SEINE_PYTHON_DIR} PATTERN __pycache__ EXCLUDE)
endif()

if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT seine.1 VERBATIM
    COMMAND sh ${PROJECT_SOURCE_DIR}/packaging/make_manual.sh $<TARGET_FILE:seine> seine.1
    DEPENDS seine seine-bench packaging/make_manual.sh)
  add_custom_target(manual ALL DEPENDS seine.1)
  install(FILES ${PROJECT_BINARY_DIR}/seine.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

if(SKBUILD)
  # A wheel stores a link as another copy, so the library has only one name there.
  set_property(TARGET seine_shared PROPERTY VERSION)
  # pip puts NVIDIA's wheel of NCCL beside this one.
  set_property(TARGET seine_shared APPEND PROPERTY INSTALL_RPATH $ORIGIN/../../nvidia/nccl/lib)
  install(TARGETS seine_shared LIBRARY NAMELINK_SKIP)
  install(PROGRAMS $<TARGET_FILE:wheel_command> RENAME seine DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

# Python follows the link, and finds the package beside the script.
install(PROGRAMS scripts/seine-plot DESTINATION ${shared_folder})
install(DIRECTORY scripts/seine_plot DESTINATION ${shared_folder} PATTERN __pycache__ EXCLUDE)
file(RELATIVE_PATH bin_to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
file(CREATE_LINK ${bin_to_data}/seine/seine-plot ${PROJECT_BINARY_DIR}/links/seine-plot SYMBOLIC)
install(DIRECTORY ${PROJECT_BINARY_DIR}/links/ TYPE BIN)

# CUDA's runtime is linked in, so its licence goes along. These are its places in NVIDIA's installer,
# archives and .debs, in Debian's package, and in NVIDIA's wheels.
if(SEINE_HAS_CUDA)
  set(toolkit ${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT})
  file(GLOB found ${toolkit}/EULA.txt ${toolkit}/LICENSE /usr/share/doc/cuda-cudart-dev-*/copyright
       /usr/share/doc/nvidia-cuda-dev/copyright
       ${toolkit}/../../nvidia_cuda_runtime*/licenses/* ${toolkit}/*/nvidia_cuda_runtime*/licenses/*)
  set(SEINE_CUDA_LICENSE "" CACHE FILEPATH "The CUDA toolkit's licence, if it is not to be searched for")
  list(PREPEND found ${SEINE_CUDA_LICENSE})
  list(POP_FRONT found cuda_license)
  if(cuda_license)
    file(REAL_PATH ${cuda_license} cuda_license)
    install(FILES ${cuda_license} RENAME cuda DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses)
  else()
    set(CPACK_SEINE_LACKS_CUDA_LICENSE ON)
  endif()
endif()

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/seine)
install(TARGETS seine_shared EXPORT seine INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY src/include/ TYPE INCLUDE)
install(EXPORT seine NAMESPACE seine:: FILE seineConfig.cmake DESTINATION ${package_folder})
# A program for an earlier version compiles against this one.
write_basic_package_version_file(seineConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/seineConfigVersion.cmake DESTINATION ${package_folder})

# Relative to the file itself, so that an unpacked tarball works anywhere.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(packaging/seine.pc.in seine.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/seine.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The seine authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openmpi-bin | mpich")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3-matplotlib, python3-scipy")
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/Bundle.cmake)
set(CPACK_SEINE_BUILD ${PROJECT_BINARY_DIR})
foreach(folder BINDIR LIBDIR DOCDIR)
  set(CPACK_SEINE_${folder} ${CMAKE_INSTALL_${folder}})
endforeach()
include(CPack)
