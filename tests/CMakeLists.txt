find_package(GTest CONFIG REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/*.cc)
add_executable(muster-tests ${sources})
target_include_directories(muster-tests PRIVATE unit)
if(MUSTER_SANITIZE)
  set(slowness 5)
else()
  set(slowness 1)
  target_compile_options(muster-tests PRIVATE -O1)
endif()
math(EXPR unit_seconds "120 * ${slowness}")
math(EXPR program_seconds "600 * ${slowness}")
target_precompile_headers(muster-tests PRIVATE ${MUSTER_PRECOMPILED} <gmock/gmock.h>)
target_link_libraries(muster-tests PRIVATE muster_cmd PkgConfig::rocksdb GTest::gmock_main)
# The codecs are tested on every kind in the schema, served or not.
target_link_options(muster-tests PRIVATE
  "SHELL:-Wl,--whole-archive $<TARGET_FILE:muster_proto> -Wl,--no-whole-archive")
# The proof of the replicas runs the built program, unless $MUSTER names another.
add_dependencies(muster-tests muster)
set_source_files_properties(unit/proof/replicas/fleet.cc PROPERTIES
  COMPILE_DEFINITIONS MUSTER_PROGRAM="$<TARGET_FILE:muster>")
gtest_discover_tests(muster-tests PROPERTIES TIMEOUT ${unit_seconds})

# These drive the built program, as its users do.
file(GLOB scripts CONFIGURE_DEPENDS program/test_*.py)
foreach(script ${scripts})
  cmake_path(GET script STEM name)
  string(REPLACE test_ program. name ${name})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${script} --verbose)
  set_tests_properties(${name} PROPERTIES
    TIMEOUT ${program_seconds} ENVIRONMENT MUSTER=$<TARGET_FILE:muster>)
endforeach()
