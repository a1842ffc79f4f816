#include "tests/io/support.hpp"

#include <sys/stat.h>
#include <zlib.h>

#include <csignal>
#include <fstream>
#include <future>
#include <sstream>

namespace vpgcr::test {

Rows rows_of(const SparseFile& file) {
  const auto expand = [](const auto& matrix) {
    Rows rows(matrix.rows, std::vector<Complex>(matrix.columns));
    EXPECT_EQ(matrix.row_offsets.back(), matrix.values.size());
    for (Index row = 0; row < matrix.rows; ++row) {
      for (Index k = matrix.row_offsets[row], previous = -1; k < matrix.row_offsets[row + 1]; ++k) {
        EXPECT_LT(previous, matrix.column_indices[k]);
        previous = matrix.column_indices[k];
        rows[row].at(previous) = matrix.values[k];
      }
    }
    return rows;
  };
  return std::visit(expand, file.matrix);
}

Rows rows_of(const DenseFile& file) {
  const auto expand = [](const auto& matrix) {
    Rows rows(matrix.rows);
    for (std::size_t k = 0; k < matrix.values.size(); ++k)
      rows[k % matrix.rows].emplace_back(matrix.values[k]);
    return rows;
  };
  return std::visit(expand, file.matrix);
}

fs::path sample(std::string_view name) { return fs::path(VPGCR_IO_SAMPLES) / name; }

std::string bytes_in(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string gzipped(std::string_view bytes) {
  z_stream stream{};
  EXPECT_EQ(deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY), Z_OK);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

testing::AssertionResult fails(const std::function<void()>& call, ErrorCode code, std::string_view cause) {
  try {
    call();
  } catch (const Error& error) {
    if (error.code() == code && std::string_view(error.what()).find(cause) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "expected \"" << cause << "\", got code "
                                       << static_cast<int>(error.code()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "expected \"" << cause << "\", got no error";
}

FileTest::FileTest() {
  std::string name = fs::temp_directory_path() / "vpgcr-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  folder = name;
}

FileTest::~FileTest() {
  std::error_code ignored;
  fs::remove_all(folder, ignored);
}

fs::path FileTest::file(std::string_view bytes) const {
  fs::remove(folder / "input");  // Truncating a file makes ext4 wait for the disk.
  std::ofstream(folder / "input", std::ios::binary) << bytes;
  return folder / "input";
}

testing::AssertionResult FileTest::refused(std::string_view bytes, std::string_view cause) const {
  const fs::path path = file(bytes);
  const auto as_sparse = fails([&] { read_sparse(path); }, ErrorCode::invalid_input, cause);
  return as_sparse ? fails([&] { read_dense(path); }, ErrorCode::invalid_input, cause) : as_sparse;
}

void FileTest::through_pipe(std::string_view head, std::string_view endless,
                            const std::function<void(const fs::path&)>& read) const {
  const fs::path path = folder / "pipe";
  fs::remove(path);
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  std::signal(SIGPIPE, SIG_IGN);
  [[maybe_unused]] const auto writer = std::async(std::launch::async, [&] {
    std::ofstream pipe(path, std::ios::binary);
    pipe << head;
    while (!endless.empty() && pipe << endless) {
    }
  });
  read(path);
}

}  // namespace vpgcr::test
