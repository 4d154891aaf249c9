#include "backend/backend.h"

namespace busbar {

std::unique_ptr<Backend> makeBackend(const BackendSettings& settings) {
  return settings.options.backend == BackendKind::Host ? makeHostBackend(settings) : makeNcclBackend(settings);
}

}  // namespace busbar
