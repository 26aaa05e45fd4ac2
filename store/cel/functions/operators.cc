#include <fmt/format.h>

#include "store/base/text.h"
#include "store/cel/library.h"

namespace muster::cel {
namespace {

using Kind = Value::Kind;
using Quirk = Overload::Quirk;

template <typename Integer>
Value Calculate(char sign, Integer left, Integer right) {
  Integer result = 0;
  if (sign == '/' || sign == '%') {
    if (right == 0) return Value::Error(sign == '/' ? "division by zero" : "modulus by zero");
    const bool overflows = std::is_signed_v<Integer> && right == static_cast<Integer>(-1) &&
                           left == std::numeric_limits<Integer>::min();
    if (!overflows) return sign == '/' ? left / right : left % right;
  } else if (!(sign == '+'   ? __builtin_add_overflow(left, right, &result)
               : sign == '-' ? __builtin_sub_overflow(left, right, &result)
                             : __builtin_mul_overflow(left, right, &result))) {
    return result;
  }
  return Value::Error("integer overflow");
}

double Calculate(char sign, double left, double right) {
  return sign == '+'   ? left + right
         : sign == '-' ? left - right
         : sign == '*' ? left * right
                       : left / right;
}

// In a keyed list, an item takes the place of the one with its key.
Value Concatenate(Call call) {
  const List& left = call[0].list();
  std::vector<Value> items = ItemsOf(left, call.meter);
  std::optional<KeyIndex> index;
  if (left.is_keyed()) index.emplace(left, call.meter);
  for (Value& item : ItemsOf(call[1].list(), call.meter)) {
    const int64_t end = std::ssize(items);
    const int64_t place = index ? index->Add(item, end) : end;
    (place < end ? items[place] : items.emplace_back()) = std::move(item);
  }
  return Value::ListOf(std::move(items));
}

void AddArithmetic(Library& library) {
  for (const char sign : {'+', '-', '*', '/', '%'}) {
    library.Add(fmt::format("{}(int,int) int", sign), [sign](Call call) {
      return Calculate(sign, call[0].integer(), call[1].integer());
    });
    library.Add(fmt::format("{}(uint,uint) uint", sign), [sign](Call call) {
      return Calculate(sign, call[0].natural(), call[1].natural());
    });
    if (sign == '%') continue;
    library.Add(fmt::format("{}(double,double) double", sign),
                [sign](Call call) { return Calculate(sign, call[0].real(), call[1].real()); });
  }
  library.Add("-(int) int",
              [](Call call) { return Calculate<int64_t>('-', 0, call[0].integer()); });
  library.Add("-(double) double", [](Call call) { return -call[0].real(); });
  library.Add("+(string,string) string",
              [](Call call) { return Concat(call[0].text(), call[1].text()); });
  library.Add("+(bytes,bytes) bytes",
              [](Call call) { return Value::Bytes(Concat(call[0].text(), call[1].text())); });
  library.Add("+(list(A),list(A)) list(A)", Concatenate);
}

void AddOrder(Library& library, std::string_view sign, bool (*holds)(std::partial_ordering)) {
  const auto add = [&](std::string_view left, std::string_view right) {
    library.Add(Concat(sign, "(", left, ",", right, ") bool"),
                [holds](Call call) { return holds(*Compare(call[0], call[1])); });
  };
  for (const char* left : {"int", "uint", "double"}) {
    for (const char* right : {"int", "uint", "double"}) add(left, right);
  }
  for (const char* type : {"string", "bytes", "bool", "duration", "timestamp"}) add(type, type);
}

}  // namespace

void AddOperators(Library& library) {
  AddArithmetic(library);
  AddOrder(library, "<", [](std::partial_ordering order) { return std::is_lt(order); });
  AddOrder(library, "<=", [](std::partial_ordering order) { return std::is_lteq(order); });
  AddOrder(library, ">", [](std::partial_ordering order) { return std::is_gt(order); });
  AddOrder(library, ">=", [](std::partial_ordering order) { return std::is_gteq(order); });
  library.Add("!(bool) bool", [](Call call) { return !call[0].boolean(); });
  library.Add(
      "==(A,A) bool", [](Call call) { return Equal(call[0], call[1], call.meter); },
      Quirk::kMetersItself);
  library.Add(
      "!=(A,A) bool", [](Call call) { return !Equal(call[0], call[1], call.meter); },
      Quirk::kMetersItself);
  library.Add("in(A,list(A)) bool",
              [](Call call) { return IndexOf(call[1].list(), call[0], call.meter) >= 0; });
  library.Add("in(A,map(A,B)) bool", [](Call call) {
    const Map& map = call[1].map();
    return map.Find(call[0]).has_value();
  });
}

}  // namespace muster::cel
