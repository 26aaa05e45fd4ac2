add_library(muster_benchmark STATIC connection.cc pod_watch.cc)
target_link_libraries(muster_benchmark
  PUBLIC muster_apiserver muster_controller PkgConfig::libnghttp2 ${MIMALLOC})
foreach(client kubelets load pace)
  add_executable(muster-${client} ${client}.cc)
  target_link_libraries(muster-${client} PRIVATE muster_benchmark)
endforeach()

add_executable(muster-fill fill.cc)
target_link_libraries(muster-fill PRIVATE muster_store ${MIMALLOC})
