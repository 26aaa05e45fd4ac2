// The grammars of names. Each function returns what is wrong with its text, or nothing.
#pragma once

#include <string_view>

namespace muster {

using NameCheck = std::string_view (*)(std::string_view);

std::string_view CheckDnsLabel(std::string_view text);
std::string_view CheckDnsSubdomain(std::string_view text);
std::string_view CheckServiceName(std::string_view text);
std::string_view CheckQualifiedName(std::string_view text);  // Keys of labels and annotations.
std::string_view CheckLabelValue(std::string_view text);
std::string_view CheckPathSegment(std::string_view text);
std::string_view CheckPortName(std::string_view text);
std::string_view CheckDataKey(std::string_view text);  // Keys of ConfigMaps and Secrets.
std::string_view CheckEnvName(std::string_view text);
std::string_view CheckIp(std::string_view text);
std::string_view CheckCidr(std::string_view text);

}  // namespace muster
