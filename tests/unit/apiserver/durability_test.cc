// Nothing is seen before it is durable: shown with a disk whose sync the test holds up.
#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include <future>

#include "apiserver/server/api_server.h"
#include "cmd/server/bootstrap.h"
#include "cmd/server/instance.h"
#include "controller/client/client.h"
#include "store/base/text.h"
#include "support.h"

namespace muster {
namespace {

class Gate {
 public:
  enum class Mode : uint8_t { kOpen, kShut, kBroken };

  void Set(Mode mode) {
    const std::scoped_lock lock(mutex_);
    mode_ = mode;
    changed_.notify_all();
  }

  // Returns whether the sync may succeed.
  bool Pass() {
    std::unique_lock lock(mutex_);
    is_holding_ = mode_ == Mode::kShut;
    changed_.notify_all();
    changed_.wait(lock, [&] { return mode_ != Mode::kShut; });
    return mode_ == Mode::kOpen;
  }

  bool AwaitHolding() {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, 20s, [&] { return is_holding_; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  Mode mode_ = Mode::kOpen;
  bool is_holding_ = false;
};

class GatedFile final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  GatedFile(std::unique_ptr<rocksdb::FSWritableFile> file, Gate& gate)
      : FSWritableFileOwnerWrapper(std::move(file)), gate_(gate) {}

  rocksdb::IOStatus Sync(const rocksdb::IOOptions& options,
                         rocksdb::IODebugContext* debug) override {
    return gate_.Pass() ? FSWritableFileOwnerWrapper::Sync(options, debug)
                        : rocksdb::IOStatus::IOError("the disk is broken");
  }

 private:
  Gate& gate_;
};

class GatedFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  explicit GatedFileSystem(Gate& gate) : FileSystemWrapper(FileSystem::Default()), gate_(gate) {}

  const char* Name() const override { return "gated"; }

  rocksdb::IOStatus NewWritableFile(const std::string& name, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = FileSystemWrapper::NewWritableFile(name, options, file, debug);
    if (status.ok()) *file = std::make_unique<GatedFile>(std::move(*file), gate_);
    return status;
  }

 private:
  Gate& gate_;
};

// A whole server on a real socket, but for the gate.
class DurabilityTest : public testing::Test {
 protected:
  DurabilityTest() {
    Log::Recovered recovered = log_->Recover().value();
    Settled settled = Bootstrap(recovered.state, recovered.uptime, false, std::nullopt).value();
    store_ = std::make_unique<Store>(*log_, std::move(recovered), Store::Options());
    if (!settled.events.empty()) store_->Adopt(std::move(settled.events));
    store_->Lead(Controllers());
    api_ = std::make_unique<ApiServer>(*store_, ApiOptions(), 2);
    api_->Serve(listener_, tls_);
  }
  ~DurabilityTest() override { gate_.Set(Gate::Mode::kOpen); }

  std::unique_ptr<Client> Connect() const {
    const Credentials admin = authority_.IssueForClient(Administrator());
    return MakeHttpsClient({.url = fmt::format("https://127.0.0.1:{}", listener_.port()),
                            .authority = authority_.CertificatePem(),
                            .certificate = admin.CertificatePem(),
                            .key = admin.KeyPem()});
  }

  std::future<absl::Status> CreateLater() const {
    return std::async(std::launch::async, [client = Connect()] {
      return client->Text({"POST", kMaps, R"({"metadata":{"name":"fresh"}})"}).status();
    });
  }

  bool Shows(const std::string& target) const {
    return Has(Connect()->Text({.target = target}).value_or(""), "fresh");
  }

  static constexpr const char* kMaps = "/api/v1/namespaces/default/configmaps";

  ScratchFolder folder_;
  Gate gate_;
  std::unique_ptr<rocksdb::Env> env_ =
      rocksdb::NewCompositeEnv(std::make_shared<GatedFileSystem>(gate_));
  std::unique_ptr<Log> log_ = Log::Open(folder_.path() / "log", env_.get()).value();
  std::unique_ptr<Store> store_;
  Authority authority_ = Authority::LoadOrCreate(folder_.path() / "pki").value();
  TlsContext tls_{authority_, authority_.IssueForServer({"127.0.0.1"})};
  Listener listener_ = Listener::Open("127.0.0.1:0").value();
  std::unique_ptr<ApiServer> api_;
};

TEST_F(DurabilityTest, NoReplyReadOrWatchRunsAheadOfTheDisk) {
  const std::string watch = Concat(kMaps, "?watch=true&timeoutSeconds=1");
  const std::vector<std::string> views = {Concat(kMaps, "/fresh"), kMaps, "/muster/v1/log", watch,
                                          Concat(watch, "&resourceVersion=1")};
  gate_.Set(Gate::Mode::kShut);
  std::future<bool> earlier_watch = std::async(std::launch::async, [&] { return Shows(watch); });
  std::this_thread::sleep_for(200ms);
  std::future<absl::Status> creation = CreateLater();
  EXPECT_TRUE(gate_.AwaitHolding());
  // Its refusal would show that the first has happened.
  std::future<absl::Status> duplicate = CreateLater();

  for (const std::string& view : views) EXPECT_FALSE(Shows(view)) << view;
  EXPECT_FALSE(earlier_watch.get());
  EXPECT_EQ(creation.wait_for(0s), std::future_status::timeout);
  EXPECT_EQ(duplicate.wait_for(0s), std::future_status::timeout);

  gate_.Set(Gate::Mode::kOpen);
  EXPECT_EQ(creation.get(), absl::OkStatus());
  EXPECT_TRUE(Has(MessageOf(duplicate.get()), "already exists"));
  for (const std::string& view : views) EXPECT_TRUE(Shows(view)) << view;
}

TEST_F(DurabilityTest, AFailedSyncEndsTheProcess) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(
      {
        gate_.Set(Gate::Mode::kBroken);
        std::filesystem::remove_all(folder_.path());  // No destructor will.
        CreateLater().wait();
      },
      testing::ExitedWithCode(1), "");
}

}  // namespace
}  // namespace muster
