// The C API as two Python classes. quell/__init__.py deals with NumPy, so this builds without it.

#include <pybind11/pybind11.h>

#include <algorithm>
#include <mutex>
#include <stdexcept>
#include <string_view>

#include "base/limits.h"
#include "enhance/bindings/handles.h"
#include "enhance/bindings/python/model_file.h"
#include "enhance/built_in_model.h"

namespace quell {
namespace {

namespace py = pybind11;

void check(QuellStatus status) {
  if (status == QUELL_OK) return;
  if (status == QUELL_ERROR_MEMORY) throw std::bad_alloc();
  if (status == QUELL_ERROR_OTHER) throw std::runtime_error(quell_last_error());
  throw std::invalid_argument(quell_last_error());
}

py::buffer_info frames_of(const py::buffer& samples, int channels) {
  py::buffer_info view = samples.request(/*writable=*/true);
  if (view.format != "f" || PyBuffer_IsContiguous(view.view(), 'C') == 0 || view.size % std::max(channels, 1) != 0) {
    throw std::invalid_argument("the samples must be whole frames of contiguous float32");
  }
  return view;
}

struct NativeModel {
  static NativeModel named(const std::string& name) {
    QuellModel* model = nullptr;
    check(quell_model_named(name.c_str(), &model));
    return {ModelHandle(model)};
  }

  static NativeModel decoded(std::string_view bytes) {
    QuellModel* model = nullptr;
    check(quell_model_from_memory(bytes.data(), bytes.size(), &model));
    return {ModelHandle(model)};
  }

  void enhance(const py::buffer& samples, int rate, int channels, bool links_channels, double limit) const {
    const py::buffer_info view = frames_of(samples, channels);
    const py::gil_scoped_release released;
    check(quell_enhance(handle.get(), rate, channels, links_channels ? 1 : 0, limit, static_cast<float*>(view.ptr),
                        view.size / std::max(channels, 1)));
  }

  ModelHandle handle;
};

class NativeStream {
 public:
  NativeStream(const NativeModel& model, int rate, int channels, bool links_channels) : channels_(channels) {
    QuellStream* stream = nullptr;
    check((links_channels ? quell_stream_new_linked : quell_stream_new)(model.handle.get(), rate, channels, &stream));
    handle_.reset(stream);
  }

  int delay() const { return quell_stream_delay(handle_.get()); }
  float speech_probability() const { return quell_stream_speech_probability(handle_.get()); }
  double limit() const { return quell_stream_limit(handle_.get()); }
  void set_limit(double decibels) { check(quell_stream_set_limit(handle_.get(), decibels)); }

  void process(const py::buffer& samples) {
    write_to(samples, [](QuellStream* stream, float* data, size_t frames) {
      return quell_stream_process(stream, data, data, frames);
    });
  }

  void flush(const py::buffer& samples) { write_to(samples, quell_stream_flush); }

  void reset() {
    const py::gil_scoped_release released;
    const std::lock_guard lock(mutex_);
    check(quell_stream_reset(handle_.get()));
  }

 private:
  void write_to(const py::buffer& samples, QuellStatus (*work)(QuellStream*, float*, size_t)) {
    const py::buffer_info view = frames_of(samples, channels_);
    const py::gil_scoped_release released;
    const std::lock_guard lock(mutex_);
    check(work(handle_.get(), static_cast<float*>(view.ptr), view.size / channels_));
  }

  StreamHandle handle_;
  int channels_;
  std::mutex mutex_;  // Without the GIL, nothing else keeps two threads out of one stream.
};

void define(py::module_& module) {
  module.attr("MAX_MODEL_MIB") = kMaxModelMib;
  define_model_file(module);
  module.def("version", quell_version);
  module.def("is_built_in", is_built_in);
  py::class_<NativeModel>(module, "Model")
      .def(py::init(&NativeModel::decoded))
      .def_static("named", &NativeModel::named)
      .def("enhance", &NativeModel::enhance)
      .def("rate", [](const NativeModel& model) { return quell_model_rate(model.handle.get()); });
  py::class_<NativeStream>(module, "Stream")
      .def(py::init<const NativeModel&, int, int, bool>())
      .def("delay", &NativeStream::delay)
      .def("speech_probability", &NativeStream::speech_probability)
      .def("limit", &NativeStream::limit)
      .def("set_limit", &NativeStream::set_limit)
      .def("process", &NativeStream::process)
      .def("flush", &NativeStream::flush)
      .def("reset", &NativeStream::reset);
}

}  // namespace
}  // namespace quell

PYBIND11_MODULE(_native, module) { quell::define(module); }
