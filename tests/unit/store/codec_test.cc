#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor_database.h>

#include "generator.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/codec/protobuf.h"
#include "store/codec/yaml.h"
#include "store/patch/managers.h"
#include "store/schema/proto/core_v1.pb.h"
#include "support.h"

namespace muster {
namespace {

std::vector<const Type*> AllStructs() {
  std::vector<const Type*> types;
  using google::protobuf::DescriptorPool;
  std::vector<std::string> names;
  DescriptorPool::internal_generated_database()->FindAllFileNames(&names);
  for (const std::string& name : names) {
    if (!name.starts_with("store/") || Has(name, "log.proto") || Has(name, "etcd.proto")) continue;
    const google::protobuf::FileDescriptor* file =
        DescriptorPool::generated_pool()->FindFileByName(name);
    for (int i = 0; i < file->message_type_count(); ++i) {
      if (const Type& type = TypeOf(*file->message_type(i)); type.typed) types.push_back(&type);
    }
  }
  return types;
}

TEST(CodecTest, EveryKindSurvivesEveryEncoding) {
  const std::vector<const Type*> types = AllStructs();
  ASSERT_GT(types.size(), 80);
  for (int seed = 0; seed < kSeeds; ++seed) {
    Generator generator(seed);
    for (const Type* type : types) {
      const Json sent = generator.Value(*type);
      SCOPED_TRACE(fmt::format("seed {}, {} {}", seed, type->name, ToText(sent)));
      const Decoded decoded = FromTree(*type, sent).value();
      ASSERT_THAT(decoded.complaints, testing::IsEmpty());
      const Json tree = ToTree(*type, decoded.bytes);
      ASSERT_TRUE(Covers(tree, sent)) << ToText(tree);
      ASSERT_EQ(
          ParseJson(
              Indented(Encoded([&](Appender& out) { AddJson(out, *type, decoded.bytes); }), 2))
              .value(),
          tree);
      ASSERT_EQ(Yaml(ToYaml(tree)), tree);
      ASSERT_EQ(FromTree(*type, tree).value().bytes, decoded.bytes);
      const std::string envelope = Encoded([&](Appender& out) {
        AddProtobuf(out, {"v1", "Kind"}, decoded.bytes);
      });
      const absl::StatusOr<Decoded> read = FromProtobuf(*type, envelope);
      if (type->open_field != 0) {  // A custom resource, which has no protobuf form.
        ASSERT_EQ(HttpCodeOf(read.status()), 415);
      } else {
        ASSERT_EQ(read.value().bytes, decoded.bytes);
      }
    }
  }
}

void AddLeaves(Json& json, std::vector<Json*>& leaves) {
  if (json.is_array()) {
    for (Json& item : json.mutable_items()) AddLeaves(item, leaves);
  } else if (json.is_object()) {
    for (const Json::Member& member : json.members()) AddLeaves(*json.Find(member.key), leaves);
  } else {
    leaves.push_back(&json);
  }
}

// Objects that differ from the last in one value, as those from one template do.
std::vector<std::string> Siblings(const Type& type, int seed) {
  constexpr size_t kSiblings = 12;
  Json tree = Generator(seed).Value(type);
  std::vector<Json*> leaves;
  AddLeaves(tree, leaves);
  Random random(seed);
  std::vector<std::string> siblings;
  for (size_t i = 0; i < kSiblings && !leaves.empty(); ++i) {
    Json& leaf = *leaves[random.Below(leaves.size())];
    const auto number = static_cast<int64_t>(random.Below(3));
    const Json before = std::exchange(leaf, leaf.is_string()    ? Json(std::string(number, '1'))
                                            : leaf.is_integer() ? Json(number)
                                                                : Json(number == 0));
    const absl::StatusOr<Decoded> decoded = FromTree(type, tree);
    decoded.ok() ? siblings.push_back(decoded->bytes) : void(leaf = before);
  }
  return siblings;
}

TEST(CodecTest, WhatIsRememberedOfOneObjectIsNotToldOfAnother) {
  const Manager manager{"test", "v1", "", WallTime(1h)};
  for (int seed = 0; seed < kSeeds; ++seed) {
    for (const Type* type : AllStructs()) {
      for (const std::string& object : Siblings(*type, seed)) {
        const Json tree = ToTree(*type, object);
        SCOPED_TRACE(fmt::format("seed {}, {} {}", seed, type->name, ToText(tree)));
        ASSERT_EQ(ParseJson(Encoded([&](Appender& out) { AddJson(out, *type, object); })).value(),
                  tree);
        if (type->Find("metadata") == nullptr || type->Find("metadata")->type->name != "ObjectMeta")
          continue;
        metav1::ObjectMeta remembered;
        metav1::ObjectMeta worked_out;
        RecordCreation(manager, *type, object, *remembered.mutable_managed_fields());
        RecordUpdate(manager, CompareObjects(*type, "", object),
                     *worked_out.mutable_managed_fields());
        ASSERT_EQ(remembered.SerializeAsString(), worked_out.SerializeAsString());
      }
    }
  }
}

TEST(CodecTest, AStringIsEscapedAlikeWhateverItsLength) {
  std::vector<std::string> characters = {"\u2028", "\u2029", "\u20AC", "\u00E9"};
  for (int c = 0; c < 128; ++c) characters.emplace_back(1, static_cast<char>(c));
  for (const std::string& character : characters) {
    const std::string alone = ToText(character);
    ASSERT_EQ(ParseJson(alone).value(), Json(character));
    constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMN";
    for (size_t size = 0; size <= kPlain.size(); ++size) {
      for (size_t at = 0; at <= size; ++at) {
        const std::string_view before = kPlain.substr(0, at);
        const std::string_view after = kPlain.substr(at, size - at);
        ASSERT_EQ(ToText(Concat(before, character, after)),
                  Concat("\"", before, alone.substr(1, alone.size() - 2), after, "\""));
      }
    }
  }
}

TEST(CodecTest, DamagedProtobufIsReadOrRefused) {
  const Type& type = TypeOf<corev1::Pod>();
  int refused = 0;
  for (int seed = 0; seed < 100 * kSeeds; ++seed) {
    std::string bytes =
        FromTree(type, Generator(seed).Value(type)).value().bytes + "\x0a\x02\x0a\x01";
    Random random(seed);
    bytes[random.Below(bytes.size())] = static_cast<char>(random.Below(256));
    bytes.resize(bytes.size() - 4);
    const auto decoded =
        FromProtobuf(type, Encoded([&](Appender& out) { AddProtobuf(out, {}, bytes); }));
    refused += decoded.ok() ? 0 : 1;
    if (decoded.ok()) {
      ASSERT_EQ(FromTree(type, ToTree(type, decoded->bytes)).value().bytes, decoded->bytes) << seed;
    }
  }
  EXPECT_GT(refused, 0);
}

TEST(CodecTest, ZerosOnTheWireAreNoChoiceUnlessTheFieldHasPresence) {
  // A port named "", on host port 0, as Go writes it; then a toleration of 0 seconds.
  const auto read = [](const Type& type, std::string_view wire) {
    return ToTree(type,
                  FromProtobuf(type, Encoded([&](Appender& out) { AddProtobuf(out, {}, wire); }))
                      .value()
                      .bytes);
  };
  EXPECT_EQ(read(TypeOf<corev1::ContainerPort>(), std::string_view("\x0a\x00\x10\x00\x18\x50", 6)),
            Yaml("{containerPort: 80}"));
  EXPECT_EQ(read(TypeOf<corev1::Toleration>(), std::string_view("\x28\x00", 2)),
            Yaml("{tolerationSeconds: 0}"));
}

TEST(CodecTest, AnEmptyMessageCountsOnlyWhereItHasPresence) {
  corev1::Pod pod;
  pod.mutable_spec()->add_containers();
  corev1::Pod other = pod;
  other.mutable_status();
  other.mutable_spec()->mutable_containers(0)->mutable_resources();
  EXPECT_TRUE(Equivalent(pod, other));
  other.mutable_spec()->mutable_affinity();
  EXPECT_FALSE(Equivalent(pod, other));
}

TEST(CodecTest, NamesTheFieldsThatItPassesOverOrRefuses) {
  const Type& type = TypeOf<corev1::Pod>();
  EXPECT_THAT(
      FromJson(type, R"({"spec":{"containers":[{"nam":1}],"nodeSelector":{"a":"1","a":"2"}}})")
          .value()
          .complaints,
      testing::ElementsAre(R"(unknown field "spec.containers[0].nam")",
                           R"(duplicate field "spec.nodeSelector.a")"));
  EXPECT_EQ(MessageOf(FromJson(type, R"({"spec":{"priority":2147483648}})").status()),
            "spec.priority must be a 32-bit integer, not 2147483648");
}

TEST(CodecTest, NestingHasALimit) {
  const auto nested = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_TRUE(ParseJson(nested(kMaxNesting)).ok());
  EXPECT_TRUE(ParseDocument(nested(kMaxNesting)).ok());
  EXPECT_FALSE(ParseJson(nested(kMaxNesting + 2)).ok());
  EXPECT_FALSE(ParseDocument(nested(kMaxNesting + 2)).ok());
  EXPECT_FALSE(ParseDocument(Concat("a: &a ", nested(90), "\nb: ", std::string(90, '['), "*a",
                                    std::string(90, ']')))
                   .ok());
}

TEST(YamlTest, ScalarsMeanWhatTheyMeanToKubectl) {
  EXPECT_EQ(
      Yaml("[0644, 0o17, 0x1F, -0b11, 1_000, 089, 1e3, .5, yes, Off, ~, '1', !!str 2, 1.2.3, 1:20, "
           "2001-02-03, -, inf]"),
      ParseJson(
          R"([420, 15, 31, -3, 1000, 89, 1000, 0.5, true, false, null, "1", "2", "1.2.3", "1:20", "2001-02-03", "-", "inf"])")
          .value());
  EXPECT_EQ(Yaml("{a: &a {k: 1, j: 1}, b: {<<: [{k: 2}, *a], j: 3}, 80: on}"),
            ParseJson(R"({"a":{"k":1,"j":1},"b":{"k":2,"j":3},"80":true})").value());
}

}  // namespace
}  // namespace muster
