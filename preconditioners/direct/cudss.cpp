#ifdef VPGCR_WITH_CUDA

#include <fmt/format.h>

#include <atomic>
#include <map>
#include <mutex>

#include "backend/cuda/cuda_context.hpp"
#include "backend/host/host_memory.hpp"
#include "preconditioners/direct/cudss_library.hpp"
#include "preconditioners/direct/factorisation.hpp"
#include "preconditioners/direct/wait_for.hpp"
#include "vpgcr/error.hpp"

namespace vpgcr::cudss {
namespace {

/// Serves cuDSS from the solver's pool, so that `peak_bytes` counts it and `memory_limit` bounds it.
class Memory {
 public:
  explicit Memory(cuda::CudaContext& context) : context_(context) {}

  [[nodiscard]] Allocator allocator() { return {this, allocate, release, "vpgcr"}; }
  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = 0;
    for (const auto& [place, block] : blocks_) total += block.bytes();
    return total;
  }
  /// What made an allocation fail, since an exception cannot pass through cuDSS.
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  /// Held by whoever uses the context while cuDSS runs on another thread.
  std::mutex mutex;

 private:
  static int allocate(void* owner, void** memory, std::size_t bytes, cudaStream_t stream) {
    Memory& self = *static_cast<Memory*>(owner);
    const std::scoped_lock lock(self.mutex);
    try {
      // For no bytes this gives null. cuDSS fails on anything else.
      Buffer<std::byte> block(self.context_, bytes);
      if (stream != self.context_.stream()) self.context_.synchronize();
      *memory = block.data();
      self.blocks_[*memory] = std::move(block);
      return cudaSuccess;
    } catch (...) {
      self.failure_ = std::current_exception();
      return cudaErrorMemoryAllocation;
    }
  }

  static int release(void* owner, void* memory, std::size_t /*bytes*/, cudaStream_t stream) {
    Memory& self = *static_cast<Memory*>(owner);
    const std::scoped_lock lock(self.mutex);
    const cudaError_t status = stream == self.context_.stream() ? cudaSuccess : cudaStreamSynchronize(stream);
    self.blocks_.erase(memory);
    return status;
  }

  cuda::CudaContext& context_;
  std::map<void*, Buffer<std::byte>> blocks_;
  std::exception_ptr failure_;
};

template <class T>
constexpr cudaDataType_t value_type = std::is_same_v<Real<T>, float>
                                          ? (is_complex<T> ? CUDA_C_32F : CUDA_R_32F)
                                          : (is_complex<T> ? CUDA_C_64F : CUDA_R_64F);

template <class T>
class Cudss final : public Factorisation<T> {
 public:
  Cudss(Context& context, FactorisationPlan plan)
      : context_(cuda::CudaContext::of(context)), plan_(std::move(plan)), memory_(context_) {}

  ~Cudss() override {
    cuda::release_on(context_.ordinal(), [&] {
      cudaStreamSynchronize(context_.stream());
      for (Object matrix : {matrix_, rhs_matrix_, solution_matrix_}) {
        if (matrix) api_.destroy_matrix(matrix);
      }
      if (data_) api_.destroy_data(handle_, data_);
      if (config_) api_.destroy_config(config_);
      if (handle_) api_.destroy(handle_);
    });
  }

  void factor(Csr<T> a) override {
    const cuda::DeviceScope scope(context_.ordinal());
    if (handle_) {
      a_.values = std::move(a.values);
      check(api_.set_values(matrix_, a_.values.data()));
    } else {
      a_ = std::move(a);
      open();
      describe_matrices();
      choose_order();
      execute_interruptibly(code::analyse);
      require_room();
    }
    execute_interruptibly(code::factorise);
  }

  [[nodiscard]] T* rhs() override { return rhs_.data(); }

  const T* solve() override {
    const cuda::DeviceScope scope(context_.ordinal());
    check(execute(code::substitute));
    return solution_.data();
  }

  [[nodiscard]] std::int64_t entries() const override {
    std::int64_t count = 0;
    std::size_t written = 0;
    check(api_.get_data(handle_, data_, code::entries, &count, sizeof count, &written));
    return count;
  }
  [[nodiscard]] std::size_t bytes() const override {
    return memory_.bytes() + a_.values.bytes() + a_.pattern->indices.bytes();
  }
  /// Its deterministic mode is slower, and has given wrong results.
  [[nodiscard]] bool is_repeatable() const override { return false; }

 private:
  void open() {
    check(api_.create(&handle_));
    check(api_.set_stream(handle_, context_.stream()));
    const Allocator allocator = memory_.allocator();
    check(api_.set_allocator(handle_, &allocator));
    check(api_.create_config(&config_));
  }

