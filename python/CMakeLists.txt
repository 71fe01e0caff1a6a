# The Python package: seine/*.py on the extension seine/_native.abi3.so, which links libseine.
# With PYTHONPATH set to this folder of the build, it can be imported without being installed.
if(SKBUILD)
  set(python_is_needed REQUIRED)
endif()
find_package(Python 3.9 QUIET ${python_is_needed} COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(STATUS "Building without the Python package, which needs the headers of Python 3.9 or later")
  return()
endif()

file(GLOB native_sources CONFIGURE_DEPENDS native/*.c)
add_library(seine_python MODULE ${native_sources})
target_link_libraries(seine_python PRIVATE seine_flags seine_shared Python::Module Threads::Threads)
set_target_properties(seine_python PROPERTIES
  PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY seine)

file(GLOB package_files CONFIGURE_DEPENDS seine/*.py seine/*.pyi seine/py.typed)
foreach(file IN LISTS package_files)
  cmake_path(GET file FILENAME name)
  configure_file(${file} seine/${name} COPYONLY)
endforeach()

if(SEINE_PYTHON_DIR)
  install(TARGETS seine_python DESTINATION ${SEINE_PYTHON_DIR}/seine)
  install(FILES ${package_files} DESTINATION ${SEINE_PYTHON_DIR}/seine)
endif()
