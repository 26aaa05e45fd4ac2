#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>

#include "cmd/client/print.h"
#include "cmd/commands/commands.h"
#include "cmd/server/signals.h"
#include "store/import/documents.h"
#include "store/import/importer.h"
#include "store/log/draft_folder.h"

namespace muster {
namespace {

// Reads `input` to its end, unless a signal comes on `signals` first.
absl::Status ReadEvents(const Descriptor& input, const Descriptor& signals, Importer& importer) {
  constexpr size_t kPieceBytes = size_t{256} << 10;
  DocumentStream documents;
  std::string piece(kPieceBytes, '\0');
  while (true) {
    std::array<pollfd, 2> awaited = {{{signals.number(), POLLIN}, {input.number(), POLLIN}}};
    if (poll(awaited.data(), awaited.size(), -1) < 0) continue;
    if (awaited[0].revents != 0) return Failure("interrupted");
    const ssize_t count = read(input.number(), piece.data(), piece.size());
    if (count < 0) return FileError("read", "it");
    if (count == 0) return documents.Finish();
    RETURN_IF_ERROR(documents.Feed(std::string_view(piece).substr(0, count),
                                   [&](Json line) { return importer.Add(std::move(line)); }));
  }
}

absl::StatusOr<int> Import(const std::string& file, const std::string& data_dir) {
  if (data_dir.empty()) return BadInput("give --data-dir, the new folder to import into");
  const std::string name = file == "-" ? "standard input" : file;
  ASSIGN_OR_RETURN(const Descriptor input,
                   file == "-" ? Descriptor(dup(STDIN_FILENO)) : Descriptor::Open(file, O_RDONLY));
  // Held, so that an interrupted import still removes what it has made.
  const HeldSignals held({SIGINT, SIGTERM, SIGHUP});
  const Descriptor signals(signalfd(-1, &held.held(), SFD_CLOEXEC));
  ASSIGN_OR_RETURN(const std::unique_ptr<DraftFolder> draft, DraftFolder::Begin(data_dir));
  Importer::Counts counts;
  {
    ASSIGN_OR_RETURN(const std::unique_ptr<Log> log, Log::Open(draft->folder().log()));
    Importer importer(*log, WallNow());
    RETURN_IF_ERROR(Within(name, ReadEvents(input, signals, importer)));
    RETURN_IF_ERROR(importer.Finish());
    counts = importer.counts();
  }
  if (counts.imported == 0) return Failure("{} has no events", name);
  RETURN_IF_ERROR(draft->Publish());
  PrintMessage(fmt::format("imported {} events into {}; supplied {} and passed over {}",
                           counts.imported, data_dir, counts.supplied, counts.passed_over));
  return 0;
}

}  // namespace

void AddImport(Command& program) {
  Command command = program.Add("import", "Make a new data folder from event lines",
                                {"muster import events.jsonl --data-dir copy",
                                 "muster export | muster import - --data-dir copy"});
  auto& file = command.Keep<std::string>();
  command
      .Text("file", "", file,
            "From `muster export` or `kubectl get -w --output-watch-events -o json`; or -")
      .Required();
  const std::string& data_dir = command.DataDir("The new folder");
  command.Runs([&] { return Import(file, data_dir); });
}

}  // namespace muster
