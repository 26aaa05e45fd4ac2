#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/import/documents.h"
#include "store/import/importer.h"
#include "support.h"

namespace muster {
namespace {

using ::testing::ElementsAre;

absl::StatusOr<std::vector<Json>> ReadInPieces(std::string_view text, size_t piece_bytes) {
  DocumentStream stream;
  std::vector<Json> documents;
  for (size_t at = 0; at < text.size(); at += piece_bytes) {
    RETURN_IF_ERROR(stream.Feed(text.substr(at, piece_bytes), [&](Json json) {
      documents.push_back(std::move(json));
      return absl::OkStatus();
    }));
  }
  RETURN_IF_ERROR(stream.Finish());
  return documents;
}

TEST(DocumentStreamTest, FindsTheSameObjectsWhereverTheTextIsCut) {
  const std::string text = "\uFEFF{\"a\":\"}\\\"{\\\\\"}\r\n\n{\n  \"b\": [{}]\n}{}";
  for (size_t size = 1; size <= text.size(); ++size) {
    EXPECT_THAT(ReadInPieces(text, size).value(),
                ElementsAre(Json::Object({{"a", "}\"{\\"}}), Yaml("{b: [{}]}"), Json::Object()));
  }
}

TEST(DocumentStreamTest, NamesTheLineOnWhichABrokenObjectStarts) {
  for (const std::string_view broken :
       {"{\"a\":\"b\n{}", "{\"a\":1\n{}", "{\"a\"\n:}", "x", "[{}]"}) {
    EXPECT_THAT(std::string(MessageOf(ReadInPieces(Concat("{}\n\n", broken), 3).status())),
                ::testing::StartsWith("line 3: "))
        << broken;
  }
}

TEST(RenumberingTest, FollowsGapsOnBothSides) {
  Renumbering numbers;
  for (const auto& [old, renewed] : {std::pair(5, 1), {6, 2}, {9, 3}, {10, 5}})
    numbers.Note(old, renewed);
  for (const auto& [old, renewed] : {std::pair(4, 0), {6, 2}, {7, 0}, {9, 3}, {10, 5}, {11, 0}})
    EXPECT_EQ(numbers.Of(old), renewed) << old;
  numbers.Note(6, 6);
  EXPECT_EQ(numbers.Of(6), 6);
  EXPECT_EQ(numbers.Of(9), 0);
}

class ImporterTest : public ::testing::Test {
 protected:
  void Add(std::string_view keys, std::string_view metadata) {
    ASSERT_EQ(
        importer_.Add(Yaml(Concat("{", keys, ", object: {apiVersion: v1, kind: Node, metadata: {",
                                  metadata, "}}}"))),
        absl::OkStatus());
  }

  template <typename Describe>
  auto Logged(Describe describe) {
    EXPECT_EQ(importer_.Finish(), absl::OkStatus());
    std::vector<std::invoke_result_t<Describe, const Event&>> found;
    EXPECT_EQ(log_->Scan(0, kNewestRevision, SecretValues::kHidden,
                         [&](const Event& event) {
                           found.push_back(describe(event));
                           return true;
                         }),
              absl::OkStatus());
    return found;
  }

  ScratchFolder folder_;
  std::unique_ptr<Log> log_ = Log::Open(folder_.path()).value();
  Importer importer_{*log_, WallTime()};
};

TEST_F(ImporterTest, MakesEachLifeWhole) {
  Add("type: MODIFIED", "name: a, uid: one");
  Add("type: ADDED", "name: a, uid: one");
  Add("type: ADDED", "name: a, labels: {k: v}");
  Add("type: BOOKMARK", "");
  Add("type: MODIFIED", "name: a, uid: two");
  Add("type: DELETED", "name: b, uid: three");
  EXPECT_THAT(Logged([](const Event& event) {
                return fmt::format("{} {} {}", NameOf(event.type), event.object->metadata().uid(),
                                   event.previous_revision);
              }),
              ElementsAre("ADDED one 0", "MODIFIED one 1", "DELETED one 2", "ADDED two 0",
                          "ADDED three 0", "DELETED three 5"));
}

TEST_F(ImporterTest, UptimeNeverGoesBackwardsNorCountsTimeTwice) {
  for (const char* second : {"10", "30", "05", "31"})
    Add(Concat("type: MODIFIED, time: '1970-01-01T00:00:", second, "Z'"), "name: a");
  Add("type: MODIFIED", "name: a");
  EXPECT_THAT(Logged([](const Event& event) {
                return std::pair(event.time.wall.time_since_epoch() / 1s, event.time.uptime / 1s);
              }),
              ElementsAre(std::pair(10, 0), std::pair(30, 20), std::pair(5, 20), std::pair(31, 21),
                          std::pair(31, 21)));
}

TEST_F(ImporterTest, KeepsCausesAndOnlyTheTransactionsThatGoOn) {
  Add("type: ADDED, revision: 7, continues: true", "name: a");
  Add("type: ADDED, revision: 8, continues: true, cause: 3", "name: b");
  Add("type: ADDED, revision: 20, continues: true, cause: 8", "name: c");
  EXPECT_THAT(Logged([](const Event& event) { return std::pair(event.continues, event.cause); }),
              ElementsAre(std::pair(true, 0), std::pair(false, 0), std::pair(false, 2)));
}

TEST_F(ImporterTest, LeavesCheckpointsAsItGoes) {
  const Json line =
      Yaml("{type: MODIFIED, object: {apiVersion: v1, kind: Node, metadata: {name: a}}}");
  for (int i = 0; i < 50'000; ++i) ASSERT_EQ(importer_.Add(line), absl::OkStatus());
  ASSERT_EQ(importer_.Finish(), absl::OkStatus());
  log_.reset();
  const Log::Recovered recovered = Log::Open(folder_.path()).value()->Recover().value();
  EXPECT_EQ(recovered.state.revision(), 50'000);
  EXPECT_GE(recovered.checkpoint, 30'000);
}

}  // namespace
}  // namespace muster
