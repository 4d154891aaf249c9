#include "job/mpi_library.h"

#include <dlfcn.h>
#include <unistd.h>

#include <filesystem>

#include "job/mpi_abi.h"
#include "model/failure.h"
#include "util/files.h"
#include "util/numbers.h"
#include "util/text.h"

namespace busbar {
namespace {

namespace fs = std::filesystem;

// The Makefile gives the library that MPI=1 found, or "".
constexpr std::string_view kBuildLibrary = BUSBAR_MPI_LIBRARY;

bool isLauncherProgram(const std::string& name) {
  for (const char* known : {"orte", "prte", "mpirun", "mpiexec", "hydra"}) {
    if (startsWith(name, known)) return true;
  }
  return false;
}

// The installation of the launcher's daemon, which is an ancestor of this process.
std::optional<fs::path> launcherPrefix() {
  for (int64_t pid = getppid(); pid > 0;) {
    const std::string folder = "/proc/" + std::to_string(pid);
    std::error_code unreadable;
    const fs::path program = fs::read_symlink(folder + "/exe", unreadable);
    if (isLauncherProgram(program.filename())) return program.parent_path().parent_path();
    const std::string status = readValue(folder + "/status");
    const size_t field = status.find("\nPPid:");
    if (field == std::string::npos) break;
    pid = parseInteger(split(status.substr(field + 6), '\n')[0]).value_or(0);
  }
  return std::nullopt;
}

std::vector<std::string> candidates(const Launch& launch, const Environment& environment) {
  if (const auto chosen = environment.get("BUSBAR_MPI_LIBRARY")) return {*chosen};
  const std::vector<std::string> names{"libmpi.so.40", "libmpich.so.12", "libmpi.so.12", "libmpi.so"};
  std::vector<std::string> paths;
  const auto prefix = launcherPrefix();
  for (const char* folder : {"lib", "lib64", "lib/release"}) {
    for (const std::string& name : names) {
      std::error_code unreadable;
      if (prefix && fs::exists(*prefix / folder / name, unreadable)) paths.push_back(*prefix / folder / name);
    }
  }
  // A launcher in /usr goes with the system's library, whatever the build used. srun has no library of its own.
  const bool systemFirst = launch.launcher != "slurm" && prefix == fs::path("/usr");
  if (builtWithMpi() && !systemFirst) paths.emplace_back(kBuildLibrary);
  if (builtWithMpi() && launch.launcher == "slurm") paths.push_back(fs::path(kBuildLibrary).filename());
  paths.insert(paths.end(), names.begin(), names.end());
  if (builtWithMpi() && systemFirst) paths.emplace_back(kBuildLibrary);
  return paths;
}

}  // namespace

bool builtWithMpi() { return !kBuildLibrary.empty(); }

MpiLibrary loadMpiLibrary(const Launch& launch, const Environment& environment) {
  Failure failure{kExitUnavailable, "no MPI library matches the launcher (" + launch.launcher + ")"};
  for (const std::string& path : candidates(launch, environment)) {
    // Local until its family is known: the other family's symbols must not become visible.
    void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle == nullptr) {
      failure.details.push_back("Tried " + path + ": it does not load.");
      continue;
    }
    const bool isOpenMpi = dlsym(handle, OpenMpiAbi::kWorldSymbol) != nullptr;
    if (launch.launcher == "slurm" || isOpenMpi == (launch.launcher == "openmpi")) {
      return {dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL), isOpenMpi};  // MPI's plugins need its symbols
    }
    failure.details.push_back("Tried " + path + ": it is of the other MPI family.");
  }
  failure.details.emplace_back("Add the launcher's library folder to LD_LIBRARY_PATH, or set BUSBAR_MPI_LIBRARY.");
  throw Error(failure);
}

}  // namespace busbar
