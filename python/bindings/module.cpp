#include "base/fail.h"
#include "bind.h"
#include "cli/program.h"
#include "tables.h"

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

nb::object progress_of(const Control& control) {
  const std::optional<jobs::Progress> now = control.progress.latest();
  if (!now) return nb::none();
  if (now->total > 0) return nb::make_tuple(now->count, now->total);
  return nb::make_tuple(now->count, to_number(now->objective), to_number(now->bound));
}

void bind_control(nb::module_& module) {
  using Display = jobs::ProgressDisplay;
  nb::class_<Control>(module, "Control")
      .def(nb::init<>())
      .def("stop", [](Control& control) { control.interrupt = true; })
      .def("stopped", [](const Control& control) { return control.interrupt.load(); })
      .def("progress", progress_of)
      .def(
          "display",
          [](const Control& control, std::size_t columns) {
            return Display(control.progress, columns, /*eager=*/true);
          },
          nb::keep_alive<0, 1>());
  nb::class_<Display>(module, "Display")
      .def("next", [](Display& display) { return to_str(display.next()); })
      .def("last", [](const Display& display) { return to_str(display.last()); });
}

int run_program(const nb::list& words) {
  std::vector<std::string> texts;
  for (const nb::handle word : words) texts.emplace_back(nb::cast<nb::bytes>(word).c_str());
  std::vector<char*> arguments;
  arguments.reserve(texts.size());
  for (std::string& text : texts) arguments.push_back(text.data());
  int code = 0;
  unlocked([&] { code = cli::run_alone(static_cast<int>(arguments.size()), arguments.data()); });
  return code;
}

}  // namespace
}  // namespace covey::python

NB_MODULE(_core,
          module) {  // NOLINT(readability-identifier-naming,performance-unnecessary-value-param)
  using namespace covey::python;
  nb::set_leak_warnings(false);  // A host may keep its objects to the very end.
  watch_forks();
  module.attr("__version__") = COVEY_VERSION;
  module.attr("tables") = nb::dict();
  bind_errors(module);
  bind_control(module);
  nb::class_<HeldFrame>(module, "Frame")
      .def("__init__", [](HeldFrame* held, nb::handle table, nb::handle place) {
        new (held) HeldFrame{frame_of({table, Given(place, "").text()})};
      });
  bind_fleets(module);
  bind_solve(module);
  bind_solver(module);
  bind_models(module);
  bind_certify(module);
  bind_tracking(module);
  bind_live(module);
  bind_charge(module);
  module.def("run_program", run_program);
}
