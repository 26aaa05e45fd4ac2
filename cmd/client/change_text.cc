#include "cmd/client/change_text.h"

#include <unistd.h>

#include "store/base/common_ends.h"
#include "store/base/files.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"

namespace muster {
namespace {

enum class Colour : uint8_t { kFaint = 2, kRed = 31, kGreen = 32, kYellow = 33 };

std::string In(Colour colour, std::string_view text) {
  static const bool kIsWanted = isatty(STDOUT_FILENO) == 1 && Environment("NO_COLOR").empty() &&
                                Environment("TERM") != "dumb";
  return kIsWanted ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), Printable(text))
                   : Printable(text);
}

// As JSON, but a plain word goes without quotes unless it would then read as something else.
std::string ValueText(const Json& value) {
  constexpr size_t kLongestBytes = 400;
  const std::string& text = value.text();
  const bool is_plain =
      !text.empty() && !Has(text, " ") && !Has(text, "\"") && !ParseJson(text).ok();
  const std::string whole = is_plain ? text : ToText(value);
  return Concat(Shortened(whole, kLongestBytes), whole.size() > kLongestBytes ? "..." : "");
}

// For a file in a ConfigMap: the lines from the first that differs to the last.
void PrintLineChanges(std::string_view path, const std::string& before, const std::string& after) {
  const std::vector<std::string_view> old_lines = Split(before, '\n');
  const std::vector<std::string_view> new_lines = Split(after, '\n');
  const auto [head, tail] = CommonEnds(old_lines, new_lines);
  fmt::print("    {} {}, from line {}:\n", In(Colour::kYellow, "~"), Printable(path), head + 1);
  for (size_t i = head; i < old_lines.size() - tail; ++i)
    fmt::print("        {}\n", In(Colour::kRed, Concat("- ", old_lines[i])));
  for (size_t i = head; i < new_lines.size() - tail; ++i)
    fmt::print("        {}\n", In(Colour::kGreen, Concat("+ ", new_lines[i])));
}

void PrintChange(const Json& change) {
  const std::string& path = change["path"].text();
  const Json* before = change.Find("before");
  const Json* after = change.Find("after");
  if (before == nullptr) {
    fmt::print("    {}\n",
               In(Colour::kGreen, Concat("+ ", path, ": ", ValueText(change["after"]))));
  } else if (after == nullptr) {
    fmt::print("    {}\n", In(Colour::kRed, Concat("- ", path, ": ", ValueText(*before))));
  } else if (before->is_string() && after->is_string() &&
             (Has(before->text(), "\n") || Has(after->text(), "\n"))) {
    PrintLineChanges(path, before->text(), after->text());
  } else {
    fmt::print("    {} {}: {} -> {}\n", In(Colour::kYellow, "~"), Printable(path),
               In(Colour::kRed, ValueText(*before)), In(Colour::kGreen, ValueText(*after)));
  }
}

void PrintNote(std::string_view note) { fmt::print("    {}\n", In(Colour::kFaint, note)); }

// The columns have fixed widths, since a line is printed before the next is known.
void PrintColumns(std::string_view revision, std::string_view time, std::string_view padded_type,
                  std::string_view actor, std::string_view object) {
  fmt::print("{:<9} {:<24}  {}  {:<{}}{}{}\n", revision, Printable(time), padded_type,
             Printable(actor), object.empty() ? 1 : 21, object.empty() ? "" : " ",
             Printable(object));
}

bool HidesValues(const Json& line) {
  return line["object"]["kind"] == "Secret" && line["object"]["apiVersion"] == "v1";
}

}  // namespace

std::string ObjectLabel(const Json& object) {
  const std::string& namespace_name = object["metadata"]["namespace"].text();
  return Concat(Lower(object["kind"].text()), " ", namespace_name,
                namespace_name.empty() ? "" : "/", object["metadata"]["name"].text());
}

std::string ActorLabel(const Json& line) {
  return Concat(line["actor"].text(), line["inferred"].boolean() ? " (inferred)" : "");
}

std::string InColourOf(const Json& line, std::string_view text) {
  const std::string& type = line["type"].text();
  return In(type == "ADDED"     ? Colour::kGreen
            : type == "DELETED" ? Colour::kRed
                                : Colour::kYellow,
            text);
}

void PrintEventHeading(bool with_object) {
  PrintColumns("REVISION", "TIME", "TYPE    ", "ACTOR", with_object ? "OBJECT" : "");
}

void PrintEventRow(const Json& line, bool with_object) {
  constexpr size_t kThroughMilliseconds = 23;
  PrintColumns(ToText(line["revision"]), line["time"].text().substr(0, kThroughMilliseconds) + "Z",
               InColourOf(line, fmt::format("{:<8}", line["type"].text())), ActorLabel(line),
               with_object ? ObjectLabel(line["object"]) : "");
}

void PrintExplanation(const Json& line) {
  if (const Json* origin = line.Find("origin")) {
    const Json* object = origin->Find("object");
    PrintNote(fmt::format(
        "because {} {} {} at revision {}", ActorLabel(*origin), Lower((*origin)["type"].text()),
        object != nullptr ? ObjectLabel(*object) : "an object", (*origin)["revision"].integer()));
  }
  for (const Json& change : line["changes"].items()) PrintChange(change);
  if (line["type"] != "MODIFIED") return;
  if (line.Find("changes") == nullptr) PrintNote("the version before this one is no longer kept");
  if (HidesValues(line)) PrintNote("values may have changed; history does not keep them");
}

bool IsNoise(const Json& line) { return line["changes"] == Json::Array() && !HidesValues(line); }

}  // namespace muster
