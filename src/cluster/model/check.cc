#include "cluster/model/check.h"

#include "util/text.h"

namespace busbar::cluster {

std::string figureText(double figure) { return format(figure >= 99.95 ? "%.0f" : "%#.3g", figure); }

}  // namespace busbar::cluster
