// Non-blocking TCP.
#pragma once

#include <sys/socket.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "util/files.h"

namespace busbar {

struct Address {
  sockaddr_storage storage{};
  socklen_t length = 0;
};

// Empty if the name is unknown. It may block on DNS.
std::vector<Address> resolve(const std::string& host, int port);

// These return a closed descriptor, with errno set, on failure. An empty `host` listens on every interface, and port 0
// on any free port.
Descriptor listenAt(const std::string& host, int port);
Descriptor acceptFrom(const Descriptor& listener);
Descriptor startConnecting(const Address& address);

int portOf(const Descriptor& listener);

// The bytes moved, 0 if the socket is not ready, or empty once the connection has failed or ended.
std::optional<size_t> sendSome(const Descriptor& socket, std::string_view bytes);
std::optional<size_t> receiveSome(const Descriptor& socket, char* into, size_t most);

// A process with a socket for each peer needs more than the usual soft limit.
void raiseDescriptorLimit();

}  // namespace busbar
