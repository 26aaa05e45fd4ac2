#pragma once

#include <functional>
#include <span>

#include "store/base/string_map.h"
#include "store/cel/type.h"
#include "store/cel/value.h"

namespace muster::cel {

// The arguments of a function, with its target first. None is an error, and each is of the type
// that the signature names, though a list's items may not be. The size of each text has been
// charged already.
struct Call {
  const Value& operator[](size_t index) const { return arguments[index]; }
  size_t size() const { return arguments.size(); }

  std::span<const Value> arguments;
  Meter& meter;
};

struct Overload {
  enum class Quirk : uint8_t {
    kNone,
    kChecksLiterals,  // An error from constant arguments is one of the expression itself.
    kMixesTypes,      // A list that is written out as its argument need not be of one type.
    kMetersItself,    // It does not read all of its texts.
  };

  std::vector<TypePtr> parameters;
  TypePtr result;
  std::function<Value(Call)> run;
  Quirk quirk = Quirk::kNone;
  bool is_method = false;
};

// The functions that expressions may call. It must not change once it is in use.
class Library {
 public:
  // The parameter type of a string that is compiled as RE2 before the call, once if it is constant.
  static constexpr std::string_view kPattern = "pattern";

  // `signatures` are apart by semicolons, and read "size(string) int" or "list(A):first() A".
  void Add(std::string_view signatures, const std::function<Value(Call)>& run,
           Overload::Quirk quirk = Overload::Quirk::kNone);

  // Operators have names such as "+" and "[]".
  std::span<const Overload> Find(std::string_view name) const;

 private:
  StringMap<std::vector<Overload>> overloads_;
};

void AddOperators(Library& library);
void AddConversions(Library& library);
void AddTimes(Library& library);
void AddStrings(Library& library);
void AddPatterns(Library& library);
void AddFormatting(Library& library);
void AddCollections(Library& library);

// All of the above: CEL's own functions, and its extensions for strings, sets and optionals.
Library StandardLibrary();

// Returns a compiled pattern or an error.
Value CompilePattern(std::string_view text, Meter& meter);

// These read "1h30m" and RFC 3339, or give an error.
Value ReadDuration(std::string_view text);
Value ReadTimestamp(std::string_view text);

// As `string(value)` gives it; nothing for a value that has no such form.
std::optional<std::string> TextOf(const Value& value);

inline Value NoSuchOverload() { return Value::View("no such overload", Value::Kind::kError); }

}  // namespace muster::cel
