// The words by which the record and the gauges know the model's values. Each list is a switch, so that the compiler
// finds a value without a word. Past the last value they give null.
#pragma once

#include "cluster/model/assessment.h"
#include "cluster/model/evidence.h"

namespace busbar::cluster {

// clang-format off
constexpr const char* name(Scope value) {
  switch (value) {
    case Scope::Node: return "node";
    case Scope::Loop: return "loop";
    case Scope::Rail: return "rail";
    case Scope::Duplex: return "duplex";
    case Scope::Lone: return "lone";
    case Scope::Striped: return "striped";
    case Scope::Pair: return "pair";
    case Scope::Cluster: return "cluster";
    case Scope::Gpu: return "gpu";
  }
  return nullptr;
}

constexpr const char* name(GpuTest value) {
  switch (value) {
    case GpuTest::Compute: return "compute";
    case GpuTest::Memory: return "memory";
    case GpuTest::HostLink: return "host_link";
    case GpuTest::Soak: return "soak";
  }
  return nullptr;
}

constexpr const char* name(Route value) {
  switch (value) {
    case Route::Network: return "network";
    case Route::Nvlink: return "nvlink";
  }
  return nullptr;
}

constexpr const char* name(ProbeStatus value) {
  switch (value) {
    case ProbeStatus::Ok: return "ok";
    case ProbeStatus::Error: return "error";
    case ProbeStatus::Hang: return "hang";
    case ProbeStatus::WrongData: return "wrong_data";
  }
  return nullptr;
}

constexpr const char* name(Presence value) {
  switch (value) {
    case Presence::Present: return "present";
    case Presence::Absent: return "absent";
    case Presence::Lost: return "lost";
  }
  return nullptr;
}

constexpr const char* name(Direction value) {
  switch (value) {
    case Direction::Send: return "send";
    case Direction::Receive: return "receive";
    case Direction::Both: return "both";
  }
  return nullptr;
}

constexpr const char* name(Verdict value) {
  switch (value) {
    case Verdict::Pass: return "PASS";
    case Verdict::Fail: return "FAIL";
    case Verdict::Inconclusive: return "INCONCLUSIVE";
  }
  return nullptr;
}

constexpr const char* name(Result value) {
  switch (value) {
    case Result::NotJudged: return "not_judged";
    case Result::Passed: return "passed";
    case Result::Warned: return "warned";
    case Result::Failed: return "failed";
    case Result::Measured: return "measured";
    case Result::DoesNotApply: return "does_not_apply";
  }
  return nullptr;
}

constexpr const char* name(ComponentKind value) {
  switch (value) {
    case ComponentKind::Gpu: return "gpu";
    case ComponentKind::Rail: return "rail";
    case ComponentKind::Host: return "host";
    case ComponentKind::Leaf: return "leaf";
    case ComponentKind::Uplinks: return "uplinks";
    case ComponentKind::Domain: return "domain";
    case ComponentKind::Group: return "group";
    case ComponentKind::Pair: return "pair";
    case ComponentKind::Spine: return "spine";
    case ComponentKind::Cluster: return "cluster";
  }
  return nullptr;
}

constexpr const char* name(Symptom value) {
  switch (value) {
    case Symptom::Slow: return "slow";
    case Symptom::Transport: return "transport";
    case Symptom::Hang: return "hang";
    case Symptom::WrongData: return "wrong_data";
    case Symptom::Inventory: return "inventory";
    case Symptom::Latency: return "latency";
    case Symptom::Unsteady: return "unsteady";
    case Symptom::Lost: return "lost";
    case Symptom::Errors: return "errors";
  }
  return nullptr;
}

constexpr const char* name(Reference value) {
  switch (value) {
    case Reference::Peers: return "peers";
    case Reference::Option: return "option";
    case Reference::Baseline: return "baseline";
    case Reference::LineRate: return "line_rate";
    case Reference::Unloaded: return "unloaded";
    case Reference::InsideNodes: return "inside_nodes";
    case Reference::Prediction: return "prediction";
    case Reference::NvlinkRate: return "nvlink_rate";
    case Reference::Published: return "published";
    case Reference::Channels: return "channels";
    case Reference::OneWay: return "one_way";
    case Reference::Ceiling: return "ceiling";
    case Reference::Offer: return "offer";
    case Reference::Hardware: return "hardware";
  }
  return nullptr;
}

constexpr const char* name(Level value) {
  switch (value) {
    case Level::InsideNodes: return "inside_nodes";
    case Level::NicLoop: return "nic_loop";
    case Level::InsideDomains: return "inside_domains";
    case Level::InsideLeaves: return "inside_leaves";
    case Level::BetweenNodes: return "between_nodes";
    case Level::BetweenLeaves: return "between_leaves";
    case Level::WholeCluster: return "whole_cluster";
  }
  return nullptr;
}

// clang-format on

// For an enumeration that counts from 0.
template <typename Enum>
const std::vector<const char*>& namesFor(Enum /*any*/) {
  static const std::vector<const char*> names = [] {
    std::vector<const char*> all;
    while (const char* word = name(static_cast<Enum>(all.size()))) all.push_back(word);
    return all;
  }();
  return names;
}

}  // namespace busbar::cluster
