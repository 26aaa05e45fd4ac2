#include <gmock/gmock.h>

#include <random>

#include "store/base/text.h"
#include "store/cel/kubernetes/library.h"
#include "store/cel/kubernetes/objects.h"
#include "store/cel/program.h"
#include "store/codec/json_text.h"
#include "store/extend/policy_program.h"

namespace muster::cel {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

// The result as text, with "refused: " or "failed: " before a message.
std::string Evaluate(std::string_view text) {
  static const Json kSelf =
      ParseJson(R"({"n":3,"name":"web-1","ports":[80,443],"labels":{"a":"b"},"none":null})")
          .value();
  const std::vector<Variable> variables = {{"self", Type::Named("dyn")}};
  const absl::StatusOr<Program> program = Program::Compile(text, KubernetesLibrary(), variables);
  if (!program.ok()) return Concat("refused: ", MessageOf(program.status()));
  Meter budget(Program::kMostCost);
  const Value value = program->Run(std::array{ValueOf(kSelf)}, budget);
  return value.is_error() ? Concat("failed: ", value.text()) : TextOf(value).value_or("?");
}

std::string Repeat(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

TEST(Cel, TheLanguage) {
  for (
      const char* truth : {
          "1 + 2 * 3 == 7 && -7 / 2 == -3 && -7 % 2 == -1",
          "-9223372036854775808 < 0 && 0xffu == 255u && 1e3 == 1000.0 && .5 == 0.5",
          "1 < 1.5 && 2u > 1 && dyn(1) == 1.0",
          R"('a\n' == "a\x0a" && r'\n'.size() == 2 && '''it's''' == "it's" && b'\xff'.size() == 1)",
          R"(size('é') == 1 && '\u00e9' == 'é')",
          "true ? true : false ? false : false // a comment",
          "has(self.n) && !has(self.missing) && self.none == null",
          "self.missing == 1 || true",
          "!(self.missing == 1 && false)",
          "443 in self.ports && 'a' in self.labels && self.labels['a'] == 'b'",
          "self.ports.all(p, p > 0) && self.ports.exists(p, p == 80)",
          "self.ports.exists_one(p, p > 100)",
          "self.ports.map(p, p + 1) == [81, 444] && self.ports.filter(p, p < 100) == [80]",
          "[1, 0].exists(x, 1 / x == 1) && [0, 1].exists(x, 1 / x == 1)",
          "self.labels.all(k, v, k == 'a' && v == 'b')",
          "self.ports.exists(i, p, i == 1 && p == 443)",
          "self.?missing.orValue(7) == 7 && self.labels[?'a'].value() == 'b'",
          "[?optional.none(), 1] == [1] && optional.of(1).optMap(x, x + 1).value() == 2",
          "self.name.matches('^[a-z]+-[0-9]$') && self.name.startsWith('web')",
          "int('12') == 12 && string(1.5) == '1.5' && double(2) == 2.0 && bool('true')",
          "type(self.n) == int && type(self.name) == string && type([]) == list",
          "duration('1h30m') == duration('90m') && duration('90m').getHours() == 1",
          "timestamp('2026-01-02T03:04:05Z') + duration('24h') > timestamp('2026-01-03T00:00:00Z')",
          "timestamp('2026-01-02T03:04:05Z').getDayOfWeek() == 5",
      }) {
    EXPECT_EQ(Evaluate(truth), "true") << truth;
  }
}

TEST(Cel, TheLibraries) {
  for (const char* truth : {
           "'a,b'.split(',').join('-') == 'a-b' && ' A '.trim().lowerAscii() == 'a'",
           "'hello'.substring(1, 3) == 'el'",
           "'hello'.indexOf('l') == 2 && 'aa'.replace('a', 'b', 1) == 'ba'",
           "'%s has %d'.format(['it', 2]) == 'it has 2'",
           "'a1b22'.find('[0-9]+') == '1' && 'a1b22'.findAll('[0-9]+') == ['1', '22']",
           "[1, 2, 3].isSorted()",
           "[1, 2].sum() == 3 && [2, 1].min() == 1 && [1, 2].indexOf(2) == 1",
           "sets.contains([1, 2], [1])",
           "sets.intersects([1], [1, 2]) && sets.equivalent([1, 1], [1])",
           "quantity('1Gi').isGreaterThan(quantity('1G'))",
           "quantity('1k').add(2).asInteger() == 1002",
           "isQuantity('1k') && !isQuantity('1K')",
           "url('https://example.com:8443/a?b=c').getHostname() == 'example.com'",
           "!isURL('example')",
           "cidr('10.0.0.0/8').containsIP('10.1.2.3') && ip('::1').isLoopback() && !isIP('1.2.3')",
           "semver('1.10.0').isGreaterThan(semver('1.9.0'))",
           "semver('1.0.0-a').isLessThan(semver('1.0.0'))",
           "!format.dns1123Label().validate('web').hasValue()",
           "format.dns1123Label().validate('W').hasValue()",
       }) {
    EXPECT_EQ(Evaluate(truth), "true") << truth;
  }
}

TEST(Cel, WhatCannotRunIsRefusedByName) {
  EXPECT_THAT(Evaluate("self.name.shout()"),
              testing::AllOf(StartsWith("refused"), HasSubstr("shout")));
  EXPECT_THAT(Evaluate("other > 1"), testing::AllOf(StartsWith("refused"), HasSubstr("other")));
  for (const char* wrong : {"", "1 +", "1 + 'a'", "[1, 'a']", "'a'.matches('(')", "has(self)",
                            "9223372036854775808", "'\\q'", "duration('soon')"})
    EXPECT_THAT(Evaluate(wrong), StartsWith("refused")) << wrong;
}

TEST(Cel, ErrorsAreResults) {
  for (const char* wrong :
       {"self.missing", "self.ports[2]", "1 / (self.n - 3)", "9223372036854775807 + self.n",
        "self.name + self.n", "int(self.name)", "uint(-self.n)", "optional.none().value()"})
    EXPECT_THAT(Evaluate(wrong), StartsWith("failed")) << wrong;
}

TEST(Cel, NestingTimeAndMemoryAreBounded) {
  for (const std::string& deep :
       {Repeat("(", 40'000) + "1" + Repeat(")", 40'000), Repeat("-", 40'000) + "self.n",
        "1" + Repeat("+1", 40'000), "self" + Repeat(".a", 40'000), Repeat("true?1:", 10'000) + "1"})
    EXPECT_THAT(Evaluate(deep), StartsWith("refused")) << deep.substr(0, 20);
  const std::string ten = "[0,1,2,3,4,5,6,7,8,9]";
  for (const std::string& dear :
       {Repeat(ten + ".all(x, ", 12) + "true" + Repeat(")", 12),
        "['a']" + Repeat(".map(s, s + s)", 60) + ".size()",
        "[[1]]" + Repeat(".map(l, l + l)", 60) + ".size()",
        "[dyn(1)]" + Repeat(".map(l, dyn([l, l]))", 60) + ".all(l, l == l)"})
    EXPECT_THAT(Evaluate(dear), HasSubstr("cost limit")) << dear.substr(0, 40);
}

TEST(Cel, LongKeyedListsAreComparedAndJoinedWithinTheBudget) {
  SchemaProps schema;
  schema.set_type("array");
  schema.set_x_kubernetes_list_type("map");
  schema.add_x_kubernetes_list_map_keys("id");
  Json::Array items(5000);
  for (size_t i = 0; i < items.size(); ++i) items[i] = Json::Object({{"id", i}, {"n", 1}});
  const Json forwards = items;
  std::ranges::reverse(items);
  const Json backwards = items;
  items[0].Slot("n") = 2;
  items[1].Slot("id") = -1;
  const Json changed = items;
  const TypePtr any = Type::Named("dyn");
  const std::vector<Variable> variables = {{"a", any}, {"b", any}, {"c", any}};
  const std::array values = {ValueOf(forwards, &schema), ValueOf(backwards, &schema),
                             ValueOf(changed, &schema)};
  for (const char* truth : {"a == b", "a != c", "size(a + b) == 5000", "size(a + c) == 5001",
                            "(a + c)[4999].n == 2", "(a + c)[5000].id == -1"}) {
    Meter budget(Program::kMostCost);
    const Program program = Program::Compile(truth, KubernetesLibrary(), variables).value();
    EXPECT_TRUE(program.Run(values, budget).is_true()) << truth;
  }
}

TEST(Cel, APolicysVariableMayHoldAllItsVariables) {
  admission::ValidatingAdmissionPolicySpec spec;
  spec.add_variables()->set_name("every");
  spec.mutable_variables(0)->set_expression("variables");
  spec.add_validations()->set_expression("variables.every == variables.every");
  std::vector<Cause> faults;
  const PolicyProgram policy(spec, Path(faults));
  EXPECT_TRUE(faults.empty());
  const std::vector<Value> nulls(AdmissionAttempt::Variables().size());
  EXPECT_TRUE(policy.Judge(nulls, Json(), Json()).empty());
}

// A random expression, with the value that it must have: nothing if that is an error.
struct Sample {
  std::string Within(int outer) const { return precedence < outer ? Concat("(", text, ")") : text; }

  std::string text;
  std::optional<int64_t> value;
  int precedence = 9;
};

class Sampler {
 public:
  explicit Sampler(uint64_t seed) : random_(seed) {}

  Sample Integer(int depth) {
    if (depth == 0) {
      const auto value = static_cast<int64_t>(random_() % 4 == 0 ? random_() >> 1 : random_() % 5);
      return {std::to_string(value), value};
    }
    const Sample left = Integer(depth - 1);
    const Sample right = Integer(static_cast<int>(random_() % depth));
    const char op = std::string_view("+-*/%?")[random_() % 6];
    if (op == '?') {
      const Sample test = Truth(depth - 1);
      return {Concat(test.Within(1), " ? ", left.Within(1), " : ", right.text),
              !test.value        ? std::nullopt
              : *test.value != 0 ? left.value
                                 : right.value,
              0};
    }
    const int precedence = op == '+' || op == '-' ? 4 : 5;
    return {fmt::format("{} {} {}", left.Within(precedence), op, right.Within(precedence + 1)),
            left.value && right.value ? Compute(*left.value, op, *right.value) : std::nullopt,
            precedence};
  }

 private:
  static std::optional<int64_t> Compute(__int128 left, char op, __int128 right) {
    if ((op == '/' || op == '%') && right == 0) return std::nullopt;
    const __int128 exact = op == '+'   ? left + right
                           : op == '-' ? left - right
                           : op == '*' ? left * right
                           : op == '/' ? left / right
                                       : left % right;
    return exact == static_cast<int64_t>(exact) ? std::optional<int64_t>(exact) : std::nullopt;
  }

  Sample Truth(int depth) {
    if (depth == 0 || random_() % 2 == 0) {
      const Sample left = Integer(depth);
      const Sample right = Integer(0);
      return {Concat(left.Within(4), " < ", right.text),
              left.value ? std::optional<int64_t>(left.value < right.value) : std::nullopt, 3};
    }
    // Whichever side settles the answer outweighs an error on the other.
    const int64_t settling = static_cast<int64_t>(random_() % 2);
    const int precedence = settling == 1 ? 1 : 2;
    const Sample left = Truth(depth - 1);
    const Sample right = Truth(depth - 1);
    return {
        Concat(left.Within(precedence), settling == 1 ? " || " : " && ", right.Within(precedence)),
        left.value == settling || right.value == settling ? settling
        : left.value                                      ? right.value
                                                          : std::nullopt,
        precedence};
  }

  std::mt19937_64 random_;
};

TEST(Cel, RandomExpressionsAgreeWithExactArithmetic) {
  Sampler sampler(1);
  for (int i = 0; i < 3000; ++i) {
    const Sample sample = sampler.Integer(1 + i % 5);
    const std::string result = Evaluate(sample.text);
    ASSERT_EQ(result.starts_with("failed") ? "" : result,
              sample.value ? std::to_string(*sample.value) : "")
        << sample.text;
  }
}

}  // namespace
}  // namespace muster::cel
