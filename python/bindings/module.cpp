#include "base/fail.h"
#include "bind.h"

namespace covey::python {
namespace {

void bind_errors(nb::module_& module) {
  PyObject* const type = PyErr_NewExceptionWithDoc(
      "covey.InputError", "Bad input. The message names the place and the cure.", PyExc_ValueError,
      nullptr);
  module.attr("InputError") = nb::handle(type);
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* payload) {
        try {
          std::rethrow_exception(thrown);
        } catch (const InputError& error) {
          PyErr_SetObject(static_cast<PyObject*>(payload), to_str(error.what()).ptr());
        }
      },
      type);
  module.def("suggest", [](nb::handle unknown, nb::handle names) {
    std::vector<std::string> known;
    for (const Given& name : Given(names, "").items()) known.push_back(name.text());
    return to_str(suggest(Given(unknown, "").text(), known));
  });
}

nb::object progress_of(Control& control) {
  std::unique_lock lock(control.mutex);
  const std::optional<SolveProgress> now = control.progress;
  lock.unlock();
  if (!now) return nb::none();
  return nb::make_tuple(now->rounds, to_number(now->objective), to_number(now->bound));
}

}  // namespace
}  // namespace covey::python

NB_MODULE(_core,
          module) {  // NOLINT(readability-identifier-naming,performance-unnecessary-value-param)
  using namespace covey::python;
  nb::set_leak_warnings(false);  // A host may keep its objects to the very end.
  watch_forks();
  module.attr("__version__") = COVEY_VERSION;
  bind_errors(module);
  nb::class_<Control>(module, "Control")
      .def(nb::init<>())
      .def("stop", [](Control& control) { control.interrupt = true; })
      .def("stopped", [](const Control& control) { return control.interrupt.load(); })
      .def("progress", progress_of);
  bind_fleets(module);
  bind_tracking(module);
  bind_live(module);
  bind_charge(module);
}
