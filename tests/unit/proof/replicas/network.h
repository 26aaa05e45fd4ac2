#pragma once

#include <sys/types.h>

#include <array>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "store/base/files.h"

namespace muster::proof {

// Relays TCP between processes, which it calls hosts, and can part any two. Thread-safe.
class Network {
 public:
  // A host listens on the first, and is called at the second, on the same port.
  static constexpr const char* kDirect = "127.0.0.1";
  static constexpr const char* kRelayed = "127.0.0.2";

  enum class Link : uint8_t {
    kWhole,
    kSilent,  // What is sent arrives once the link is whole again, however late that is.
    kCut,     // Connections break.
  };

  // Hosts are numbered from 0. `pid_of` is called on another thread.
  Network(int hosts, std::function<pid_t(int host)> pid_of);

  // Returns a port that is kept for `host`, also while it is down.
  int AddPort(int host);

  void Set(int one, int other, Link link);
  void Heal();

 private:
  struct Port {
    int host = 0;
    int number = 0;
    Descriptor reservation;
    Descriptor listener;
  };
  struct End {
    Descriptor socket;
    std::string unsent;  // To this end.
  };
  struct Connection {
    std::pair<int, int> hosts;  // The lower first.
    std::array<End, 2> ends;
  };

  void Run(const std::stop_token& stop);
  void Accept(const Port& port);
  std::optional<int> CallerAt(int own_port, int called_port) const;
  // Returns false once either end has closed.
  static bool Carry(End& from, End& to);

  const int hosts_;
  const std::function<pid_t(int)> pid_of_;
  std::mutex mutex_;
  std::vector<Port> ports_;
  std::list<Connection> connections_;
  std::map<std::pair<int, int>, Link> links_;
  std::jthread thread_;
};

}  // namespace muster::proof
