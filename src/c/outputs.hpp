// The C++ interface's results, in the form of the C interface's structs and texts.
#pragma once

#include <deque>
#include <limits>
#include <string>
#include <vector>

#include "vpgcr/setup_table.hpp"
#include "vpgcr/vpgcr.h"

namespace vpgcr::c {

static_assert(static_cast<int>(Status::cancelled) == VPGCR_STATUS_CANCELLED &&
              static_cast<int>(Reason::time_limit) == VPGCR_REASON_TIME_LIMIT);

inline constexpr double no_estimate = std::numeric_limits<double>::quiet_NaN();

/// Null-terminated copies, which never move.
class Texts {
 public:
  const char* keep(std::string_view text) { return texts_.emplace_back(text).c_str(); }

 private:
  std::deque<std::string> texts_;
};

/// Structs behind an array of pointers, so that a later release can make them longer.
template <class Struct>
class Items {
 public:
  void add(const Struct& item) { pointers_.push_back(&items_.emplace_back(item)); }
  [[nodiscard]] const Struct* const* data() const { return pointers_.data(); }

 private:
  std::deque<Struct> items_;
  std::vector<const Struct*> pointers_;
};

inline std::string as_assignment(std::string_view name, std::string_view value) {
  return std::string(name).append(value.empty() ? "" : "=").append(value);
}

/// A vpgcr_report, and all that it points to.
class OwnedReport {
 public:
  explicit OwnedReport(Report report) : source_(std::move(report)) {
    for (const std::string& note : source_.notes) notes_.push_back(note.c_str());
    for (const std::string& name : source_.recovered) recovered_.push_back(name.c_str());
    for (const ColumnReport& column : source_.columns) {
      columns_.add({.status = static_cast<vpgcr_status>(column.status),
                    .reason = static_cast<vpgcr_reason>(column.reason),
                    .relative_residual = column.relative_residual,
                    .iterations = column.iterations,
                    .error_estimate = column.error_estimate.value_or(no_estimate)});
    }
    for (const LevelReport& level : source_.levels) {
      levels_.add({.name = level.name.c_str(),
                   .rows = level.rows,
                   .entries = level.entries,
                   .precision = texts_.keep(to_string(level.precision)),
                   .bytes = static_cast<std::int64_t>(level.bytes),
                   .depth = level.depth});
    }
    for (const SetupPhase& phase : source_.setup_phases) phases_.add({phase.name.c_str(), phase.seconds});
    for (const Message& message : source_.messages) {
      messages_.add({.severity = texts_.keep(to_string(message.severity)),
                     .code = message.code.c_str(),
                     .text = texts_.keep(spell(message, as_assignment))});
    }
    report_ = {.status = static_cast<vpgcr_status>(source_.status),
               .reason = static_cast<vpgcr_reason>(source_.reason),
               .relative_residual = source_.relative_residual,
               .iterations = source_.iterations,
               .inner_iterations = source_.inner_iterations,
               .history_size = std::ssize(source_.history),
               .history = source_.history.data(),
               .history_seconds = source_.history_seconds.data(),
               .rows = source_.rows,
               .entries = source_.entries,
               .device = source_.device.c_str(),
               .device_name = source_.device_name.c_str(),
               .threads = source_.threads,
               .inner_precision = texts_.keep(to_string(source_.inner_precision)),
               .inner_solver = texts_.keep(to_string(source_.inner_solver)),
               .preconditioner = texts_.keep(to_string(source_.preconditioner)),
               .upload_seconds = source_.upload_seconds,
               .setup_seconds = source_.setup_seconds,
               .solve_seconds = source_.solve_seconds,
               .peak_bytes = static_cast<std::int64_t>(source_.peak_bytes),
               .note_count = std::ssize(notes_),
               .notes = notes_.data(),
               .column_count = std::ssize(source_.columns),
               .columns = columns_.data(),
               .error_estimate = source_.error_estimate.value_or(no_estimate),
               .level_count = std::ssize(source_.levels),
               .levels = levels_.data(),
               .setup_phase_count = std::ssize(source_.setup_phases),
               .setup_phases = phases_.data(),
               .messages = messages_.data(),
               .setup_table = texts_.keep(setup_table(source_)),
               .recovered_count = std::ssize(recovered_),
               .recovered = recovered_.data()};
  }
  OwnedReport(const OwnedReport&) = delete;
  OwnedReport& operator=(const OwnedReport&) = delete;

  [[nodiscard]] const vpgcr_report* get() const { return &report_; }

 private:
  Report source_;
  Texts texts_;
  std::vector<const char*> notes_;
  std::vector<const char*> recovered_;
  Items<vpgcr_column_report> columns_;
  Items<vpgcr_level> levels_;
  Items<vpgcr_setup_phase> phases_;
  Items<vpgcr_message> messages_;
  vpgcr_report report_{};
};

/// Null past the end of the table.
inline const vpgcr_option_info* option_at(int index) {
  static Texts texts;
  static const std::vector<vpgcr_option_info> table = [] {
    std::vector<vpgcr_option_info> infos;
    for (const auto& [name, short_name, values, description] : option_table())
      infos.push_back(
          {texts.keep(name), texts.keep(short_name), texts.keep(values), texts.keep(description)});
    return infos;
  }();
  return index >= 0 && index < std::ssize(table) ? &table[index] : nullptr;
}

/// Null for a number that `Enum` does not have.
template <class Enum>
const char* name_of(int value) {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    for (int i = 0; !to_string(static_cast<Enum>(i)).empty(); ++i)
      all.emplace_back(to_string(static_cast<Enum>(i)));
    return all;
  }();
  return value >= 0 && value < std::ssize(names) ? names[value].c_str() : nullptr;
}

}  // namespace vpgcr::c
