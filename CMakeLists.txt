cmake_minimum_required(VERSION 3.25)
project(muster VERSION 0.1.0 DESCRIPTION "A Kubernetes control plane in one program" LANGUAGES C CXX)

option(MUSTER_TESTS "Build the tests and the benchmark's client" ON)
set(MUSTER_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
endif()
find_program(MOLD mold)
if(MOLD)
  # With start-up code and cold code kept apart, an idle server has 5 MB less of it in memory.
  add_link_options(-fuse-ld=mold -Wl,-z,keep-text-section-prefix)
endif()

# Scores are computed in doubles and must round as stock's do, so no fused multiply-add.
add_compile_options(-ffp-contract=off -ffunction-sections -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_link_options(-Wl,--gc-sections -Wl,--as-needed)
if(MUSTER_SANITIZE)
  add_compile_options(-fsanitize=${MUSTER_SANITIZE} -fno-sanitize-recover=all -g1 -Og
    $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
  add_link_options(-fsanitize=${MUSTER_SANITIZE})
endif()
set(MUSTER_WARNINGS -Wall -Wextra -Werror -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 raises the last two falsely, inside std::variant and std::string.
  list(APPEND MUSTER_WARNINGS -Wshadow=local -Wno-maybe-uninitialized -Wno-restrict)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Protobuf REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Boost 1.81 REQUIRED)
foreach(package absl CLI11 fmt prometheus-cpp simdjson spdlog)
  find_package(${package} CONFIG REQUIRED)
endforeach()
foreach(module libcurl libisal libnghttp2 re2 rocksdb yaml-0.1)
  pkg_check_modules(${module} REQUIRED IMPORTED_TARGET ${module})
endforeach()

# As shared libraries these two would keep 4 MB more in memory, for symbols and unused code.
find_library(PROTOBUF_ARCHIVE libprotobuf.a REQUIRED)
set_target_properties(protobuf::libprotobuf PROPERTIES
  IMPORTED_LOCATION ${PROTOBUF_ARCHIVE} IMPORTED_LOCATION_RELEASE ${PROTOBUF_ARCHIVE}
  IMPORTED_LOCATION_DEBUG ${PROTOBUF_ARCHIVE})
find_library(ROCKSDB_ARCHIVE librocksdb.a REQUIRED)
set_property(TARGET PkgConfig::rocksdb PROPERTY INTERFACE_LINK_LIBRARIES
  ${ROCKSDB_ARCHIVE} bz2 lz4 snappy z zstd)
# RocksDB's calls to its CRC go to store/log/checksum.cc instead.
set(rocksdb_crc _ZN7rocksdb6crc32c6ExtendEjPKcm)
set_property(TARGET PkgConfig::rocksdb PROPERTY INTERFACE_LINK_OPTIONS
  LINKER:--wrap=${rocksdb_crc},--undefined=__wrap_${rocksdb_crc})

# Only replicas use gRPC. Linked statically, it costs a single server next to nothing.
pkg_check_modules(grpc REQUIRED grpc++)
set(MUSTER_GRPC "")
foreach(library ${grpc_STATIC_LIBRARIES})
  if(library MATCHES "^(grpc|gpr|upb|address_sorting|cares|absl_)")
    find_library(archive_${library} lib${library}.a REQUIRED)
    list(APPEND MUSTER_GRPC ${archive_${library}})
  endif()
  string(REPLACE absl_ absl:: target ${library})
  if(library MATCHES "^absl_" AND TARGET ${target})
    set_target_properties(${target} PROPERTIES IMPORTED_LOCATION_NONE ${archive_${library}})
  endif()
endforeach()

# Most sources include these, and reading them takes half of a source's time.
set(MUSTER_PRECOMPILED
  <absl/container/btree_map.h> <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h>
  <absl/container/inlined_vector.h> <absl/status/statusor.h> <algorithm> <chrono> <deque>
  <filesystem> <fmt/format.h> <functional> <random> <store/schema/proto/core_v1.pb.h> <thread>)

# Makes a library of a top-level folder. Its include path holds a link to that folder alone, and
# the paths of the libraries it links, so an include that points upwards does not compile.
function(muster_layer folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  set(root ${PROJECT_BINARY_DIR}/include/${folder})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  add_library(muster_${folder} STATIC ${sources})
  target_include_directories(muster_${folder} PUBLIC ${root})
  target_compile_options(muster_${folder} PUBLIC ${MUSTER_WARNINGS})
  target_link_libraries(muster_${folder} ${ARGN})
  target_precompile_headers(muster_${folder} PRIVATE ${MUSTER_PRECOMPILED})
endfunction()

add_subdirectory(store/schema/proto)
muster_layer(store
  PUBLIC muster_proto absl::flat_hash_map absl::statusor absl::strings absl::time fmt::fmt
         spdlog::spdlog Threads::Threads
  PRIVATE OpenSSL::Crypto PkgConfig::libisal PkgConfig::re2 PkgConfig::rocksdb PkgConfig::yaml-0.1
          PkgConfig::libcurl simdjson::simdjson ${MUSTER_GRPC} OpenSSL::SSL)
file(READ store/access/default_roles.yaml roles)
file(CONFIGURE OUTPUT generated/default_roles.yaml.inc CONTENT "R\"yaml(@roles@)yaml\"" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS store/access/default_roles.yaml)
muster_layer(apiserver
  PUBLIC muster_store OpenSSL::SSL
  PRIVATE Boost::headers PkgConfig::libnghttp2 PkgConfig::re2 prometheus-cpp::core)
target_compile_definitions(muster_apiserver PRIVATE BOOST_ASIO_NO_DEPRECATED)
string(REPLACE x86_64 amd64 architecture ${CMAKE_SYSTEM_PROCESSOR})
string(REPLACE aarch64 arm64 architecture ${architecture})
set_property(SOURCE apiserver/discovery/discovery.cc cmd/main.cc PROPERTY COMPILE_DEFINITIONS
  MUSTER_VERSION="${PROJECT_VERSION}" MUSTER_PLATFORM="linux/${architecture}")
# Only clouds need these two. Linked statically, they cost nothing until one is used.
find_library(INIH libinih.a REQUIRED)
find_library(PUGIXML libpugixml.a REQUIRED)
muster_layer(controller
  PUBLIC muster_store
  PRIVATE OpenSSL::Crypto PkgConfig::libcurl PkgConfig::re2 ${INIH} ${PUGIXML})
# These let loops become vectors, and change no rounding.
set(vector_sources ceilings.cc resources.cc vectors.cc)
list(TRANSFORM vector_sources PREPEND controller/scheduler/decide/)
set_property(SOURCE ${vector_sources}
  PROPERTY COMPILE_OPTIONS -O3 -fno-trapping-math -ffinite-math-only -fno-signed-zeros)
set_property(SOURCE ${vector_sources} apiserver/discovery/discovery.cc
  PROPERTY SKIP_PRECOMPILE_HEADERS ON)
muster_layer(cmd PUBLIC muster_apiserver muster_controller CLI11::CLI11)

add_executable(muster cmd/main.cc)
target_link_libraries(muster PRIVATE muster_cmd)
if(NOT MUSTER_SANITIZE)
  find_library(MIMALLOC mimalloc REQUIRED)
  target_link_libraries(muster PRIVATE ${MIMALLOC})
endif()

if(MUSTER_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tools/benchmark)
  add_subdirectory(tools/fuzzers)
endif()

include(GNUInstallDirs)
install(TARGETS muster)
file(CREATE_LINK muster ${PROJECT_BINARY_DIR}/kubectl-muster SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/kubectl-muster TYPE BIN)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
# The unit names the program's path, which is known only when it is installed.
install(CODE "
  set(CMAKE_INSTALL_FULL_BINDIR \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}\")
  if(CPACK_PACKAGING_INSTALL_PREFIX)
    set(CMAKE_INSTALL_FULL_BINDIR \"\${CPACK_PACKAGING_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}\")
  endif()
  configure_file(${PROJECT_SOURCE_DIR}/packaging/muster.service ${PROJECT_BINARY_DIR} @ONLY)")
install(FILES ${PROJECT_BINARY_DIR}/muster.service DESTINATION lib/systemd/system)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Muster maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
