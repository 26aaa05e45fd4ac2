// What the unit tests share: objects from YAML, and a cluster that runs without threads.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "store/engine/core.h"

namespace muster {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

// Property tests run these seeds, and print the one that fails.
inline constexpr int kSeeds = 20;

Json Yaml(std::string_view text);

// A request to create the manifest, which gives `kind` and perhaps `apiVersion`.
Request Creation(const Json& manifest);

// A folder that is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// A core with the namespace `default` and its service account, on a clock that a test moves.
// Keys are written "pods/default/web". A write that is refused fails the test.
class TestCluster {
 public:
  explicit TestCluster(const std::vector<std::string>& controllers = {"none"},
                       bool simulates = false);

  void Write(Request request);
  void Create(std::string_view manifest);
  void Patch(std::string_view key, std::string_view merge_patch, std::string_view subresource = {});
  void Delete(std::string_view key, Propagation propagation = Propagation::kDefault);

  // These run the controllers until they have nothing to do.
  void Settle();
  void Advance(Duration time);

  // Null if there is no such object.
  Json Get(std::string_view key) const;
  std::vector<Json> List(std::string_view prefix) const;

  const State& state() const { return core_.state(); }
  Core& core() { return core_; }

 private:
  Core core_;
};

void PrintTo(const Json& json, std::ostream* out);

}  // namespace muster
