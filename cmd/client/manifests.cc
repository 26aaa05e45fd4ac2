#include "cmd/client/manifests.h"

#include <algorithm>

#include "cmd/client/print.h"
#include "store/base/files.h"
#include "store/base/text.h"
#include "store/codec/yaml.h"

namespace muster {
namespace {

// A typed list, such as a PodList, need not say what its items are.
absl::Status AddObjects(const std::string& file, Json document, std::vector<Manifest>& manifests) {
  const std::string kind = document["kind"].text();
  if (kind.empty() || document["apiVersion"].text().empty())
    return Failure("{}: a document lacks `kind` or `apiVersion`", file);
  if (!kind.ends_with("List") || document.Find("items") == nullptr) {
    manifests.push_back({file, std::move(document)});
    return absl::OkStatus();
  }
  for (Json& item : document.Slot("items").mutable_items()) {
    if (item.is_object() && item["kind"].is_null() && item["apiVersion"].is_null()) {
      item.Slot("kind") = kind.substr(0, kind.rfind("List"));
      item.Slot("apiVersion") = document["apiVersion"];
    }
    RETURN_IF_ERROR(AddObjects(file, std::move(item), manifests));
  }
  return absl::OkStatus();
}

std::vector<std::string> FilesAt(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return {path};
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
    if (IsOneOf(entry.path().extension().string(), {".json", ".yaml", ".yml"}))
      files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

absl::StatusOr<std::vector<Manifest>> ReadManifests(const std::vector<std::string>& paths) {
  std::vector<Manifest> manifests;
  for (const std::string& path : paths) {
    for (const std::string& file : FilesAt(path)) {
      ASSIGN_OR_RETURN(const std::string text, ReadFile(file == "-" ? "/dev/stdin" : file));
      absl::StatusOr<Documents> parsed = ParseDocuments(text);
      if (!parsed.ok()) return Failure("{}: {}", file, MessageOf(parsed.status()));
      for (const std::string& complaint : parsed->complaints)
        PrintMessage(Concat("warning: ", file, ": ", complaint));
      for (Json& document : parsed->documents)
        RETURN_IF_ERROR(AddObjects(file, std::move(document), manifests));
    }
  }
  return manifests;
}

}  // namespace muster
