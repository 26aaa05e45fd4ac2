#include "proof/replicas/network.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "store/base/text.h"

namespace muster::proof {
namespace {

struct Address {
  Address(const char* ip, int port)
      : raw{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {inet_addr(ip)}} {}

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&raw); }
  int port() const { return ntohs(raw.sin_port); }

  sockaddr_in raw;
  socklen_t size = sizeof(raw);
};

Descriptor NewSocket(int flags) {
  Descriptor result(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
  const int yes = 1;
  setsockopt(result.number(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  setsockopt(result.number(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes));
  return result;
}

// As a process's descriptor of that connection is shown in /proc.
std::string SocketName(int own_port, int called_port) {
  constexpr int kColumnsToInode = 7;
  // gRPC calls IPv4 addresses from IPv6 sockets.
  for (const auto& [path, prefix] :
       {std::pair("/proc/net/tcp", ""), {"/proc/net/tcp6", "0000000000000000FFFF0000"}}) {
    const std::string ends = fmt::format(":{:04X} {}{:08X}:{:04X}", own_port, prefix,
                                         inet_addr(Network::kRelayed), called_port);
    std::ifstream table(path);
    for (std::string line; std::getline(table, line);) {
      const size_t at = line.find(ends);
      if (at == std::string::npos) continue;
      std::istringstream columns(line.substr(at + ends.size()));
      std::string inode;
      for (int i = 0; i < kColumnsToInode; ++i) columns >> inode;
      return Concat("socket:[", inode, "]");
    }
  }
  return "";
}

bool Holds(pid_t pid, const std::string& socket_name) {
  std::error_code error;
  std::error_code ignored;
  for (std::filesystem::directory_iterator each(fmt::format("/proc/{}/fd", pid), error), end;
       !error && each != end; each.increment(error)) {
    if (std::filesystem::read_symlink(*each, ignored) == socket_name) return true;
  }
  return false;
}

}  // namespace

Network::Network(int hosts, std::function<pid_t(int)> pid_of)
    : hosts_(hosts), pid_of_(std::move(pid_of)), thread_(std::bind_front(&Network::Run, this)) {}

int Network::AddPort(int host) {
  // A socket that is bound but does not listen keeps all from the port but those who name it.
  Port port{.host = host, .reservation = NewSocket(0), .listener = NewSocket(SOCK_NONBLOCK)};
  Address direct(kDirect, 0);
  Require(bind(port.reservation.number(), direct.get(), direct.size) == 0 &&
              getsockname(port.reservation.number(), direct.get(), &direct.size) == 0,
          "there is a free port");
  port.number = direct.port();
  Address relayed(kRelayed, port.number);
  Require(bind(port.listener.number(), relayed.get(), relayed.size) == 0 &&
              listen(port.listener.number(), SOMAXCONN) == 0,
          "the relay can listen");
  const std::scoped_lock lock(mutex_);
  return ports_.emplace_back(std::move(port)).number;
}

void Network::Set(int one, int other, Link link) {
  const std::scoped_lock lock(mutex_);
  links_[std::minmax(one, other)] = link;
}

void Network::Heal() {
  const std::scoped_lock lock(mutex_);
  links_.clear();
}

void Network::Run(const std::stop_token& stop) {
  constexpr int kLongestWaitMillis = 10;  // After which a change of links is noticed.
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    std::vector<pollfd> waits;
    waits.reserve(ports_.size() + 2 * connections_.size());
    for (const Port& port : ports_) waits.push_back({port.listener.number(), POLLIN});
    const size_t listeners = waits.size();
    for (const auto& [hosts, ends] : connections_) {
      for (const int side : {0, 1}) {
        pollfd& wait = waits.emplace_back();
        wait.fd = links_[hosts] == Link::kWhole ? ends[side].socket.number() : -1;
        if (ends[1 - side].unsent.empty()) wait.events |= POLLIN;
        if (!ends[side].unsent.empty()) wait.events |= POLLOUT;
      }
    }
    lock.unlock();
    poll(waits.data(), waits.size(), kLongestWaitMillis);
    lock.lock();
    size_t next = listeners;
    for (auto each = connections_.begin(); each != connections_.end(); next += 2) {
      auto& [hosts, ends] = *each;
      const bool is_due = (waits[next].revents | waits[next + 1].revents) != 0;
      const bool lasts = links_[hosts] != Link::kCut &&
                         (!is_due || (Carry(ends[0], ends[1]) && Carry(ends[1], ends[0])));
      each = lasts ? std::next(each) : connections_.erase(each);
    }
    for (size_t i = 0; i < listeners; ++i) {
      if (waits[i].revents != 0) Accept(ports_[i]);
    }
  }
}

void Network::Accept(const Port& port) {
  Address from(kDirect, 0);
  Descriptor near(accept4(port.listener.number(), from.get(), &from.size, SOCK_CLOEXEC));
  if (near.number() < 0) return;
  Descriptor far = NewSocket(0);
  Address direct(kDirect, port.number);
  if (connect(far.number(), direct.get(), direct.size) != 0) return;
  const std::optional<int> caller = CallerAt(from.port(), port.number);
  if (!caller) return;
  connections_.push_back(
      {std::minmax(*caller, port.host), {End{std::move(near)}, End{std::move(far)}}});
}

// All hosts call from one address, so only the kernel can tell them apart.
std::optional<int> Network::CallerAt(int own_port, int called_port) const {
  const std::string name = SocketName(own_port, called_port);
  for (int host = 0; host < hosts_ && !name.empty(); ++host) {
    if (Holds(pid_of_(host), name)) return host;
  }
  return std::nullopt;
}

bool Network::Carry(End& from, End& to) {
  if (to.unsent.empty()) {
    std::array<char, 16 << 10> buffer{};
    const ssize_t got = recv(from.socket.number(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (got <= 0) return got < 0 && errno == EAGAIN;
    to.unsent.assign(buffer.data(), got);
  }
  const ssize_t sent =
      send(to.socket.number(), to.unsent.data(), to.unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent < 0) return errno == EAGAIN;
  to.unsent.erase(0, sent);
  return true;
}

}  // namespace muster::proof
