#include "preconditioners/direct/factorisation.hpp"

#ifdef VPGCR_WITH_MUMPS

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <mutex>
#include <thread>

#include "backend/host/host_memory.hpp"
#include "preconditioners/direct/mumps_library.hpp"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace vpgcr::mumps {
namespace {

struct Library {
  std::array<void (*)(void*), 4> entries{};
  int (*get_blas_threads)() = nullptr;  ///< Null unless the BLAS is OpenBLAS.
  void (*set_blas_threads)(int) = nullptr;
  std::string fault;

  Library() {
    // OpenBLAS maps this much for each core as it is loaded, and waits for ever if it cannot.
    constexpr std::size_t mapped_for_a_core = 150 << 20;
    const std::size_t mapped = mapped_for_a_core * (std::thread::hardware_concurrency() + 2);
    if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
                        available_host_bytes() < mapped) {
      fault = fmt::format("MUMPS needs {} of address space to start; raise ulimit -v", format_bytes(mapped));
      return;
    }
    for (std::size_t k = 0; k < entries.size() && fault.empty(); ++k) load("sdcz"[k], entries[k]);
  }

  void load(char letter, void (*&entry)(void*)) {
    // MPI and the parallel MUMPS, which PETSc links, have the same symbols as this one. Deep binding keeps
    // them apart, but it is at odds with sanitizers and other replacements of malloc.
    const bool has_rival = dlsym(RTLD_DEFAULT, "MPI_Init") || dlsym(RTLD_DEFAULT, "mumps_abort_");
    const int flags = RTLD_NOW | RTLD_LOCAL | (has_rival ? RTLD_DEEPBIND : 0);
    const std::string_view version = MUMPS_VERSION;
    const std::string name =
        fmt::format("lib{}mumps_seq-{}.so", letter, version.substr(0, version.rfind('.')));
    void* library = dlopen(name.c_str(), flags);
    if (library)
      entry = reinterpret_cast<void (*)(void*)>(dlsym(library, fmt::format("{}mumps_c", letter).c_str()));
    if (!entry) {
      fault = fmt::format("MUMPS could not be loaded ({}); install Debian's or Ubuntu's libmumps-seq-dev",
                          dlerror());
      return;
    }
    get_blas_threads = reinterpret_cast<int (*)()>(dlsym(library, "openblas_get_num_threads"));
    set_blas_threads = reinterpret_cast<void (*)(int)>(dlsym(library, "openblas_set_num_threads"));
  }
};

const Library& library() {
  static const Library loaded;
  return loaded;
}

/// Fill decays with distance, in FP32 to subnormal numbers, on which a CPU may be a hundred times slower.
class FlushedSubnormals {
#ifdef __SSE__
 public:
  FlushedSubnormals() { _mm_setcsr(before_ | flush_results | flush_operands); }
  FlushedSubnormals(const FlushedSubnormals&) = delete;
  FlushedSubnormals& operator=(const FlushedSubnormals&) = delete;
  ~FlushedSubnormals() { _mm_setcsr(before_); }

 private:
  static constexpr unsigned flush_results = 0x8000;
  static constexpr unsigned flush_operands = 0x40;
  unsigned before_ = _mm_getcsr();
#endif
};

}  // namespace

const std::string& why_not() { return library().fault; }

void call(int arithmetic, void* parameters, int blas_threads) {
  static std::mutex turn;
  const std::scoped_lock lock(turn);
  const Library& loaded = library();
  const int callers_threads = loaded.set_blas_threads ? loaded.get_blas_threads() : blas_threads;
  if (callers_threads != blas_threads) loaded.set_blas_threads(blas_threads);
  {
    [[maybe_unused]] const FlushedSubnormals flushed;
    loaded.entries[arithmetic](parameters);
  }
  if (callers_threads != blas_threads) loaded.set_blas_threads(callers_threads);
}

}  // namespace vpgcr::mumps

#else

const std::string& vpgcr::mumps::why_not() {
  static const std::string fault =
      "this build has no MUMPS; install Debian's or Ubuntu's libmumps-seq-dev, and build again";
  return fault;
}

#endif
