// Why a run ends badly. Code throws Error; each thread catches it once, at its top.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "util/wire.h"

namespace busbar {

enum ExitCode : int {
  kExitSuccess = 0,
  kExitInternal = 1,
  kExitCuda = 2,
  kExitNccl = 3,
  kExitTimeout = 4,
  kExitUnavailable = 5,
  kExitUsage = 6,
  kExitFailed = 7,
  kExitInconclusive = 8,
  kExitSignal = 128,  // plus the signal's number
};

struct Failure {
  int code = kExitInternal;
  std::string cause{};                 // ends the "Test failure" line
  std::string headline{};              // "Test NCCL failure ...", printed first, after the host's name
  std::vector<std::string> details{};  // a diagnosis, a likely cause, a next step
  std::string stderrLine{};            // a line that scripts expect verbatim

  BUSBAR_FIELDS(code, cause, headline, details, stderrLine)
};

class Error : public std::runtime_error {
 public:
  explicit Error(Failure failure) : std::runtime_error(failure.cause), failure_(std::move(failure)) {}
  Error(int code, const std::string& cause) : Error(Failure{code, cause}) {}

  const Failure& failure() const { return failure_; }

 private:
  Failure failure_;
};

// Runs `work` and returns what it threw, if anything.
template <typename Work>
std::optional<Failure> failureOf(const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    return error.failure();
  } catch (const std::exception& error) {
    return Failure{kExitInternal, std::string("internal error: ") + error.what()};
  }
}

}  // namespace busbar
