#ifdef VPGCR_WITH_CUDA

#include "preconditioners/direct/cudss_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include "preconditioners/direct/factorisation.hpp"

namespace vpgcr::cudss {
namespace {

Library load() {
  Library found;
  const auto fail = [&](std::string_view cause) {
    found.fault = fmt::format(
        "cuDSS 1 could not be loaded ({}); pip install \"vpgcr[cudss]\", or put libcudss.so.1 on "
        "LD_LIBRARY_PATH",
        cause);
  };
  void* file = dlopen("libcudss.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!file) {
    fail(dlerror());
    return found;
  }
  const auto bind = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(file, name));
    if (!function) fail(fmt::format("it has no {}", name));
  };
  bind(found.create, "cudssCreate");
  bind(found.destroy, "cudssDestroy");
  bind(found.set_stream, "cudssSetStream");
  bind(found.set_allocator, "cudssSetDeviceMemHandler");
  bind(found.set_threading_layer, "cudssSetThreadingLayer");
  bind(found.create_config, "cudssConfigCreate");
  bind(found.destroy_config, "cudssConfigDestroy");
  bind(found.set_config, "cudssConfigSet");
  bind(found.create_data, "cudssDataCreate");
  bind(found.destroy_data, "cudssDataDestroy");
  bind(found.set_data, "cudssDataSet");
  bind(found.get_data, "cudssDataGet");
  bind(found.create_dense, "cudssMatrixCreateDn");
  bind(found.create_sparse, "cudssMatrixCreateCsr");
  bind(found.set_values, "cudssMatrixSetValues");
  bind(found.destroy_matrix, "cudssMatrixDestroy");
  bind(found.execute, "cudssExecute");
  if (!found.fault.empty()) return found;

  if (Dl_info place{}; dladdr(reinterpret_cast<void*>(found.create), &place) != 0)
    found.threading_layer =
        std::filesystem::path(place.dli_fname).replace_filename("libcudss_mtlayer_gomp.so.1");
  return found;
}

}  // namespace

const Library& library() {
  static const Library loaded = load();
  return loaded;
}

const std::string& why_not() { return library().fault; }

}  // namespace vpgcr::cudss

#endif
