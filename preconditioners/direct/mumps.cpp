#ifdef VPGCR_WITH_MUMPS

#include <fmt/format.h>

#include <list>
#include <mutex>

#include "preconditioners/direct/factorisation.hpp"
#include "preconditioners/direct/mumps_library.hpp"
#include "preconditioners/direct/wait_for.hpp"
#include "vpgcr/error.hpp"

namespace vpgcr::mumps {
namespace {

/// MUMPS and the arrays that it points to. Its manual counts from 1, and so do these accessors.
template <class T>
struct Instance {
  Parameters<T> parameters{};
  std::vector<MUMPS_INT> rows{};
  std::vector<MUMPS_INT> columns{};
  std::vector<MUMPS_INT> ranks{};
  std::vector<T> values{};

  Instance() = default;
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() {
    if (parameters.job != 0) run(release);
  }

  void run(Job job, int threads = 1) {
    parameters.job = job;
    call(arithmetic<T>, &parameters, threads);
  }
  MUMPS_INT& icntl(int number) { return parameters.icntl[number - 1]; }
  [[nodiscard]] MUMPS_INT infog(int number) const { return parameters.infog[number - 1]; }
};

/// MUMPS cannot be interrupted, so a cancelled call runs on without us. The process waits for it as it exits.
void abandon(std::future<void> work) {
  static std::mutex mutex;
  static std::list<std::future<void>> running;
  const std::scoped_lock lock(mutex);
  running.remove_if([](const std::future<void>& old) {
    return old.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  running.push_back(std::move(work));
}

template <class T>
class Mumps final : public Factorisation<T> {
  using Entry = std::remove_pointer_t<decltype(Parameters<T>::a)>;

 public:
  Mumps(Context& context, FactorisationPlan plan) : context_(context), plan_(std::move(plan)) {}
  ~Mumps() override { context_.refund_host_bytes(charged_); }

  void factor(Csr<T> a) override {
    if (rhs_.empty()) analyse_pattern(a);
    instance_->values = a.values.to_host();
    instance_->parameters.a = reinterpret_cast<Entry*>(instance_->values.data());
    a = {};
    // Pivoting may put off more rows than the estimate has room for.
    constexpr int most_spare_percent = 2000;
    const auto lacks_workspace = [&] { return instance_->infog(1) == -8 || instance_->infog(1) == -9; };
    for (MUMPS_INT& spare_percent = instance_->icntl(14);; spare_percent = 2 * spare_percent + 30) {
      charge(matrix_bytes_ + static_cast<std::size_t>(needed_bytes_ * (1 + spare_percent / 100.0)));
      in_background([threads = threads_](Instance<T>& instance) { instance.run(factorise, threads); });
      if (!lacks_workspace() || spare_percent > most_spare_percent) break;
    }
    check();
  }

  [[nodiscard]] T* rhs() override { return rhs_.data(); }

  const T* solve() override {
    instance_->parameters.rhs = reinterpret_cast<Entry*>(rhs_.data());
    instance_->run(substitute);
    check();
    return rhs_.data();
  }

  [[nodiscard]] std::int64_t entries() const override {
    // A negative count is of millions.
    const std::int64_t count = instance_->infog(29);
    return count < 0 ? -count * 1'000'000 : count;
  }
  [[nodiscard]] std::size_t bytes() const override { return charged_; }
  [[nodiscard]] bool is_repeatable() const override { return threads_ == 1; }

 private:
  void analyse_pattern(const Csr<T>& a) {
    // Below this, OpenBLAS's threads win little, and the factors keep their bits on any number of threads.
    constexpr double operations_for_threads = 2e10;
    constexpr std::size_t analysis_bytes_of_entry = 16;
    constexpr std::size_t analysis_bytes_of_row = 100;
    matrix_bytes_ = (sizeof(T) + 2 * sizeof(MUMPS_INT)) * a.entries();
    charge(matrix_bytes_ + analysis_bytes_of_entry * a.entries() + analysis_bytes_of_row * a.rows());
    const auto from_one = [](const std::vector<Index>& indices) {
      std::vector<MUMPS_INT> shifted(indices.begin(), indices.end());
      for (MUMPS_INT& index : shifted) ++index;
      return shifted;
    };
    instance_->rows = from_one(row_of_each_entry(context_, *a.pattern).to_host());
    instance_->columns = from_one(a.pattern->indices.to_host());
    instance_->values = a.values.to_host();
    if (plan_.ordering) instance_->ranks = from_one(ranks_in(plan_.ordering->rows));
    in_background([plan = plan_, size = a.rows()](Instance<T>& instance) {
      describe(instance, plan, size);
      instance.run(analyse);
    });
    check();
    needed_bytes_ = 1e6 * instance_->infog(17) / (1 + instance_->icntl(14) / 100.0);
    if (instance_->parameters.rinfog[0] > operations_for_threads) threads_ = context_.threads();
    rhs_ = Buffer<T>(context_, a.rows());
  }

  static void describe(Instance<T>& instance, const FactorisationPlan& plan, Index size) {
    constexpr MUMPS_INT whole_world = -987654;
    constexpr MUMPS_INT indefinite_symmetric = 2;
    Parameters<T>& parameters = instance.parameters;
    parameters.comm_fortran = whole_world;
    parameters.par = 1;
    parameters.sym = plan.is_upper_triangle ? indefinite_symmetric : 0;
    instance.run(initialise);
    for (const int printing : {1, 2, 3, 4}) instance.icntl(printing) = 0;
    parameters.n = size;
    parameters.nnz = static_cast<MUMPS_INT8>(instance.rows.size());
    parameters.irn = instance.rows.data();
    parameters.jcn = instance.columns.data();
    parameters.a = reinterpret_cast<Entry*>(instance.values.data());
    if (!plan.ordering) return;
    parameters.perm_in = instance.ranks.data();
    instance.icntl(7) = 1;  // The order is given.
    if (plan.is_upper_triangle && !plan.has_zero_diagonal)
      instance.icntl(8) = 0;  // It is scaled well enough.
  }

  template <class Work>
  void in_background(Work work) {
    // The thread lets go of the instance as it ends, which frees one that was abandoned.
    std::future<void> running = start_in_background([work = std::move(work), instance = instance_]() mutable {
      work(*std::exchange(instance, nullptr));
    });
    try {
      wait_for(running, [&] { context_.stop.checkpoint(); });
    } catch (...) {
      if (running.valid()) abandon(std::move(running));
      throw;
    }
  }

  void charge(std::size_t total) {
    if (total <= charged_) return;
    context_.charge_host_bytes(total - charged_, "the factorisation");
    charged_ = total;
  }

  void check() const {
    const MUMPS_INT status = instance_->infog(1);
    if (status >= 0) return;
    if (status == -5 || status == -7 || status == -13)
      throw Error(ErrorCode::out_of_memory, "out of host memory in MUMPS");
    throw Error(
        ErrorCode::invalid_option,
        status == -6 || status == -10
            ? "MUMPS finds the matrix singular"
            : fmt::format("MUMPS failed, with INFOG(1) = {} and INFOG(2) = {}", status, instance_->infog(2)));
  }

  Context& context_;
  FactorisationPlan plan_;
  std::shared_ptr<Instance<T>> instance_ = std::make_shared<Instance<T>>();
  Buffer<T> rhs_;
  int threads_ = 1;
  std::size_t matrix_bytes_ = 0;
  double needed_bytes_ = 0;  ///< By MUMPS's estimate, without room to spare.
  std::size_t charged_ = 0;
};

}  // namespace

template <class T>
std::unique_ptr<Factorisation<T>> start(Context& context, const FactorisationPlan& plan) {
  return std::make_unique<Mumps<T>>(context, plan);
}

#define VPGCR_INSTANTIATE(T) \
  template std::unique_ptr<Factorisation<T>> start<T>(Context&, const FactorisationPlan&);
VPGCR_EACH_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr::mumps

#endif
