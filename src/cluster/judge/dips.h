// How slow one moment must be to tell of a fault that comes and goes, as a share of the usual speed.
#pragma once

namespace busbar::cluster {

constexpr double kDipShare = 0.6;    // on all rails at once or, in a soak, in two probes in a row
constexpr double kStallShare = 0.3;  // in one probe of a soak

}  // namespace busbar::cluster
