#include "cluster/report/issue_json.h"

#include <array>

namespace busbar::cluster {
namespace {

// Each list follows the order of its enumeration.
constexpr std::array kNormNames{"design", "peers", "baseline"};
constexpr std::array kIssueNames{"gpus_unusable",
                                 "fewer_gpus",
                                 "more_gpus",
                                 "other_gpu_model",
                                 "other_port_rate",
                                 "setting_would_hang",
                                 "setting_differs",
                                 "shared_machine",
                                 "ports_down",
                                 "ports_not_configured",
                                 "ports_slow",
                                 "ports_missing",
                                 "ports_uncabled",
                                 "filter_leaves_no_port",
                                 "filter_drops_ports",
                                 "no_device_files",
                                 "other_ports_differ",
                                 "port_errors",
                                 "counters_full",
                                 "nvlinks_down",
                                 "nvlinks_unused",
                                 "fabric_not_ready",
                                 "ecc_errors",
                                 "remap_failed",
                                 "remap_pending",
                                 "recovery_action",
                                 "throttled",
                                 "pcie_narrow",
                                 "pcie_slow",
                                 "gpu_errors",
                                 "xid",
                                 "gpu_in_use",
                                 "power_limit_lowered",
                                 "partitioned",
                                 "no_gpu_readings",
                                 "no_readings_under_load",
                                 "ports_unused",
                                 "ports_withheld",
                                 "ports_of_rails_unknown",
                                 "baseline_lacks_inventory",
                                 "gpu_reading_missing"};
static_assert(kIssueNames.size() == static_cast<size_t>(IssueKind::GpuReadingMissing) + 1);

}  // namespace

Json issueJson(const InventoryIssue& issue) {
  return Json::object({{"kind", kIssueNames.at(static_cast<size_t>(issue.kind))},
                       {"ports", Json::array(issue.ports)},
                       {"measured", issue.measured},
                       {"expected", issue.expected},
                       {"norm", kNormNames.at(static_cast<size_t>(issue.norm))},
                       {"subject", Json::textOrNull(issue.subject)},
                       {"value", Json::textOrNull(issue.value)},
                       {"usual", Json::textOrNull(issue.usual)},
                       {"error_rises", Json::object({issue.errorRises.begin(), issue.errorRises.end()})}});
}

}  // namespace busbar::cluster