  void describe_matrices() {
    const Index rows = a_.rows();
    rhs_ = Buffer<T>::zeros(context_, rows);
    solution_ = Buffer<T>::zeros(context_, rows);
    check(api_.create_dense(&rhs_matrix_, rows, 1, rows, rhs_.data(), value_type<T>, code::by_columns));
    check(api_.create_dense(&solution_matrix_, rows, 1, rows, solution_.data(), value_type<T>,
                            code::by_columns));
    check(api_.create_sparse(&matrix_, rows, rows, a_.entries(), a_.pattern->offsets.data(), nullptr,
                             a_.pattern->indices.data(), a_.values.data(), CUDA_R_32I, CUDA_R_32I,
                             value_type<T>, plan_.is_upper_triangle ? code::symmetric : code::general,
                             plan_.is_upper_triangle ? code::upper_triangle : code::whole, code::from_zero));
  }

  /// cuDSS pivots only within a block, so zeros on the diagonal need its matching, and then its own order.
  void choose_order() {
    const Ordering* given = plan_.ordering.get();
    const bool takes_ours = given && !given->tree.empty() && !plan_.has_zero_diagonal;
    // Without that file it orders on one thread.
    if (!takes_ours) api_.set_threading_layer(handle_, api_.threading_layer.c_str());
    check(api_.create_data(handle_, &data_));
    check(api_.set_data(handle_, data_, code::interrupt_flag, &interrupted_, sizeof(void*)));
    if (!takes_ours) return;
    check(api_.set_config(config_, code::matching, &code::no_matching, sizeof(int)));
    check(api_.set_data(handle_, data_, code::given_order, given->rows.data(),
                        given->rows.size() * sizeof(Index)));
    check(api_.set_data(handle_, data_, code::given_tree, given->tree.data(),
                        given->tree.size() * sizeof(Index)));
  }

  void require_room() {
    std::array<std::int64_t, 16> estimates{};
    std::size_t written = 0;
    check(
        api_.get_data(handle_, data_, code::memory_estimates, estimates.data(), sizeof estimates, &written));
    const auto peak = static_cast<std::size_t>(estimates[1]);
    if (context_.has_room_for(peak - std::min(peak, memory_.bytes()))) return;
    throw Error(ErrorCode::out_of_memory,
                fmt::format("out of GPU memory: the factors would take {}", format_bytes(peak)));
  }

  int execute(int phase) {
    return api_.execute(handle_, phase, config_, data_, matrix_, solution_matrix_, rhs_matrix_);
  }

  void execute_interruptibly(int phase) {
    StopSignal& stop = context_.stop;
    // An allocation would otherwise run the caller's callback on the other thread.
    std::function<bool()> heartbeat = std::exchange(stop.heartbeat, nullptr);
    int status = code::success;
    std::future<void> running = start_in_background([&] {
      const cuda::DeviceScope scope(context_.ordinal());
      status = execute(phase);
      cuda::check(cudaStreamSynchronize(context_.stream()));
    });
    std::exception_ptr cause;
    const auto look_up = [&] {
      const std::scoped_lock lock(memory_.mutex);
      stop.heartbeat.swap(heartbeat);
      try {
        if (!cause) stop.checkpoint();
      } catch (...) {
        cause = std::current_exception();
        interrupted_ = 1;
      }
      stop.heartbeat.swap(heartbeat);
    };
    try {
      wait_for(running, look_up);
    } catch (...) {
      cause = std::current_exception();
    }
    stop.heartbeat = std::move(heartbeat);
    if (cause) std::rethrow_exception(cause);
    check(status);
  }

  void check(int status) const {
    if (status == code::success) return;
    cudaGetLastError();  // Or our next launch would be blamed.
    memory_.rethrow();
    if (status == code::allocation_failed) throw Error(ErrorCode::out_of_memory, "out of memory in cuDSS");
    throw Error(ErrorCode::invalid_option, fmt::format("cuDSS failed, with status {}", status));
  }

  const Library& api_ = library();
  cuda::CudaContext& context_;
  FactorisationPlan plan_;
  Memory memory_;
  Csr<T> a_;
  Buffer<T> rhs_;
  Buffer<T> solution_;
  std::atomic<std::int32_t> interrupted_ = 0;
  Object handle_ = nullptr;
  Object config_ = nullptr;
  Object data_ = nullptr;
  Object matrix_ = nullptr;
  Object rhs_matrix_ = nullptr;
  Object solution_matrix_ = nullptr;
};

}  // namespace

template <class T>
std::unique_ptr<Factorisation<T>> start(Context& context, const FactorisationPlan& plan) {
  return std::make_unique<Cudss<T>>(context, plan);
}

#define VPGCR_INSTANTIATE(T) \
  template std::unique_ptr<Factorisation<T>> start<T>(Context&, const FactorisationPlan&);
VPGCR_EACH_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr::cudss

#endif
