// A view is the part of a custom object that may differ between its versions: its content, status,
// labels and annotations. It is encoded as an object with nothing else.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace muster {

std::string ViewOf(std::string_view object);

// Returns `object`, without any origin, with the view that `other` has.
std::string WithView(std::string_view object, std::string_view other);

// Returns the stored form of an object of that version, with the others that it has by version.
std::string WithOrigin(std::string_view object, std::string_view api_version, std::string_view kind,
                       std::span<const std::pair<std::string_view, std::string>> others = {});

bool HasViews(std::string_view stored);
// Its own version counts.
bool HasView(std::string_view stored, std::string_view api_version);

// Returns the object without its origin, and with its view for that version if it has one.
std::string InVersion(std::string_view stored, std::string_view api_version);

}  // namespace muster
