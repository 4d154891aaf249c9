// Holds src/job/mpi_abi.h to a real mpi.h. Compile it with each family's mpicxx, and run it.
#include <dlfcn.h>
#include <mpi.h>

#include <cstdio>
#include <type_traits>

#include "job/mpi_abi.h"

namespace {

#ifdef OPEN_MPI
using Abi = busbar::OpenMpiAbi;
#else
using Abi = busbar::MpichAbi;
#endif
using Handle = Abi::Handle;
using Status = Abi::Status;

template <typename T, typename... Candidates>
constexpr bool kIsOneOf = (std::is_same_v<T, Candidates> || ...);

// The type that busbar declares in place of MPI's own.
template <typename T>
using Declared = std::conditional_t<
    kIsOneOf<T, MPI_Comm, MPI_Datatype, MPI_Errhandler>, Handle,
    std::conditional_t<kIsOneOf<T, MPI_Request*>, Handle*,
                       std::conditional_t<kIsOneOf<T, MPI_Status*>, Status*,
                                          std::conditional_t<kIsOneOf<T, const MPI_Status*>, const Status*, T>>>>;

template <typename Result, typename... Parameters>
auto declared(Result (*)(Parameters...)) -> Result (*)(Declared<Parameters>...);

#define CHECK_SIGNATURE(name, signature) \
  static_assert(std::is_same_v<decltype(declared(name)), std::add_pointer_t<signature>>, #name);
BUSBAR_MPI_FUNCTIONS(CHECK_SIGNATURE)

template <typename... Real>
constexpr bool kPassedAsHandles = ((sizeof(Real) == sizeof(Handle) &&
                                    std::is_pointer_v<Real> == std::is_pointer_v<Handle>)&&...);
static_assert(kPassedAsHandles<MPI_Comm, MPI_Datatype, MPI_Errhandler, MPI_Request>);

static_assert(sizeof(Status) == sizeof(MPI_Status));
static_assert(alignof(Status) == alignof(MPI_Status));  // NOLINT(misc-redundant-expression)
static_assert(offsetof(Status, source) == offsetof(MPI_Status, MPI_SOURCE));
static_assert(offsetof(Status, tag) == offsetof(MPI_Status, MPI_TAG));
static_assert(offsetof(Status, error) == offsetof(MPI_Status, MPI_ERROR));
static_assert(Abi::kAnySource == MPI_ANY_SOURCE);
static_assert(busbar::kMpiThreadSerialized == MPI_THREAD_SERIALIZED);
static_assert(busbar::kMpiLongestVersion >= MPI_MAX_LIBRARY_VERSION_STRING);
static_assert(MPI_SUCCESS == 0);

void* exported(const char* name) { return dlsym(RTLD_DEFAULT, name); }

bool handlesMatch() {
#ifdef OPEN_MPI
  return exported(Abi::kWorldSymbol) == MPI_COMM_WORLD && exported(Abi::kByteSymbol) == MPI_BYTE &&
         exported(Abi::kErrorsReturnSymbol) == MPI_ERRORS_RETURN;
#else
  // The lack of that symbol is how the family is recognised.
  return Abi::kWorld == MPI_COMM_WORLD && Abi::kByte == MPI_BYTE && Abi::kErrorsReturn == MPI_ERRORS_RETURN &&
         exported(busbar::OpenMpiAbi::kWorldSymbol) == nullptr;
#endif
}

}  // namespace

int main() {
  char version[busbar::kMpiLongestVersion];
  int length = 0;
  MPI_Get_library_version(version, &length);
  std::puts(version);
#define IS_EXPORTED(name, signature) &&exported(#name) != nullptr
  return handlesMatch() BUSBAR_MPI_FUNCTIONS(IS_EXPORTED) ? 0 : 1;
}
