// The rail measurements as a graph. Each rail of a node has two ends, sending and receiving; a link joins two.
#pragma once

#include <tuple>

#include "cluster/track.h"

namespace busbar {

struct RailLink {
  int from;
  int to;
  int rail;
  Track track{};
  const Standard* standard = nullptr;

  bool bypassesNics() const { return !track.transport().isNetwork(); }
};

struct RailEnd {
  int node = 0;
  int rail = 0;
  Direction direction = Direction::Send;
  bool measured = false;
  bool goodOverNetwork = false;
  bool goodOverNvlink = false;
  int corruptLinks = 0;
  std::vector<const RailLink*> against{};  // bad links for which the other end cannot be at fault

  bool isGood() const { return goodOverNetwork || goodOverNvlink; }
  // A good link over NVLink says nothing about a NIC.
  bool isClearedOf(const RailLink& link) const;
  int runsAgainst() const;
  // The commonest fault of those links.
  FindingKind fault() const;
  // Whether it is at fault, given how many slow runs it takes.
  bool isConvicted(int slowRuns = kSlowRunsToBelieve) const;
};

// The links that used one transport.
struct RailPeers {
  Transport transport;
  Standard standard;
  std::vector<double> endBests;
  std::optional<double> lineRate;
  bool severalCables = false;  // the two directions of one cable are no peers of each other
};

class RailGraph {
 public:
  explicit RailGraph(const Evidence& evidence);
  RailGraph(const RailGraph&) = delete;
  RailGraph& operator=(const RailGraph&) = delete;

  const std::vector<RailLink>& links() const { return links_; }
  const std::vector<RailEnd>& ends() const { return ends_; }
  const std::map<std::string, RailPeers>& peers() const { return peers_; }

  const RailEnd& end(int node, int rail, Direction direction) const { return ends_[indexOf(node, rail, direction)]; }
  const RailEnd& sender(const RailLink& link) const { return end(link.from, link.rail, Direction::Send); }
  const RailEnd& receiver(const RailLink& link) const { return end(link.to, link.rail, Direction::Receive); }
  // Without a good link on a rail there is no known-good partner, and nothing to tell its nodes apart.
  bool worksSomewhere(int rail) const { return railWorks_[rail]; }
  bool isExplained(const RailLink& link) const;

 private:
  size_t indexOf(int node, int rail, Direction direction) const {
    return (static_cast<size_t>(node) * railWorks_.size() + rail) * 2 + (direction == Direction::Send ? 0 : 1);
  }
  std::pair<RailEnd&, RailEnd&> endsOf(const RailLink& link);
  void collectLinks(const Evidence& evidence);
  void setStandards(const Evidence& evidence);
  void judgeLinks(const Evidence& evidence);
  void weighEnds();

  std::vector<RailLink> links_;
  std::vector<RailEnd> ends_;
  std::vector<bool> railWorks_;
  std::map<std::string, RailPeers> peers_;
};

}  // namespace busbar
