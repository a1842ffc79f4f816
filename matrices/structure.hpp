#pragma once

#include <map>
#include <memory>
#include <string_view>

#include "matrices/sliced_layout.hpp"

namespace vpgcr {

/// What a set-up has found out that holds for other values too: patterns, aggregates, layouts. The same code
/// thus serves the first set-up and every update. Names must be literals.
class Structure {
 public:
  /// What `make` returned when this name was first asked for.
  template <class Make>
  auto& keep(std::string_view name, const Make& make) {
    using Kept = decltype(make());
    std::shared_ptr<void>& slot = kept_[name];
    if (!slot) slot = std::make_shared<Kept>(make());
    return *static_cast<Kept*>(slot.get());
  }

  Structure& part(std::string_view name) {
    return keep(name, [] { return Structure(); });
  }

  /// Forgets everything, unless `decisions`, which were drawn from the values, are as they were last time.
  template <class T>
  void depends_on(Context& context, const Buffer<T>& decisions) {
    if (kept_.contains("decisions") &&
        !are_equal(context, decisions, keep("decisions", [] { return Buffer<T>(); })))
      clear();
    keep("decisions", [&] { return decisions.clone(); });
  }

  /// For a pattern that is quicker to form again than it is worth keeping. Its layout is held in any case.
  void share_layout(std::string_view name, Context& context, const Pattern& pattern) {
    pattern.sliced = keep(name, [&] { return SlicedLayout::of(context, pattern); });
  }

  /// A B, on the pattern that it had before.
  template <class VA, class VB>
  auto product(std::string_view name, Context& context, const Csr<VA>& a, const Csr<VB>& b) {
    PatternPtr& pattern = keep(name, [] { return PatternPtr(); });
    auto result = multiply(context, a, b, pattern);
    pattern = result.pattern;
    return result;
  }

  [[nodiscard]] bool empty() const { return kept_.empty(); }
  void clear() { kept_.clear(); }

 private:
  std::map<std::string_view, std::shared_ptr<void>> kept_;
};

}  // namespace vpgcr
