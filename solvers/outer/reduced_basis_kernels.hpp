#pragma once

#include "backend/csr_view.hpp"
#include "backend/pack.hpp"
#include "backend/sums.hpp"

namespace vpgcr {

/// Two rows that share a bucket in one table can cancel there. They hardly do in all of these.
inline constexpr int sketch_tables = 4;

/// A sparse random projection: each table adds every row, with a random sign, to one of its buckets. The rows
/// of a block of `buckets` go to different ones, so that neighbouring threads read neighbouring rows.
/// One call sums a bucket over one part of the blocks.
template <class V>
struct SketchPart {
  const V* in;
  const double* weights;  ///< Null for ones.
  Index rows;
  Index buckets;  ///< A power of two.
  Index blocks_of_a_part;
  V* sums;

  VPGCR_HD void operator()(Index i) const {
    const Index bucket = i & (buckets - 1);
    const Index table = i / buckets % sketch_tables;
    const Index first = i / buckets / sketch_tables * blocks_of_a_part;
    const Index end = smaller(first + blocks_of_a_part, (rows - 1) / buckets + 1);
    V sum{};
    for (Index block = first; block < end; ++block) {
      const auto shift = static_cast<Index>(shuffled(sketch_tables * block + table) >> 8) & (buckets - 1);
      const Index row = block * buckets + (bucket ^ shift);
      if (row >= rows) continue;
      const double sign = shuffled(row) >> (8 + table) & 1 ? 0.5 : -0.5;
      sum += (weights ? sign * weights[row] : sign) * in[row];
    }
    sums[i] = sum;
  }
};

/// Adds the parts up, for vectors that are interleaved `width` to a row. Their sketches follow each other.
template <class W>
struct AddSketchParts {
  const W* sums;
  Index length;  ///< Of a sketch.
  Index width;
  Index parts;
  W* sketches;

  VPGCR_HD void operator()(Index i) const {
    W sum{};
    for (Index part = 0; part < parts; ++part) sum += sums[std::int64_t{part} * length * width + i];
    sketches[i % width * length + i / width] = sum;
  }
};

template <class W>
struct PutInPack {
  Pack<W>* pack;
  int column;
  double factor;
  const W* in;
  VPGCR_HD void operator()(Index i) const { pack[i].items[column] = factor * in[i]; }
};

/// out += the vectors of some packs times their coefficients.
template <class W>
struct AddFromPacks {
  static constexpr int most = 6;
  W* out;
  const Pack<W>* packs[most] = {};  ///< Null after the last.
  Pack<W> coefficients[most] = {};
  VPGCR_HD void operator()(Index i) const {
    W sum = out[i];
    for (int p = 0; p < most; ++p) {
      if (!packs[p]) continue;
      const Pack<W> row = packs[p][i];
      for (int c = 0; c < pack_size; ++c) sum += coefficients[p].items[c] * row.items[c];
    }
    out[i] = sum;
  }
};

/// Raises each entry of `error` to what the residual would hide in a gradient of relative energy `mass`.
/// Returns the largest factor of the rows that have a curl.
template <class W>
struct RaiseToGradientError {
  PatternRef nodes_of_edge;
  PatternRef edges_of_node;
  const double* factors;  ///< The reciprocal roots of A's diagonal.
  double mass;
  const W* r;
  W* error;
  VPGCR_HD Maxima<1> operator()(Index row) const {
    // In a hierarchical basis some unknowns are gradients by themselves, and their diagonal is the mass term.
    bool is_gradient = false;
    for (Index e = nodes_of_edge.begin(row); e < nodes_of_edge.end(row); ++e)
      is_gradient |= edges_of_node.length(nodes_of_edge.indices[e]) == 1;
    const double hidden = factors[row] * magnitude(r[row]) * factors[row] / (is_gradient ? 1 : mass);
    error[row] = from_parts<W>(larger(magnitude(error[row]), hidden));
    return {is_gradient || nodes_of_edge.length(row) == 0 ? 0 : factors[row]};
  }
};

}  // namespace vpgcr
